"""Hashed traces of a claim's lines, by which a later ingest finds them again."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

from greplica_git.ingest.notes import Trace
from greplica_git.ingest.tracking.lines import HeadLines

_MAX_LINES = 48
_WIDTH = 8


def of_lines(lines: Iterable[bytes]) -> str:
    return packed(sorted(set(map(zlib.crc32, lines)))[:_MAX_LINES])


def packed(hashes: Iterable[int]) -> str:
    return "".join(f"{value:08x}" for value in sorted(hashes))


def unpacked(text: str) -> set[int]:
    return {int(text[at : at + _WIDTH], 16) for at in range(0, len(text), _WIDTH)}


def size(trace: Trace) -> int:
    return sum(map(len, trace.values())) // _WIDTH


def overlap(one: Trace, other: Trace) -> bool:
    return not unpacked("".join(one.values())).isdisjoint(unpacked("".join(other.values())))


class Finder:
    """Looks for hashed lines at HEAD."""

    def __init__(self, head: HeadLines, changed_files: Collection[str] = ()) -> None:
        self._head = head
        self._changed_files = changed_files
        self._numbers: dict[str, dict[int, list[int]]] = {}

    def within(self, file: str, hashes: set[int]) -> dict[int, list[int]]:
        """Each of the lines that the file has, with its numbers there."""
        numbers = self._of(file)
        return {value: numbers[value] for value in hashes if value in numbers}

    def new_home(self, hashes: set[int]) -> str | None:
        """The changed file that has the most of these lines, if it has half and no other ties."""
        counts = Counter(file for value in hashes for file in self._changed.get(value, ()))
        most = max(counts.values(), default=0)
        best = [file for file, count in counts.items() if count == most]
        return best[0] if len(best) == 1 and 2 * most >= len(hashes) else None

    def mostly_present(self, trace: Trace) -> bool:
        present = sum(len(self.within(file, unpacked(text))) for file, text in trace.items())
        return 2 * present > size(trace)

    @cached_property
    def _changed(self) -> dict[int, list[str]]:
        files: dict[int, list[str]] = {}
        for file in self._changed_files:
            for value in set(map(zlib.crc32, self._head.of(file))):
                files.setdefault(value, []).append(file)
        return files

    def _of(self, file: str) -> dict[int, list[int]]:
        if file not in self._numbers:
            found = self._head.numbers(file)
            self._numbers[file] = dict(zip(map(zlib.crc32, found), found.values(), strict=True))
        return self._numbers[file]
