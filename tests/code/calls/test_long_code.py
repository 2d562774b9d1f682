"""However long or deep some code is, it is read, resolved and fingerprinted in linear work."""

import cProfile
import random
import sys
import tracemalloc

import pytest

from greplica_git.code import syntax
from greplica_git.code.calls import code_graph, file_kinds, links
from greplica_git.code.calls.callers import CallerFinder, SymbolId
from greplica_git.code.calls.readers.reader_choice import read_links
from tests.code.calls.samples import references
from tests.code.calls.shapes import SHAPES

# These nest more scopes than are searched for a name, so `goal` is only matched by its own.
BY_NAME = {"lambdas", "scopes"}


def callers_of_goal(memory):
    """Return what each file's call of `goal` leads to, and how."""
    ws, found = memory._open(), {}
    with code_graph.read(ws, ws.tree) as graph:
        for file, name, *_ in graph.every_symbol():
            for at, how, to in (
                CallerFinder(graph).of(SymbolId(file, name)) if "goal" in name else ()
            ):
                found.setdefault(at.file, set()).add((how, to.symbol))
    return found


def read(repo, memory, shapes, name, repeats):
    """Run every reader on a shape, and return what its call of `goal` leads to."""
    code = shapes.code(name, repeats)
    repo.write({shapes.file: code})
    found = callers_of_goal(memory)[shapes.file]
    ws = memory._open()
    version = ws.tree.version(shapes.file)
    assert all(map(version.fingerprint, [None, *list(version.symbols)[-1:]]))
    return found


def calls_made(work, *arguments):
    """Return how many function calls some work takes, which unlike its time never varies."""
    with cProfile.Profile() as profile:
        work(*arguments)
    return sum(function.callcount for function in profile.getstats())


def test_every_link_reader_has_shapes():
    families = {file_kinds.family_of(shapes.file) for shapes in SHAPES.values()}
    assert families == set(links.FAMILIES.values()) - {"terraform"}  # It has no calls.
    assert all(syntax.language_of(shapes.file) == name for name, shapes in SHAPES.items())


@pytest.mark.parametrize("language", SHAPES)
def test_long_code_resolves_as_short_code_does(repo, memory, language, soak):
    """A plain run tries two shapes of each language, and `--soak` all."""
    shapes, chance = SHAPES[language], random.Random(language)
    names = chance.sample(shapes.names(), len(shapes.names()))
    for name in names if soak else names[:2]:
        short = read(repo, memory, shapes, name, 2)
        assert not any("Decoy" in symbol for _, symbol in short), name
        long = read(repo, memory, shapes, name, sys.getrecursionlimit() + chance.randrange(200))
        assert {to for _, to in long} >= {to for _, to in short}, name
        assert long == short or name in BY_NAME, name


@pytest.mark.parametrize("language", SHAPES)
def test_work_grows_no_faster_than_the_code(repo, memory, language, soak):
    shapes, chance = SHAPES[language], random.Random(f"{language} work")
    names = chance.sample(shapes.names(), len(shapes.names()))
    for name in names if soak else names[:1]:
        read(repo, memory, shapes, name, 1)  # Loads the grammar.
        one, two, three = (calls_made(read, repo, memory, shapes, name, n) for n in (200, 300, 400))
        assert three - two < 1.2 * (two - one), name  # For quadratic work the factor is 1.4.


def test_nothing_of_a_long_table_stays_in_memory_once_it_is_read():
    code = b"TABLE = [\n" + b"('a', 1),\n" * 5000 + b"]\n"
    read_links("a.py", syntax.parse("a.py", code[-20:]))  # Loads the readers.
    parsed = syntax.parse("a.py", code)
    tracemalloc.start()
    try:
        assert parsed.fingerprint("TABLE") and read_links("a.py", parsed)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 10 * len(code)  # With every node kept, it is a hundred times as much.


def test_terraform_is_read_however_deep(repo, memory):
    deep = "a {\n" * 1100 + "}\n" * 1100
    repo.write({"a.tf": f'module "m" {{\nsource = "./m"\n{deep}}}\n', "m/b.tf": "locals {}\n"})
    assert references(memory)[1] == [("a.tf", "m/b.tf")]


@pytest.mark.parametrize(
    ("ending", "start", "passing_on", "end"),
    [
        ("py", "from m1 import goal\ngoal()", "from m{} import *", "def goal(): ..."),
        (
            "ts",
            "import {goal} from './m1'\ngoal()",
            "export * from './m{}'",
            "export let goal=()=>1",
        ),
        ("h", '#include "m1.h"\nvoid f() { goal(); }', '#include "m{}.h"', "static void goal() {}"),
    ],
)
def test_a_name_is_followed_through_a_long_ring_of_files(
    repo, memory, ending, start, passing_on, end
):
    last = 300  # Each file takes several of Python's thousand frames.
    files = {f"m{n}.{ending}": passing_on.format(n + 1) for n in range(1, last)}
    files |= {f"m0.{ending}": start, f"m{last}.{ending}": f"{passing_on.format(1)}\n{end}"}
    repo.write({path: f"{code}\n" for path, code in files.items()})
    assert callers_of_goal(memory) == {f"m0.{ending}": {("call", "goal")}}
