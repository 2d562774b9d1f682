import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greplica_git.code import syntax
from greplica_git.code.syntax.languages import LANGUAGES
from tests.code.syntax.samples import SAMPLES


def fingerprints(path, source):
    parsed = syntax.parse(path, source)
    return {name: parsed.fingerprint(name) for name in [None, *parsed.symbols]}


def test_every_language_has_a_sample():
    assert {syntax.language_of(path) for path in SAMPLES} == set(LANGUAGES) - {"notebook"}


@pytest.mark.parametrize("path", SAMPLES)
def test_symbols(path):
    source, names = SAMPLES[path]
    parsed = syntax.parse(path, source.encode())
    assert not parsed.has_errors
    assert sorted(parsed.symbols) == sorted(names.split())


@pytest.mark.parametrize("path", SAMPLES)
def test_the_way_a_file_is_saved_does_not_count(path):
    source = SAMPLES[path][0].encode()
    saved = b"\xef\xbb\xbf" + source.replace(b"\n", b"\r\n") + b"\r\n"
    assert fingerprints(path, saved) == fingerprints(path, source)
    assert fingerprints(path, source.rstrip()) == fingerprints(path, source)


@pytest.mark.parametrize("path", SAMPLES)
@settings(max_examples=40)
@given(seed=st.integers(0, 1 << 30), junk=st.binary(max_size=6))
def test_a_mangled_file_still_gives_symbols_inside_it(path, seed, junk):
    chance, source = random.Random(seed), SAMPLES[path][0].encode()
    for _ in range(3):
        at, other = chance.randrange(len(source) + 1), chance.randrange(len(source) + 1)
        source = source[:at] + chance.choice([junk, source[other : other + 9]]) + source[at + 2 :]
    parsed = syntax.parse(path, source)
    for name, symbol in parsed.symbols.items():
        assert all(1 <= first <= last <= source.count(b"\n") + 1 for first, last in symbol.spans)
        assert parsed.shape(name)
        assert syntax.excerpt(source, parsed.extents(name)).strip()
    found = {name: parsed.fingerprint(name) for name in [None, *parsed.symbols]}
    assert found == fingerprints(path, source)


def test_a_symbol_with_conflict_markers_has_changed_and_its_neighbours_have_not():
    before = b"def a():\n    return 1\n\ndef b():\n    return 2\n\ndef c():\n    return 3\n"
    conflict = b"<<<<<<< HEAD\n    return 2\n=======\n    return 4\n>>>>>>> other\n"
    old, new = (
        fingerprints("a.py", source)
        for source in (before, before.replace(b"    return 2\n", conflict))
    )
    assert [name for name in old if old[name] != new[name]] == [None, "b"]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.yaml", "".join(" " * depth + "a:\n" for depth in range(1000))),
        ("a.yaml", "- " * 5000 + "a: 1"),
        ("a.md", "# A\n" + ">" * 5000),
        ("a.json", '{"a":' * 50_000 + "1" + "}" * 50_000),
        ("a.py", "a = 1\n" * (syntax.MAX_BYTES // 6 + 1)),
    ],
    ids=["indented", "listed", "quoted", "minified", "large"],
)
def test_what_a_grammar_cannot_take_is_compared_by_content(path, source):
    assert list(fingerprints(path, source.encode())) == [None]
