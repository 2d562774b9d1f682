"""Files that usually change with a change's files, and are missing from it."""

from bisect import bisect_left
from collections import Counter, defaultdict

from greplica_git.check.risk.prior_history import EarlierCommits, Lines
from greplica_git.schema.results import MissingPartner
from greplica_git.text.paths import is_source

_LATEST = 60  # Commits of each file.
_LEAST_SUPPORT = 3
_DOUBT = 0.3  # Commits. Three out of three is less sure than thirty out of thirty.
_NOT_SOURCE = 0.7  # Changelogs, docs and tests often follow later, or need not.
# The bar is set so that few of the repository's own commits would have had a warning.
_TRIALS, _LEAST_TRIALS, _WARNED = 150, 50, 0.13
_LOWEST_BAR, _HIGHEST_BAR = 0.45, 0.85


def missing(change: Lines, earlier: EarlierCommits) -> list[MissingPartner]:
    """The likeliest first."""
    expected = _expected(change, earlier, len(earlier.commits))
    likely = sorted((-odds, partner, file) for partner, (odds, file) in expected.items())
    bar = _bar(earlier) if likely and -likely[0][0] > _LOWEST_BAR else _LOWEST_BAR
    found = []
    for odds, partner, file in likely:
        if -odds > bar:
            commits = earlier.of(file)
            support = sum(partner in commit.files for commit in commits)
            share = round(support / len(commits), 3)
            found.append(
                MissingPartner(file=file, partner=partner, support=support, confidence=share)
            )
    return found


def _expected(change: Lines, earlier: EarlierCommits, before: int) -> dict[str, tuple[float, str]]:
    """For each absent partner, how surely it follows, and which file it follows."""
    best: dict[str, tuple[float, str]] = {}
    for file in change:
        positions = earlier.positions.get(file, [])
        end = bisect_left(positions, before)
        support: Counter[str] = Counter()
        weights: dict[str, float] = defaultdict(float)
        for position in positions[max(0, end - _LATEST) : end]:
            files = earlier.commits[position].files
            # A commit that has more of this change's files says more about it.
            weight = len(files.keys() & change.keys()) ** 2
            support.update(files.keys())
            for path in files:
                weights[path] += weight
        for path, count in support.items():
            if count >= _LEAST_SUPPORT and path not in change:
                odds = weights[path] / (weights[file] + 1) * count / (count + _DOUBT)
                odds *= 1 if is_source(path) else _NOT_SOURCE
                best[path] = max(best.get(path, (0, "")), (odds, file))
    return best


def _bar(earlier: EarlierCommits) -> float:
    trials = range(len(earlier.commits))[-_TRIALS:]
    if len(trials) < _LEAST_TRIALS:
        return _LOWEST_BAR
    highest = sorted(
        max(_expected(earlier.commits[n].files, earlier, n).values(), default=(0, ""))[0]
        for n in trials
    )
    return min(max(highest[int(len(highest) * (1 - _WARNED))], _LOWEST_BAR), _HIGHEST_BAR)
