"""Files that a grammar cannot read whole, and long ones that are read in sections."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greplica_git.code import syntax
from greplica_git.code.syntax.c_sections import SectionedCFile
from greplica_git.code.syntax.grammar_file import GrammarFile
from greplica_git.code.syntax.languages import LANGUAGES

# What comes first in a file, one function, and what comes last.
SHAPES = {
    "py": ("", "def NAME(a):\n    b = g(a, 1)\n    return b\n", ""),
    "ts": ("", "export function NAME(a: T): U {\n  const b = g(a, 1);\n  return b;\n}\n", ""),
    "go": ("package p\n\n", "func NAME(a T) U {\n\tb := g(a, 1)\n\treturn b\n}\n", ""),
    "rs": ("", "pub fn NAME(a: T) -> U {\n    let b = g(a, 1);\n    b\n}\n", ""),
    "c": ("", "static int NAME(int a) {\n    int b = g(a, 1);\n    return b;\n}\n", ""),
    "java": (
        "class K {\n",
        "  int NAME(int a) {\n    int b = g(a, 1);\n    return b;\n  }\n",
        "}\n",
    ),
    "kt": ("", "fun NAME(a: T): U {\n    val b = g(a, 1)\n    return b\n}\n", ""),
    "dart": ("", "int NAME(int a) {\n  final b = g(a, 1);\n  return b;\n}\n", ""),
    "zig": ("", "pub fn NAME(a: T) U {\n    const b = g(a, 1);\n    return b;\n}\n", ""),
}
UNKNOWN = ["=> novel ~", "novel novel ?", "%% novel", "<- novel :"]


def prints(suffix, source):
    parsed = syntax.parse(f"a.{suffix}", source.encode())
    return {name.rpartition(".")[2]: parsed.fingerprint(name) for name in parsed.symbols}


@pytest.mark.parametrize("suffix", SHAPES)
@settings(max_examples=25)
@given(seed=st.integers(0, 1 << 30))
def test_unknown_syntax_in_a_body_costs_no_symbol_and_hides_no_change(suffix, seed):
    chance, (head, shape, foot) = random.Random(seed), SHAPES[suffix]
    first, middle, last = (shape.replace("NAME", name) for name in ("one", "two", "three"))
    places = [found.start() for found in re.finditer(r"(?<=\w) |(?<=,) ", middle)]
    at = chance.choice([place for place in places if place > middle.index("\n")])
    middle = f"{middle[:at]} {chance.choice(UNKNOWN)}{middle[at:]}"
    word = chance.choice([w for w in re.finditer(r"\w+", middle) if w.start() > middle.index("(")])
    changed = f"{middle[: word.end()]}0{middle[word.end() :]}"

    before, after = (prints(suffix, f"{head}{first}\n{m}\n{last}{foot}") for m in (middle, changed))

    assert {"one", "two", "three"} <= set(before)
    assert [before[name] == after.get(name) for name in ("one", "two", "three")] == [1, 0, 1]


PARTS = [
    "#define K{n} {n}\n",
    "/* A brace: }\n\nint no{n}(void); */\nint f{n}(int a) {\n    return a + K1;\n}\n",
    "int g{n}(void);\n",
    "int g{n}(void) {\n    if (a) {\n        b('}');\n}\n\nreturn 1;\n}\n",
    "typedef struct s{n} {\n    int x;\n} S{n};\n",
    "#ifdef A\nint h{n}(void) {\n    return 1;\n}\n\n"
    "#else\nint h{n}(void) {\n    return 2;\n}\n#endif\n",
    "enum e{n} {\n    X{n},\n    Y{n}\n};\n",
]


@given(st.integers(0, 1 << 30))
def test_a_c_file_in_sections_is_read_as_it_is_whole(seed):
    chance = random.Random(seed)
    parts = (chance.choice(PARTS).replace("{n}", str(chance.randrange(20))) for _ in range(30))
    source = "\n".join(parts).encode()
    cut, whole = (
        SectionedCFile(source, lambda key, work: work()),
        GrammarFile(source, LANGUAGES["c"]),
    )
    assert cut.symbols == whole.symbols and cut.comments() == whole.comments()
    for name in whole.symbols:
        assert cut.fingerprint(name) == whole.fingerprint(name)
        assert cut.extents(name) == whole.extents(name)


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        (
            "a.test.ts",
            "describe('cart', () => {\n  it.each([1])(\"rounds up\", () => {})\n})\n"
            "// it('is a comment', () => {})\n",
            ["cart", "cart.rounds up"],
        ),
        ("a_spec.rb", "describe 'cart' do\n  it 'adds' do\n  end\nend\n", ["cart", "cart.adds"]),
        ("bin/prune", "#!/usr/bin/env -S node --x\nfunction f() {}\n", ["f"]),
        ("bin/prune", "#!/bin/bash\nf() { :; }\n", ["f"]),
        ("bin/prune", "#!/usr/bin/perl\nsub f {}\n", []),
    ],
)
def test_titles_and_scripts(path, source, names):
    assert sorted(syntax.parse(path, source.encode()).symbols) == names


@pytest.mark.parametrize("before", ["string", "Item", "Promise<Item>", "Item[] // All of them."])
@pytest.mark.parametrize(
    "signature", ["<T>(id: string): T", "<K extends keyof Item, V = Item[K]>(\n    key: K,\n  ): V"]
)
@pytest.mark.parametrize("path", ["a.ts", "a.tsx"])
def test_a_generic_call_signature_needs_no_semicolon_before_it(path, signature, before):
    members = [f"first(): {before}", signature, "last(id: string): string"]
    bare, ended = (
        syntax.parse(path, f"interface Finder {{\n  {between.join(members)}\n}}\n".encode())
        for between in ("\n  ", "\n ;")
    )
    assert list(bare.symbols) == ["Finder", "Finder.first", "Finder.last"]
    assert bare.fingerprint("Finder") == ended.fingerprint("Finder")
