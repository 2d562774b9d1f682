"""The commits that count as evidence of what changes together."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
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


class CoChange:
    """Which things change together beyond chance. A basket is what one commit changed, sorted."""

    def __init__(self, baskets: list[list[str]], *, widest: int, least: int, total: int) -> None:
        """A basket of more than `widest` is a sweep, and ties nothing. A tie needs `least`."""
        self.commits: dict[str, set[int]] = defaultdict(set)  # Each thing's baskets, by number.
        pairs: Counter[tuple[str, str]] = Counter()
        for number, basket in enumerate(baskets):
            for member in basket:
                self.commits[member].add(number)
            if len(basket) <= widest:
                pairs.update(combinations(basket, 2))
        # What chance alone reaches, about one time in twenty, among this many pairs.
        bar = 3.84 + 2 * math.log(max(len(pairs), 1))
        self.ties = {
            pair: both
            for pair, both in pairs.items()
            if both >= least and surprise(both, *self.counts(pair), total) > bar
        }

    def counts(self, pair: tuple[str, str]) -> tuple[int, int]:
        """How often each changed, the rarer first."""
        fewer, more = sorted(len(self.commits[member]) for member in pair)
        return fewer, more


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
