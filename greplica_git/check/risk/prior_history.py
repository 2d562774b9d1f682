"""What the commits before a change say of it: its busy and often-fixed files, and its rank."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from math import log1p
from typing import NamedTuple

from greplica_git.schema.results import DatedCommit, FixHistory, Hotspot
from greplica_git.store.index.commit_queries import HistoryQueries
from greplica_git.text.paths import is_generated, is_source, role

MAX_COMMITS = 2000  # How far back the evidence goes.
_RECENT_COMMITS = 500  # A count serves a quiet repository as well as a busy one; days do not.
_HOTSPOT_SHARE = 0.15  # Of the files that changed in those commits.
_MIN_HOTSPOT_COMMITS = 3
_FIX_HALF_LIFE_COMMITS = 125  # For the order of files in `fix_history`.
_MAX_SHOWN_COMMITS = 3
_ROLE_WEIGHTS = {"source": 1, "test": 0.1, "other": 0.1, "doc": 0.02, "generated": 0}
_DELETED_LINE_WEIGHT = 0.1  # An added line weighs 1.
_SCATTER_WEIGHT, _PAST_FIXES_WEIGHT = 0.15, 0.25  # Size weighs 1.
_FIX_DECAY_PER_COMMIT = 0.5 ** (1 / 500)  # For the `past_fixes` driver.

# Lines added and deleted, by the path that the index knows each file by.
LineCounts = dict[str, tuple[int, int]]


class PriorCommit(NamedTuple):
    id: str
    time: int
    author: str
    subject: str
    is_fix: bool
    files: LineCounts


class PriorHistory:
    """The commits before a change that are not noise, oldest first."""

    def __init__(self, commits: list[PriorCommit]) -> None:
        self.commits = commits
        self.positions: dict[str, list[int]] = defaultdict(list)  # Of each file's commits.
        for position, commit in enumerate(commits):
            for path in commit.files:
                self.positions[path].append(position)

    def changing(self, path: str) -> list[PriorCommit]:
        return [self.commits[position] for position in self.positions.get(path, [])]


def load(queries: HistoryQueries, newest_first: list[str]) -> PriorHistory:
    """Return these commits as a history, leaving out any that was not ingested."""
    found: dict[str, PriorCommit] = {}
    for id, time, author, subject, fix, path, added, deleted in queries.changes(newest_first):
        if id not in found:
            found[id] = PriorCommit(id, time, author, subject, bool(fix), {})
        if not is_generated(path):
            found[id].files[path] = added, deleted
    return PriorHistory([found[id] for id in reversed(newest_first) if id in found])


def hotspots(
    files: dict[str, str], history: PriorHistory, dependents: dict[str, int]
) -> list[Hotspot]:
    """Return the busy ones of `files`, which maps indexed paths to the change's. Source first."""
    recent = history.commits[-_RECENT_COMMITS:]
    counts = Counter(path for commit in recent for path in commit.files if _may_have_bugs(path))
    ranked = sorted(counts.values(), reverse=True) or [0]
    least = min(ranked[int(len(ranked) * _HOTSPOT_SHARE)], ranked[0] // 2)
    found: list[Hotspot] = []
    for path in sorted(files, key=lambda path: (not is_source(path), -counts[path], path)):
        if counts[path] >= max(least, _MIN_HOTSPOT_COMMITS):
            commits = history.changing(path)[-counts[path] :]
            owner, owned = Counter(c.author for c in reversed(commits)).most_common(1)[0]
            hotspot: Hotspot = {
                "file": files[path],
                "commits": len(commits),
                "owner": owner,
                "owner_share": round(owned / len(commits), 3),
                "dependents": dependents[files[path]],
                "recent": _latest_dated(commits),
            }
            found.append(hotspot)
    return found


def fix_history(files: dict[str, str], history: PriorHistory) -> list[FixHistory]:
    """Return the files with recent fixes: source first, then by a count that decays with age."""
    last = len(history.commits) - 1
    ranked = []
    for path in filter(_may_have_bugs, files):
        ages = [last - n for n in history.positions.get(path, []) if history.commits[n].is_fix]
        if ages := [age for age in ages if age < _RECENT_COMMITS]:
            weight = sum(0.5 ** (age / _FIX_HALF_LIFE_COMMITS) for age in ages)
            fixes = [history.commits[last - age] for age in ages]
            ranked.append((not is_source(path), -weight, files[path], fixes))
    return [
        {"file": file, "fixes": len(fixes), "recent": _latest_dated(fixes)}
        for _, _, file, fixes in sorted(ranked)
    ]


def _may_have_bugs(path: str) -> bool:
    """Return False for tests, docs and dotfiles: a fix edits them, but its bug was elsewhere."""
    return role(path) in ("source", "other") and not path.startswith(".")


def _latest_dated(commits: list[PriorCommit]) -> list[DatedCommit]:
    return [
        {
            "commit": commit.id,
            "date": datetime.fromtimestamp(commit.time, UTC).date().isoformat(),
            "subject": commit.subject,
        }
        for commit in reversed(commits[-_MAX_SHOWN_COMMITS:])
    ]


class RiskDrivers(NamedTuple):
    """What a change's risk score is made of, with each file weighted by its role."""

    size: float  # Lines.
    scatter: float  # Files.
    past_fixes: float  # Recent fixes to a changed line's file, on average.


class RiskRank(NamedTuple):
    percentile: int
    drivers: dict[str, int]  # The percentile of each driver alone.


def rank(change: LineCounts, history: PriorHistory) -> RiskRank | None:
    """Rank a change's risk among earlier commits, if any, each scored by what preceded it."""
    if not history.commits:
        return None
    fixes: dict[str, float] = defaultdict(float)
    scale = 1.0  # Later fixes count for more, which spares fading the earlier ones.
    others = []
    for commit in history.commits:
        others.append(_drivers(commit.files, fixes, scale))
        if commit.is_fix:
            for path in commit.files:
                fixes[path] += scale
        scale /= _FIX_DECAY_PER_COMMIT
    own = _drivers(change, fixes, scale)
    columns = zip(own._fields, own, zip(*others, strict=True), strict=True)
    drivers = {name: _percentile(value, column) for name, value, column in columns}
    return RiskRank(_percentile(_score(own), [_score(other) for other in others]), drivers)


def _drivers(change: LineCounts, fixes: dict[str, float], scale: float) -> RiskDrivers:
    size = scatter = fixed = 0.0
    for path, (added, deleted) in change.items():
        weight = _ROLE_WEIGHTS[role(path)]
        lines = weight * (added + _DELETED_LINE_WEIGHT * deleted)
        size += lines
        scatter += weight if lines else 0
        fixed += lines * weight * fixes.get(path, 0)
    return RiskDrivers(size, scatter, fixed / scale / size if size else 0)


def _score(drivers: RiskDrivers) -> float:
    size, scatter, past_fixes = map(log1p, drivers)
    return size + _SCATTER_WEIGHT * scatter + _PAST_FIXES_WEIGHT * past_fixes


def _percentile(value: float, others: Sequence[float]) -> int:
    """Return the percentage of the others that are lower, with equals as half. 0 gives 0."""
    below = sum((other < value) + (other <= value) for other in others) / 2
    return round(100 * below / len(others)) if value else 0
