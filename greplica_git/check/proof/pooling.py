"""Trying many fixes in few runs, by undoing several at once."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from math import comb

from greplica_git.check.proof.undoing import Undoing


def compatible_groups(undoings: Mapping[str, Undoing]) -> Iterator[list[str]]:
    """Yield the keys in groups whose undoings can all be made at once."""
    waiting = [*undoings]
    while waiting:
        group: list[str] = []
        for key in waiting:
            if _fits(key, group, undoings):
                group.append(key)
        waiting = [key for key in waiting if key not in group]
        yield group


def paired_pools(undoings: Mapping[str, Undoing]) -> list[list[str]]:
    """Put each key in two pools, so that no two keys share both.

    A test that fails in exactly two pools then names its cause. Sixty keys need twelve pools.
    """
    size = next(size for size in range(2, len(undoings) + 3) if comb(size, 2) >= len(undoings))
    pools: list[list[str]] = [[] for _ in range(size)]
    free = [*combinations(range(size), 2)]
    for key in undoings:
        fitting = (pair for pair in free if all(_fits(key, pools[n], undoings) for n in pair))
        if pair := min(fitting, key=lambda p: sum(len(pools[n]) for n in p), default=None):
            free.remove(pair)
            for number in pair:
                pools[number].append(key)
        else:
            pools += [key], [key]
    return pools


def _fits(key: str, group: list[str], undoings: Mapping[str, Undoing]) -> bool:
    taken = (each for other in group for each in undoings[other].reversals)
    return not any(a.overlaps(b) for a in taken for b in undoings[key].reversals)
