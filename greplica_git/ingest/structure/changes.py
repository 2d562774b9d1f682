"""The commits that count as evidence of what changes together."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from greplica_git.schema.objects import CommitRecord

LEAST_SUPPORT = 3  # Commits. Fewer are a coincidence, whatever the statistics say.


class Change(NamedTuple):
    commit: str
    subject: str
    files: list[str]  # Those that are still at HEAD.


def changes(commits: Iterable[CommitRecord], files: set[str]) -> list[Change]:
    """Oldest first, without noise, and without commits whose files are all gone."""
    found = (
        Change(c["id"], c["subject"], sorted({path for path, _, _ in c["files"]} & files))
        for c in commits
        if not c["noise"]
    )
    return [change for change in found if change.files]


def surprise(both: int, first: int, second: int, total: int) -> float:
    """The G statistic for two things that changed together `both` times; 0 if below chance."""
    if both * total <= first * second:
        return 0
    cells = (
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    )
    return 2 * sum(n * math.log(n * total / (row * column)) for n, row, column in cells if n)


def least_surprise(trials: int) -> float:
    """What chance alone reaches, about one time in twenty, among this many groups."""
    return 3.84 + 2 * math.log(max(trials, 1))
