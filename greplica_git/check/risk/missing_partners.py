"""Files that usually change with a change's files, and are missing from it."""

from bisect import bisect_left
from collections import Counter, defaultdict

from greplica_git.check.risk.prior_history import LineCounts, PriorHistory
from greplica_git.schema.results import MissingPartner
from greplica_git.text.paths import is_source

_MAX_COMMITS_PER_FILE = 60  # The latest are taken.
_MIN_SHARED_COMMITS = 3
_SMOOTHING_COMMITS = 0.3  # Three out of three is less sure than thirty out of thirty.
_NON_SOURCE_WEIGHT = 0.7  # Changelogs, docs and tests often follow later, or need not.
# The threshold is set so that few of the repository's own commits would have had a warning.
_WARNED_SHARE = 0.13
_MIN_TRIAL_COMMITS, _MAX_TRIAL_COMMITS = 50, 150
_MIN_THRESHOLD, _MAX_THRESHOLD = 0.45, 0.85


def find_missing(change: LineCounts, history: PriorHistory) -> list[MissingPartner]:
    """Return the files that a change would be expected to touch as well, the likeliest first."""
    scores = _scores(change, history, len(history.commits))
    if not any(score > _MIN_THRESHOLD for score, _ in scores.values()):
        return []  # Finding the threshold is slow.
    threshold = _threshold(history)
    found: list[MissingPartner] = []
    for partner, (score, file) in sorted(scores.items(), key=lambda one: (-one[1][0], one[0])):
        if score > threshold:
            commits = history.changing(file)
            count = sum(partner in commit.files for commit in commits)
            share = round(count / len(commits), 3)
            found.append({"file": file, "partner": partner, "support": count, "confidence": share})
    return found


def _scores(change: LineCounts, history: PriorHistory, until: int) -> dict[str, tuple[float, str]]:
    """Map each absent partner to its score and the file it follows, by commits before `until`."""
    best: dict[str, tuple[float, str]] = {}
    for file in change:
        positions = history.positions.get(file, [])
        end = bisect_left(positions, until)
        support: Counter[str] = Counter()
        weights: dict[str, float] = defaultdict(float)
        for position in positions[max(0, end - _MAX_COMMITS_PER_FILE) : end]:
            files = history.commits[position].files
            # A commit that has more of this change's files says more about it.
            weight = len(files.keys() & change.keys()) ** 2
            support.update(files.keys())
            for path in files:
                weights[path] += weight
        for path, count in support.items():
            if count >= _MIN_SHARED_COMMITS and path not in change:
                score = weights[path] / (weights[file] + 1) * count / (count + _SMOOTHING_COMMITS)
                score *= 1 if is_source(path) else _NON_SOURCE_WEIGHT
                best[path] = max(best.get(path, (0, "")), (score, file))
    return best


def _threshold(history: PriorHistory) -> float:
    trials = range(len(history.commits))[-_MAX_TRIAL_COMMITS:]
    if len(trials) < _MIN_TRIAL_COMMITS:
        return _MIN_THRESHOLD
    highest = sorted(
        max(_scores(history.commits[n].files, history, n).values(), default=(0, ""))[0]
        for n in trials
    )
    threshold = highest[int(len(highest) * (1 - _WARNED_SHARE))]
    return min(max(threshold, _MIN_THRESHOLD), _MAX_THRESHOLD)
