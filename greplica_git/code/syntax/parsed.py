"""One file's symbols, with their fingerprints worked out on demand."""

from __future__ import annotations

import codecs
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from greplica_git.code.syntax import outline
from greplica_git.code.syntax.comments import comments
from greplica_git.code.syntax.forms import Form, branch, digest, form_of, hashed
from greplica_git.code.syntax.grammars import language_for, language_of, syntax_tree
from greplica_git.code.syntax.names import Symbol
from greplica_git.code.syntax.quirks import (
    is_machine_made,
    is_too_deep,
    without_conflict_markers,
)
from greplica_git.code.syntax.reads import Reads
from greplica_git.text.paths import is_test

if TYPE_CHECKING:
    from tree_sitter import Node

    from greplica_git.code.links import Links
    from greplica_git.code.syntax.language import Language

MAX_BYTES = 4_000_000
BETWEEN_PIECES = "\n...\n"
_MAX_REST_OF_LINE = 200
_WHOLE = ("function", "class", "type", "prototype")


def parse(path: str, data: bytes) -> Parsed:
    """Read any file. One that no grammar can take is compared by its content."""
    if b"\0" in data[:8000]:  # As git tells a binary file.
        return Parsed(data)
    source = clean(data)
    language = language_for(path, source) if len(source) <= MAX_BYTES else None
    if not language or is_machine_made(source) or (language.nesting and is_too_deep(source)):
        return Parsed(source)
    return _Code(source if source.endswith(b"\n") else source + b"\n", language)


def excerpt(data: bytes, extents: Iterable[Sequence[int]] | None) -> str:
    """What `Parsed.extents` marks out in a file, or with None all of it."""
    source = clean(data)
    if extents is None:
        return source.decode(errors="replace")
    pieces = (source[start:end].decode(errors="replace").rstrip() for start, end in extents)
    return BETWEEN_PIECES.join(pieces) + "\n"


def clean(data: bytes) -> bytes:
    """A file as it is parsed, and so as positions in it are counted."""
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def split_fingerprint(fingerprint: str) -> tuple[str, dict[str, str]]:
    """The part for the symbol's own code, and that for each constant that it reads."""
    own, *constants = fingerprint.split(" ")
    return own, {name: code for name, _, code in (each.rpartition("=") for each in constants)}


class Parsed:
    """A file. Where a method takes a name, it is a key of `symbols`, or None for the whole file."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self.symbols: dict[str, Symbol] = {}
        self.has_errors = False  # Syntax errors or conflict markers.

    def fingerprint(self, name: str | None) -> str:
        """Changes when the code does, or a constant of this file that the code reads."""
        if name is not None:
            raise KeyError(name)
        return hashed(self._source.rstrip(b"\n"))

    def same_code(self, other: Parsed) -> bool:
        """Whether the two files have one fingerprint, which need not be worked out."""
        return self.fingerprint(None) == other.fingerprint(None)

    def shape(self, name: str) -> str:
        """A fingerprint without the symbol's own name or constants, to find it after a rename."""
        raise KeyError(name)

    def extents(self, name: str) -> list[tuple[int, int]]:
        """Where its source is, and then that of the constants that it reads."""
        raise KeyError(name)

    def links(self, path: str) -> Links | None:
        """Its imports, calls and declared types."""
        return None

    def comments(self) -> list[tuple[int, int, int, int]]:
        """Each docstring and run of comments: its start and end, and its first and last line."""
        return []


class _Code(Parsed):
    def __init__(self, source: bytes, language: Language) -> None:
        super().__init__(source)
        self._language = language
        unmarked = without_conflict_markers(source)
        self._code = language.prepare(unmarked) if language.prepare else unmarked
        self._root = syntax_tree(language, self._code)
        self.has_errors = self._root.has_error or unmarked != source
        self._named = outline.qualify(outline.definitions(language, self._root))
        self._digests: dict[str, str] = {}
        starts = list(accumulate((len(line) + 1 for line in source.split(b"\n")), initial=0))
        for name, found in self._named.items():
            spans = {
                (bisect_right(starts, d.start), bisect_right(starts, d.end - 1)) for d in found
            }
            self.symbols[name] = Symbol(name, outline.kind_of(found), tuple(sorted(spans)))

    def fingerprint(self, name: str | None) -> str:
        if name is None:
            return branch("", self._forms(self._root)).text
        places = [place for each in self._named[name] for place in self._place(each)]
        own = digest([self._digest(name), *places]) if places else self._digest(name)
        return " ".join([own, *(f"{c}={self._digest(c)}" for c in self._reads.of(name))])

    def same_code(self, other: Parsed) -> bool:
        if not isinstance(other, _Code) or other._language != self._language:
            return False
        shared = {*self._definitions.values()} & {*other._definitions.values()}
        return self._without(shared) == other._without(shared)

    @cached_property
    def _definitions(self) -> dict[int, bytes]:
        """The source of each whole definition, by its node's id."""
        found = (each for named in self._named.values() for each in named)
        return {d.node.id: d.node.text or b"" for d in found if d.kind in _WHOLE}

    def _without(self, shared: set[bytes]) -> str:
        """A fingerprint that takes these definitions by their letters."""
        known = {id: text for id, text in self._definitions.items() if text in shared}
        return branch(
            "", form_of(self._root, self._code, self._language.rewrites, known=known)
        ).text

    def shape(self, name: str) -> str:
        return digest(self._definition(each, each.label.text) for each in self._named[name])

    def extents(self, name: str) -> list[tuple[int, int]]:
        found = (each for one in (name, *self._reads.of(name)) for each in self._named[one])
        return list(dict.fromkeys(self._lines(each.start, each.end) for each in found))

    def links(self, path: str) -> Links | None:
        from greplica_git.code.cases import cases
        from greplica_git.code.links.reading import read

        # Rust keeps its tests beside the code.
        has_tests = is_test(path) or (path.endswith(".rs") and b"#[" in self._source)
        tests = cases(path, self._source) if has_tests else []
        return read(language_of(path) or "", self._root, self._named, self.symbols, tests)

    def comments(self) -> list[tuple[int, int, int, int]]:
        return comments(self._root, self._code)

    @cached_property
    def _reads(self) -> Reads:
        return Reads(self._language, self._root, self._code, self._named)

    def _digest(self, name: str) -> str:
        if name not in self._digests:
            self._digests[name] = digest(self._definition(d, None) for d in self._named[name])
        return self._digests[name]

    def _definition(self, definition: outline.Definition, masked: bytes | None) -> str:
        nodes = [*outline.context(definition), definition.node, *definition.attached]
        return branch("", [form for node in nodes for form in self._forms(node, masked)]).text

    def _place(self, definition: outline.Definition) -> Iterator[str]:
        """What gives a constant its value, if that is its position in a list."""
        if found := outline.position(self._language, definition.node):
            distance, origin = found
            yield f"{distance} {branch('', self._forms(origin)).text if origin else ''}"

    def _forms(self, node: Node, masked: bytes | None = None) -> list[Form]:
        return form_of(node, self._code, self._language.rewrites, masked)

    def _lines(self, start: int, end: int) -> tuple[int, int]:
        """Whole lines, unless they are as long as a minified file's."""
        source = self._source
        first = source.rfind(b"\n", max(0, start - _MAX_REST_OF_LINE), start) + 1
        last = source.find(b"\n", end - 1, end + _MAX_REST_OF_LINE)
        if last < 0:
            last = len(source) if len(source) - end < _MAX_REST_OF_LINE else end
        return (first if first or start < _MAX_REST_OF_LINE else start), last
