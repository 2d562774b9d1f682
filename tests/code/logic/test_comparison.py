"""What a rewrite of a function loses, and what it only says in another way."""

import itertools
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greplica_git.code.logic.boolean import ALWAYS, BooleanSpace
from greplica_git.code.logic.comparison import ChangeComparer, ComparedFile
from greplica_git.history.file_change import EditedFile

CASES = tomllib.loads(Path(__file__).with_name("rewrites.toml").read_text())["case"]
NAMES = "abcd"
CONDITIONS = st.recursive(
    st.sampled_from(NAMES),
    lambda inner: (
        st.builds("(not {})".format, inner)
        | st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=6,
)
ANSWERS = [
    dict(zip(NAMES, each, strict=True)) for each in itertools.product([False, True], repeat=4)
]


def lost(path, before, after, *, is_doubtful=False):
    edited = EditedFile(path, before.encode(), after.encode())
    file = ComparedFile(*edited.units, *edited.changed_lines)
    units = ChangeComparer([file]).compare(file)
    losses = (each for unit in units for each in unit.differences if each.is_loss)
    return [each.code.text for each in losses if each.is_doubtful == is_doubtful]


def truth_table(condition):
    return [bool(eval(condition, {}, answers)) for answers in ANSWERS]  # Ours.


@pytest.mark.parametrize(
    ("path", "code", "rewrite"),
    [
        pytest.param(case["path"], case["code"], rewrite, id=f"{case['path']} {number}")
        for case in CASES
        for number, rewrite in enumerate(case["same"])
    ],
)
def test_a_rewrite_that_keeps_the_behaviour_loses_nothing(path, code, rewrite):
    assert lost(path, code, rewrite) == []
    assert lost(path, "\ufeff" + code.replace("\n", "\r\n"), rewrite) == []


@pytest.mark.parametrize(
    ("path", "code", "piece", "edit"),
    [
        pytest.param(case["path"], case["code"], piece, edit, id=f"{case['path']} {piece}")
        for case in CASES
        for piece, edit in case["loses"].items()
    ],
)
def test_what_is_lost_is_named(path, code, piece, edit):
    assert code.count(edit[0]) == 1
    assert piece in lost(path, code, code.replace(*edit))


@given(CONDITIONS, CONDITIONS)
def test_a_condition_is_lost_exactly_when_it_decides_otherwise(old, new):
    """The second may not ask more than the first, since a further check loses nothing."""
    function = "def act(a, b, c, d):\n    if {}:\n        go()\n    else:\n        stop()\n".format
    found = lost("act.py", function(old), function(new))
    if truth_table(old) == truth_table(new):
        assert found == []
    elif len(set(truth_table(old))) == 2 and set(new) & set(NAMES) <= depended_on(old):
        assert found


def depended_on(condition):
    table = truth_table(condition)
    return {name for name in NAMES if truth_table(flipped(condition, name)) != table}


def flipped(condition, name):
    return f"(lambda {name}, a=a, b=b, c=c, d=d: {condition})(not {name})".replace(
        f", {name}={name}", ""
    )


@given(CONDITIONS, CONDITIONS)
def test_equivalent_conditions_are_one_number(one, other):
    space = BooleanSpace()

    def build(condition):
        rows = (row for row, holds in zip(ANSWERS, truth_table(condition), strict=True) if holds)
        return space.either(space.both(*itertools.starmap(literal, row.items())) for row in rows)

    def literal(name, holds):
        variable = space.variable(NAMES.index(name))
        return variable if holds else space.negate(variable)

    ours, theirs = build(one), build(other)
    assert (ours == theirs) == (truth_table(one) == truth_table(other))
    assert space.both(ours, theirs) == build(f"{one} and {other}")
    assert space.differ(ours, theirs) == build(f"{one} != {other}")
    assert {NAMES[number] for number in space.variables(ours)} == depended_on(one)
    assert (space.possible(ours, range(4)) == ALWAYS) == any(truth_table(one))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["path"])
@settings(max_examples=30)
@given(data=st.data())
def test_code_that_is_cut_anywhere_is_still_compared(case, data):
    code = case["code"]
    start = data.draw(st.integers(0, len(code)))
    cut = code[:start] + code[start + data.draw(st.integers(0, 40)) :]
    assert all(piece in code for piece in lost(case["path"], code, cut))
    assert all(piece in cut for piece in lost(case["path"], cut, code))


def test_a_function_with_too_many_paths_is_compared_by_its_lines():
    steps = [f"    if a[{n}] and b[{n}] or c[{n % 7}]:\n        x = f(x, {n})\n" for n in range(90)]
    code = "def long(a, b, c, x):\n" + "".join(steps) + "    return escape(x)\n"
    assert any("escape(x)" in each for each in lost("a.py", code, code.replace("escape(x)", "x")))


def test_a_language_with_no_grammar_is_compared_by_its_lines():
    code = "read path = do\n  checkInside root path\n  readFile path\n"
    after = code.replace("  checkInside root path\n", "")
    assert [each.strip() for each in lost("Read.hs", code, after)] == ["checkInside root path"]


def test_a_long_function_is_compared_where_it_differs():
    padding = "".join(f"    total = step(total, {n})\n" for n in range(300))
    code = f"def long(total):\n  try:\n{padding}  except OSError:\n    close(total)\n    log(1)\n"
    assert lost("a.py", code, code.replace("    close(total)\n", "")) == ["close(total)"]
    assert lost("a.py", code, code.replace("step(total, 7)", "step(total, 8)")) == ["7"]


def test_an_inverted_guard_is_named_alone_however_much_follows_it():
    later = "".join(f"    if a.{name}:\n        return {name}(a)\n" for name in "bcdefgh")
    code = f"def pick(a):\n    if not a.ready:\n        return None\n{later}"
    assert set(lost("a.py", code, code.replace("not a", "a"))) == {"a.ready"}
