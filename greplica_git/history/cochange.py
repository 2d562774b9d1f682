"""Co-change: which files, or groups of them, change in the same commits.

The index answers for one file by `HistoryQueries.cochanges`. This is for many at once.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations


class CoChanges:
    """The commits, by number, that changed each member: a file, a component or the like."""

    def __init__(self, commits: Mapping[str, Iterable[int]]) -> None:
        self.commits = defaultdict(set, {member: set(own) for member, own in commits.items()})

    @classmethod
    def from_baskets(cls, baskets: Iterable[Collection[str]]) -> "CoChanges":
        """Return the co-changes of commits, each given as the members that it changed."""
        found = cls({})
        for number, basket in enumerate(baskets):
            for member in basket:
                found.commits[member].add(number)
        return found

    def shared(self, *members: str) -> set[int]:
        """Return the commits that changed all of these."""
        return set.intersection(*(self.commits[member] for member in members))

    def counts(self, pair: tuple[str, str]) -> tuple[int, int]:
        """Return how often each member of the pair changed, the smaller count first."""
        fewer, more = sorted(len(self.commits[member]) for member in pair)
        return fewer, more

    def pairs(self, widest: int) -> Counter[tuple[str, str]]:
        """Count each sorted pair's shared commits, but for commits of over `widest` members."""
        baskets = defaultdict(list)
        for member in sorted(self.commits):
            for number in self.commits[member]:
                baskets[number].append(member)
        narrow = (baskets[number] for number in sorted(baskets) if len(baskets[number]) <= widest)
        return Counter(pair for basket in narrow for pair in combinations(basket, 2))

    def ties(self, *, widest: int, least: int, total: int) -> dict[tuple[str, str], int]:
        """Return the pairs that share `least` of `total` commits, and more than chance explains."""
        pairs = self.pairs(widest)
        # What chance alone reaches, about one time in twenty, among this many pairs.
        bar = 3.84 + 2 * math.log(max(len(pairs), 1))
        return {
            pair: both
            for pair, both in pairs.items()
            if both >= least and g_statistic(both, *self.counts(pair), total) > bar
        }


def confidence_and_lift(both: int, own: int, other: int, total: int) -> tuple[float, float]:
    """Return the share of one's commits that changed the other, and its ratio to chance."""
    return (both / own, both / own * total / other) if both else (0.0, 0.0)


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
