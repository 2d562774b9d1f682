"""The search for ast-grep patterns, as a child process runs it for `code_patterns`."""

import faulthandler
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple, cast

from ast_grep_py import Config, SgNode, SgRoot

from greplica_git.enforcement.pattern_words import METAVARIABLE, longest_word

_Rule = dict[str, object]  # As in ast-grep's configuration.

# Most grammars read a fragment rightly only in its setting, for which `…` stands here. Alone,
# Go's `fmt.Println(x)` is a conversion and C's `free(p)` a declaration, and they would match no
# call. A pattern is searched for in every setting where it parses.
_SCRIPT = ("…", "try {} …", "class C { … }", "(…)", "…\nclass C {}")
_TYPED_SCRIPT = (*_SCRIPT, "let v: …")
_C = ("…", "…\n", "void f() { … }", "void f() { …; }", "…;")
_IN_CLASS = ("…", "…;", "class C { … }", "class C { void f() { …; } }", "… class C {}")
_VALUE = "class C { int v = …; }"
_CATCH = "class C { void f() { try {} … } }"
SETTINGS: dict[str, tuple[str, ...]] = {
    "bash": ("…",),
    "c": _C,
    "cpp": (*_C, _CATCH),
    "csharp": (*_IN_CLASS, _VALUE, _CATCH),
    "dart": ("…", "…;", "void f() { … }", "void f() { …; }"),
    "elixir": ("…",),
    "go": ("…\n", "func f() {\n…\n}\n", "var v …\n"),
    "hcl": ("…", "v = …"),
    "java": (*_IN_CLASS, _VALUE, _CATCH),
    "javascript": _SCRIPT,
    "json": ("…", "{…}"),
    "kotlin": ("…", "fun f() {\n…\n}", "…\nfun f() {}"),
    "lua": ("…", "v = …"),
    "php": ("<?php …", "<?php …;"),
    "python": ("…", "try: pass\n…", "…\ndef f(): pass", "v: …"),
    "ruby": ("…", "begin\n…\nend"),
    "rust": ("…", "…;", "fn f() { … }", "fn f(v: …) {}"),
    "scala": ("…",),
    "swift": ("…",),
    "tsx": _TYPED_SCRIPT,
    "typescript": _TYPED_SCRIPT,
    "yaml": ("…",),
    "zig": ("…", "fn f() void { … }", "fn f() void { …; }", "const v = …;"),
}
_WITH_EITHER_QUOTE = ("dart", "javascript", "lua", "php", "python", "ruby", "tsx", "typescript")
_WITH_DOLLARS = ("bash", "dart", "java", "javascript", "scala", "tsx", "typescript", "yaml")


class Occurrence(NamedTuple):
    """A piece of code that a pattern matches."""

    line: int  # The one that shows it best, counted from 0.
    text: str  # Without whitespace.
    within: str  # The name of the definition around it, if it has one.
    header: int  # The line of that name, or -1.
    is_inline_test: bool  # It is in a Rust test, which shares its file with the product.


def serve() -> None:
    """Answer each line of stdin with the occurrences, or with why the pattern is unusable."""
    for line in sys.stdin.buffer:
        language, pattern, source, seconds = json.loads(line)
        # This ends the process even inside native code, and even if its parent has gone.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            answer: object = _search(language, pattern, source)
        except ValueError as error:
            answer = str(error)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(answer), flush=True)


def _search(language: str, pattern: str, source: str) -> list[Occurrence]:
    found: dict[tuple[int, int], SgNode] = {}
    readings = [*_readings(language, pattern)]
    for other in _other_spellings(language, pattern):
        with suppress(ValueError):
            readings += _readings(language, other)
    for text in dict.fromkeys([source, _with_macros_as_calls(language, pattern, source)]):
        for reading in readings:
            for node in _parse(text, language).find_all(reading):
                found.setdefault((node.range().start.index, node.range().end.index), node)
    # In `$X.unwrap()` the hole can be many lines, and the telling one is the last.
    word = longest_word(pattern) if pattern.startswith("$") else ""
    return [
        Occurrence(
            node.range().start.line + source[start:end].rpartition(word or "\0")[0].count("\n"),
            "".join(source[start:end].split()),
            *_within(node),
            language == "rust" and any(map(_is_rust_test, node.ancestors())),
        )
        for (start, end), node in sorted(found.items())
    ]


def _other_spellings(language: str, pattern: str) -> set[str]:
    """Return the patterns that say the same: with other quotes or brackets, or no last `$$$`."""
    spellings = {pattern, re.sub(r",\s*\$\$\$\w*(?=\s*[)\]}])", "", pattern)}
    if language in ("elixir", "ruby"):
        spellings.add(re.sub(r"(?<=[\w?!])\(([^()]+)\)$", r" \1", pattern))
    if language in _WITH_EITHER_QUOTE and ("'" in pattern) != ('"' in pattern):
        spellings |= {each.translate(str.maketrans("'\"", "\"'")) for each in spellings}
    return spellings - {pattern}


def _with_macros_as_calls(language: str, pattern: str, source: str) -> str:
    """Respell Rust's `assert!(…)` as `assert_(…)`, since a macro's arguments are not parsed."""
    if language != "rust":
        return source
    wanted = re.findall(r"(\w+)!", pattern)
    return re.sub(r"\b(\w+)!(?=[(\[])", lambda m: m[0] if m[1] in wanted else f"{m[1]}_", source)


def _within(node: SgNode) -> tuple[str, int]:
    for outer in node.ancestors():
        if outer.field("body") and (name := outer.field("name") or outer.field("declarator")):
            return re.split(r"[(\s]", name.text())[0], name.range().start.line
    return "", -1


def _is_rust_test(item: SgNode) -> bool:
    node = item.prev()
    while node and node.kind() == "attribute_item":
        if re.match(r"#\[(?:cfg\((?:all\()?)?(?:\w+::)*test\b", node.text()):
            return True
        node = node.prev()
    return False


@lru_cache(maxsize=4)
def _parse(source: str, language: str) -> SgNode:
    return SgRoot(source, language).root()


@cache
def _readings(language: str, pattern: str) -> list[Config]:
    """Return a search for each setting in which the pattern parses. Raise ValueError if none."""
    if rule := _import_rule(language, pattern):
        return [_config(rule)]
    # A metavariable becomes a name of the same length, so that the grammar can read it.
    sigil = "$" if language in _WITH_DOLLARS else "v"
    sample = re.sub(METAVARIABLE, lambda found: found[0].replace("$", sigil), pattern)
    holes = {sample[hole.start() : hole.end()] for hole in re.finditer(METAVARIABLE, pattern)}
    found: dict[str, Config] = {}
    parses = False
    for setting in SETTINGS[language]:
        root = SgRoot(setting.replace("…", sample), language).root()
        if any(_faults(root, holes)):
            continue
        parses, start = True, setting.index("…")
        end = start + len(sample)
        node = _node_at(root, start, (end, end + ("…;" in setting)))
        # A selector picks the first node of its kind, which must not be part of the setting.
        if node and (first := root.find(kind=node.kind())) and first.range() == node.range():
            context = {"context": setting.replace("…", pattern), "selector": node.kind()}
            lengths = [*_list_lengths(node, context["context"])]
            reading = _config({"all": [{"pattern": context}, *lengths]})
            with suppress(RuntimeError):  # It takes this for several nodes.
                root.find(reading)
                found.setdefault(node.kind(), reading)
    if not found:
        cause = "is not one expression, statement or definition" if parses else "does not parse"
        raise ValueError(cause)
    return list(found.values())


def _list_lengths(node: SgNode, written: str) -> Iterator[_Rule]:
    """Yield a limit for each list that no bracket ends, or `_ = f()` would match `_, err = f()`."""
    for position, part in enumerate(node.named_children(), 1):
        items = part.named_children()
        is_unclosed = part.kind().endswith("_list") and items and part.children()[-1].is_named()
        texts = [written[item.range().start.index : item.range().end.index] for item in items]
        same_list = {"kind": part.kind(), "nthChild": position}
        if is_unclosed and not any(text.startswith("$$$") for text in texts):
            yield {"not": {"has": {**same_list, "has": {"nthChild": len(items) + 1}}}}
        elif is_unclosed and "$" not in texts[-1]:
            last = {"nthChild": {"position": 1, "reverse": True}, **_spelled(texts[-1])}
            yield {"has": {**same_list, "has": last}}


def _import_rule(language: str, pattern: str) -> _Rule | None:
    """Return the rule for a plain import, which may be one of a group or have an alias."""
    if language == "go" and (path := re.fullmatch(r'import ("[\w./-]+")', pattern)):
        return {"kind": "import_spec", "has": _spelled(path[1])}
    found = re.fullmatch(r"(?:from ([\w.]+) )?import ([\w.]+)", pattern)
    if language != "python" or not found:
        return None
    name = {"regex": rf"^{re.escape(found[2])}(?:$|[.\s])"}
    if not found[1]:
        return {"kind": "import_statement", "has": name}
    module = {"field": "module_name", **_spelled(found[1])}
    listed = {**name, "follows": {"regex": "^import$", "stopBy": "end"}}
    return {"kind": "import_from_statement", "all": [{"has": module}, {"has": listed}]}


def _spelled(text: str) -> _Rule:
    return {"regex": f"^{re.escape(text)}$"}


def _config(rule: _Rule) -> Config:
    return cast(Config, {"rule": rule})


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
