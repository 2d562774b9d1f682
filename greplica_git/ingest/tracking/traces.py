"""Traces: packed hashes of a claim's lines, by which a later ingest finds those lines again."""

import zlib
from collections.abc import Iterable

from greplica_git.ingest.notes import Trace

_MAX_LINES = 48
_WIDTH = 8


def of_lines(lines: Iterable[bytes], most: int = _MAX_LINES) -> str:
    """Return the smallest `most` checksums of the lines, packed as hexadecimal."""
    return packed(sorted(set(map(zlib.crc32, lines)))[:most])


def packed(hashes: Iterable[int]) -> str:
    return "".join(f"{value:08x}" for value in sorted(hashes))


def unpacked(text: str) -> set[int]:
    return {int(text[at : at + _WIDTH], 16) for at in range(0, len(text), _WIDTH)}


def size(trace: Trace) -> int:
    return sum(map(len, trace.values())) // _WIDTH


def overlap(one: Trace, other: Trace) -> bool:
    return not unpacked("".join(one.values())).isdisjoint(unpacked("".join(other.values())))
