"""How risky a change is beside the repository's own commits.

Size predicts later fixes about as well as anything, so scatter and past fixes only tilt the score.
"""

from collections import defaultdict
from math import log1p
from typing import NamedTuple

from greplica_git.review.risk.earlier import EarlierCommits, Lines
from greplica_git.text.paths import role

_ROLES = {"source": 1, "test": 0.1, "other": 0.1, "doc": 0.02, "generated": 0}
_DELETED = 0.1  # A deleted line, beside an added one.
_SCATTER, _FIXES = 0.15, 0.25  # Beside size.
_FIX_FADING = 0.5 ** (1 / 500)  # For each commit since.


class Drivers(NamedTuple):
    size: float  # Lines.
    scatter: float  # Files.
    past_fixes: float  # Recent fixes to a changed line's file, on average.


class Rank(NamedTuple):
    percentile: int
    drivers: dict[str, int]  # The percentile of each alone.


def rank(change: Lines, earlier: EarlierCommits) -> Rank | None:
    """None with no history to compare with. Each past commit is judged by what preceded it."""
    if not earlier.commits:
        return None
    fixes: dict[str, float] = defaultdict(float)
    scale = 1.0  # Later fixes count for more, which spares fading the earlier ones.
    others = []
    for commit in earlier.commits:
        others.append(_drivers(commit.files, fixes, scale))
        if commit.fix:
            for path in commit.files:
                fixes[path] += scale
        scale /= _FIX_FADING
    own = _drivers(change, fixes, scale)
    return Rank(
        _percentile(_score(own), [_score(other) for other in others]),
        {
            name: _percentile(value, [other[column] for other in others])
            for column, (name, value) in enumerate(own._asdict().items())
        },
    )


def _drivers(change: Lines, fixes: dict[str, float], scale: float) -> Drivers:
    size = scatter = fixed = 0.0
    for path, (added, deleted) in change.items():
        weight = _ROLES[role(path)]
        lines = weight * (added + _DELETED * deleted)
        size += lines
        scatter += weight if lines else 0
        fixed += lines * weight * fixes.get(path, 0)
    return Drivers(size, scatter, fixed / scale / size if size else 0)


def _score(drivers: Drivers) -> float:
    size, scatter, past_fixes = map(log1p, drivers)
    return size + _SCATTER * scatter + _FIXES * past_fixes


def _percentile(value: float, others: list[float]) -> int:
    """The share of the others that are lower. Equals count as half, but nothing is 0."""
    below = sum((other < value) + (other <= value) for other in others) / 2
    return round(100 * below / len(others)) if value else 0
