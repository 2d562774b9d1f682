"""Co-change statistics: which things change in the same commits more often than by chance."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from greplica_git.schema.objects import CommitRecord

MIN_SUPPORT_COMMITS = 3  # Fewer are a coincidence, whatever the statistics say.


class CommitFiles(NamedTuple):
    """One commit that counts as evidence of co-change."""

    commit: str
    subject: str
    files: list[str]  # Those that are still at HEAD.


def relevant_commits(commits: Iterable[CommitRecord], files: set[str]) -> list[CommitFiles]:
    """Return the commits, oldest first, except noise and those whose files are all gone."""
    found = (
        CommitFiles(c["id"], c["subject"], sorted({path for path, _, _ in c["files"]} & files))
        for c in commits
        if not c["noise"]
    )
    return [change for change in found if change.files]


class CoChangeStats:
    """The pairs that change together beyond chance. A basket is what one commit changed, sorted."""

    def __init__(self, baskets: list[list[str]], *, widest: int, least: int, total: int) -> None:
        """Baskets larger than `widest` form no pairs. A pair needs `least` shared baskets."""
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
            if both >= least and g_statistic(both, *self.counts(pair), total) > bar
        }

    def counts(self, pair: tuple[str, str]) -> tuple[int, int]:
        """Return how often each member of the pair changed, the smaller count first."""
        fewer, more = sorted(len(self.commits[member]) for member in pair)
        return fewer, more


def g_statistic(both: int, first: int, second: int, total: int) -> float:
    """Return the G statistic of a pair that changed together `both` times; 0 if below chance."""
    if both * total <= first * second:
        return 0
    cells = (
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    )
    return 2 * sum(n * math.log(n * total / (row * column)) for n, row, column in cells if n)
