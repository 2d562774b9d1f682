"""One file's symbols, with their fingerprints worked out on demand."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterable, Sequence
from io import BytesIO
from itertools import accumulate
from typing import TYPE_CHECKING

from greplica_git.code.syntax.forms import hashed
from greplica_git.code.syntax.names import Symbol

if TYPE_CHECKING:
    from greplica_git.code.links import Links

BETWEEN_PIECES = "\n...\n"
_MAX_REST_OF_LINE = 200

# Gives what is kept under a key, or else works that out and keeps it.
Recall = Callable[[str, Callable[[], str]], str]


def excerpt(data: bytes, extents: Iterable[Sequence[int]] | None) -> str:
    """What `Parsed.extents` marks out in a file, or with None all of it."""
    source = clean(data)
    if extents is None:
        return source.decode(errors="replace")
    pieces = (source[start:end].decode(errors="replace").rstrip() for start, end in extents)
    return BETWEEN_PIECES.join(pieces) + "\n"


def clean(data: bytes) -> bytes:
    """A file as it is parsed, and so as positions in it are counted."""
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data  # One byte is found faster.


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

    def wording(self, name: str) -> str:
        """Where two of these differ, so does the symbol's own code. Empty if that takes a parse."""
        return ""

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

    def unread(self) -> list[int]:
        """The lines that are in an error, or were left out of the parse to get past one."""
        return []


def line_starts(source: bytes) -> list[int]:
    return list(accumulate(map(len, BytesIO(source)), initial=0))


def whole_lines(source: bytes, start: int, end: int) -> tuple[int, int]:
    """Unless they are as long as a minified file's."""
    first = source.rfind(b"\n", max(0, start - _MAX_REST_OF_LINE), start) + 1
    last = source.find(b"\n", end - 1, end + _MAX_REST_OF_LINE)
    if last < 0:
        last = len(source) if len(source) - end < _MAX_REST_OF_LINE else end
    return (first if first or start < _MAX_REST_OF_LINE else start), last
