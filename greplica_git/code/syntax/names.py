"""Symbols, and how a name in an anchor finds one."""

from collections.abc import Iterable
from typing import NamedTuple

CONSTANT_KINDS = ("constant", "enumerator")  # A symbol that reads one changes with it.
WORD = rb"[\w\x80-\xff]+"


class Symbol(NamedTuple):
    """Everything that a file defines under one name: overloads, accessors, a prototype."""

    name: str  # Qualified with ".".
    kind: str
    spans: tuple[tuple[int, int], ...]  # Lines, from 1 and inclusive.


def resolve(names: Iterable[str], wanted: str) -> list[str]:
    """The exact match if there is one, or else each name that `wanted` is a trailing part of."""
    # A key or a heading may itself hold "::", so both sides are respelled.
    dotted = wanted.replace("::", ".")
    same: list[str] = []
    trailing: list[str] = []
    for name in names:
        if name == wanted:
            return [name]
        spelled = name.replace("::", ".")
        if spelled == dotted:
            same.append(name)
        elif spelled.endswith(f".{dotted}"):
            trailing.append(name)
    return sorted(same or trailing)
