"""Symbols as the search of the code finds them."""

from typing import NamedTuple


class IndexedSymbol(NamedTuple):
    """A symbol in the index of the code's words, with its first and last line."""

    name: str
    kind: str
    first: int
    last: int


class FileSymbol(NamedTuple):
    file: str
    chunk: IndexedSymbol
