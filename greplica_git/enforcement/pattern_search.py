"""The search for ast-grep patterns, as a child process runs it for `code_patterns`."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from ast_grep_py import Config, SgNode, SgRoot

METAVARIABLE = r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$\$?[A-Z_][A-Z0-9_]*"

# Most grammars read a fragment rightly only in its setting, for which `…` stands here. Alone,
# Go's `fmt.Println(x)` is a conversion and C's `free(p)` a declaration, and they would match no
# call. A pattern is searched for in every setting where it parses.
_SCRIPT = ("…", "try {} …", "class C { … }", "(…)", "…\nclass C {}")
_TYPED_SCRIPT = (*_SCRIPT, "let v: …")
_C = ("…", "…\n", "void f() { … }", "void f() { …; }", "…;")
_IN_CLASS = ("…", "…;", "class C { … }", "class C { void f() { …; } }", "… class C {}")
_CATCH = "class C { void f() { try {} … } }"
SETTINGS: dict[str, tuple[str, ...]] = {
    "bash": ("…",),
    "c": _C,
    "cpp": (*_C, _CATCH),
    "csharp": (*_IN_CLASS, _CATCH),
    "dart": ("…", "…;", "void f() { … }", "void f() { …; }"),
    "elixir": ("…",),
    "go": ("…\n", "func f() {\n…\n}\n", "var v …\n", "import (\n…\n)\n"),
    "hcl": ("…", "v = …"),
    "java": (*_IN_CLASS, _CATCH),
    "javascript": _SCRIPT,
    "json": ("…", "{…}"),
    "kotlin": ("…", "fun f() {\n…\n}", "…\nfun f() {}"),
    "lua": ("…", "v = …"),
    "php": ("<?php …", "<?php …;"),
    "python": ("…", "try: pass\n…", "…\ndef f(): pass"),
    "ruby": ("…",),
    "rust": ("…", "…;", "fn f() { … }", "type T = …;"),
    "scala": ("…",),
    "swift": ("…",),
    "tsx": _TYPED_SCRIPT,
    "typescript": _TYPED_SCRIPT,
    "yaml": ("…",),
    "zig": ("…", "fn f() void { … }", "fn f() void { …; }", "const v = …;"),
}
_WITH_DOLLARS = ("bash", "dart", "java", "javascript", "scala", "tsx", "typescript", "yaml")


class Occurrence(NamedTuple):
    """A piece of code that a pattern matches."""

    line: int  # Its first, counted from 0.
    text: str  # Without whitespace.
    within: str  # The name of the definition around it, if it has one.


def serve() -> None:
    """Answer each line of stdin with the occurrences, or with why the pattern is unusable."""
    for line in sys.stdin.buffer:
        language, pattern, source = json.loads(line)
        try:
            answer: object = _search(language, pattern, source)
        except ValueError as error:
            answer = str(error)
        print(json.dumps(answer), flush=True)


def _search(language: str, pattern: str, source: str) -> list[Occurrence]:
    found: dict[tuple[int, int], SgNode] = {}
    for text in dict.fromkeys([source, _with_macros_as_calls(language, pattern, source)]):
        for reading in _readings(language, pattern):
            for node in _parse(text, language).find_all(reading):
                found.setdefault((node.range().start.index, node.range().end.index), node)
    return [
        Occurrence(node.range().start.line, "".join(source[start:end].split()), _within(node))
        for (start, end), node in sorted(found.items())
    ]


def _with_macros_as_calls(language: str, pattern: str, source: str) -> str:
    """Respell Rust's `assert!(…)` as `assert_(…)`, since a macro's arguments are not parsed."""
    if language != "rust":
        return source
    wanted = re.findall(r"(\w+)!", pattern)
    return re.sub(r"\b(\w+)!(?=[(\[])", lambda m: m[0] if m[1] in wanted else f"{m[1]}_", source)


def _within(node: SgNode) -> str:
    for outer in node.ancestors():
        if outer.field("body") and (name := outer.field("name") or outer.field("declarator")):
            return re.split(r"[(\s]", name.text())[0]
    return ""


@lru_cache(maxsize=4)
def _parse(source: str, language: str) -> SgNode:
    return SgRoot(source, language).root()


@cache
def _readings(language: str, pattern: str) -> list[Config]:
    """Return a search for each setting in which the pattern parses. Raise ValueError if none."""
    if language == "go":  # Imports come in groups, so look for the path's line in any.
        pattern = re.sub(r'^import\s+(?=(?:\S+ )?")', "", pattern)
    # A metavariable becomes a name of the same length, so that the grammar can read it.
    sigil = "$" if language in _WITH_DOLLARS else "V"
    sample = re.sub(METAVARIABLE, lambda found: found[0].replace("$", sigil), pattern)
    if language == "json":
        sample = re.sub(METAVARIABLE, lambda found: "1" * len(found[0]), pattern)
    holes = {sample[hole.start() : hole.end()] for hole in re.finditer(METAVARIABLE, pattern)}
    found: dict[str, Config] = {}
    parses = False
    for setting in SETTINGS[language]:
        root = SgRoot(setting.replace("…", sample), language).root()
        if any(_faults(root, holes)):
            continue
        parses, start = True, setting.index("…")
        end = start + len(sample)
        if node := _node_at(root, start, (end, end + ("…;" in setting))):
            context = {"context": setting.replace("…", pattern), "selector": node.kind()}
            reading = Config(rule={"pattern": context})  # type: ignore[typeddict-item]
            with suppress(RuntimeError):  # It takes this for several nodes.
                root.find(reading)
                found.setdefault(node.kind(), reading)
    if not found:
        cause = "is not one expression, statement or definition" if parses else "does not parse"
        raise ValueError(cause)
    return list(found.values())


def _faults(node: SgNode, holes: set[str]) -> Iterator[SgNode]:
    """Yield what the grammar could not read or had to supply, but for a hole or a semicolon."""
    if (node.kind() == "ERROR" and node.text() not in holes) or (
        not node.text() and node.kind() != ";"
    ):
        yield node
    for child in node.children():
        yield from _faults(child, holes)


def _node_at(node: SgNode, start: int, ends: tuple[int, int]) -> SgNode | None:
    """Return the innermost node that spans from `start` to one of `ends`."""
    for child in node.named_children():
        if found := _node_at(child, start, ends):
            return found
    span = node.range()
    is_exact = span.start.index == start and span.end.index in ends
    return node if is_exact and node.parent() and node.kind() != "ERROR" else None
