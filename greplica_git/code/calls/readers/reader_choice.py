"""The entry point that extracts a parsed file's links with its language's reader."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from greplica_git.code.calls.links import IMPORTS_ONLY, FileLinks, ReferenceSite
from greplica_git.code.calls.readers.base_reader import LinkReader, text

if TYPE_CHECKING:
    from tree_sitter import Node

    from greplica_git.code.syntax import Symbol
    from greplica_git.code.syntax.outline import Definition

# By language, the module of its reader. The class is found by the module's capitalised name.
_READERS = {
    "python": "python",
    "javascript": "script",
    "typescript": "script",
    "tsx": "script",
    "vue": "script",
    "svelte": "script",
    "go": "go",
    "rust": "rust",
    "java": "java",
    "kotlin": "kotlin",
    "c": "c",
    "cpp": "c",
}
_MAX_NAME_CHARS = 300


def read(
    language: str,
    root: Node,
    named: Mapping[str, list[Definition]],
    symbols: Mapping[str, Symbol],
    tests: Iterable[tuple[str, int, int]],
) -> FileLinks:
    """Return a file's links. `tests` are its test cases, each with its first and last line."""
    module = _READERS.get(language, "others")
    name = language if language in IMPORTS_ONLY else module
    reader: LinkReader = getattr(
        import_module(f"{__package__}.read_{module}"), f"{name.capitalize()}Reader"
    )(named)
    reader.walk(root)
    found = [
        (at.start_byte, *at.start_point, kind, text(at), to) for at, kind, to in reader.sites()
    ]
    for node, offset, kind, name, route in reader.inside:
        row = node.start_point.row + (node.text or b"").count(b"\n", 0, offset)
        found.append((node.start_byte + offset, row, offset, kind, name, route))
    imports = [*dict.fromkeys(route.get() for route in reader.imports)]
    surface = reader.surface({name: symbol.kind for name, symbol in symbols.items()})

    tests = sorted(tests, key=lambda test: (test[1], -test[2]))
    test_at = {line: name for name, first, last in tests for line in range(first, last + 1)}
    holders = _EnclosingSymbols(named)
    sites, seen = [], set()
    for byte, row, column, kind, name, route in sorted(found):
        symbol, test = holders.at(byte), test_at.get(row + 1)
        key = (route, symbol, test, -1 if kind == "use" else byte, kind)
        if key not in seen and len(name) <= _MAX_NAME_CHARS:
            seen.add(key)
            sites.append(ReferenceSite(row + 1, column, kind, name, route, symbol, test))
    listed = [(s.name, s.kind, *s.main_span) for s in symbols.values()]
    return FileLinks(surface, imports, sites, listed, tests)


class _EnclosingSymbols:
    """A lookup of the innermost function, or else symbol, at a byte. Offsets must not decrease."""

    def __init__(self, named: Mapping[str, list[Definition]]) -> None:
        spans = [(d.start, -d.end, name, d.kind) for name, found in named.items() for d in found]
        self._ahead = sorted(spans, reverse=True)
        self._open: list[tuple[int, str, bool]] = []

    def at(self, byte: int) -> str | None:
        while self._ahead and self._ahead[-1][0] <= byte:
            start, end, name, kind = self._ahead.pop()
            self._close(start)
            is_local = bool(self._open) and self._open[-1][2] and kind != "function"
            held = self._open[-1][1] if is_local else name
            self._open.append((-end, held, is_local or kind == "function"))
        self._close(byte)
        return self._open[-1][1] if self._open else None

    def _close(self, byte: int) -> None:
        while self._open and self._open[-1][0] <= byte:
            self._open.pop()
