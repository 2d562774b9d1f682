"""What the commits before a change say of it: its busy and often-fixed files, and its rank."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from math import log1p
from typing import NamedTuple

from greplica_git.schema.results import DatedCommit, FixHistory, Hotspot
from greplica_git.store.index.commit_queries import HistoryQueries
from greplica_git.text.paths import is_generated, is_source, role

COMMITS = 2000  # How far back the evidence goes.

# Lines added and deleted, by the path that the index knows each file by.
Lines = dict[str, tuple[int, int]]
_RECENT = 500  # Commits. A count serves a quiet repository as well as a busy one; days do not.
_HOT_SHARE = 0.15  # Of the files that changed in those commits.
_LEAST_COMMITS = 3
_FIX_HALF_LIFE = 125  # Commits.
_SHOWN_COMMITS = 3
_ROLES = {"source": 1, "test": 0.1, "other": 0.1, "doc": 0.02, "generated": 0}
_DELETED = 0.1  # A deleted line, beside an added one.
_SCATTER, _FIXES = 0.15, 0.25  # Beside size.
_FIX_FADING = 0.5 ** (1 / 500)  # For each commit since.


class Commit(NamedTuple):
    id: str
    time: int
    author: str
    subject: str
    fix: bool
    files: Lines


class EarlierCommits:
    """Commits that are not noise, oldest first."""

    def __init__(self, commits: list[Commit]) -> None:
        self.commits = commits
        self.positions: dict[str, list[int]] = defaultdict(list)  # Of each file's commits.
        for position, commit in enumerate(commits):
            for path in commit.files:
                self.positions[path].append(position)

    def of(self, path: str) -> list[Commit]:
        return [self.commits[position] for position in self.positions.get(path, [])]


def load(history: HistoryQueries, newest_first: list[str]) -> EarlierCommits:
    """Those of these commits that were ingested."""
    found: dict[str, Commit] = {}
    for id, time, author, subject, fix, path, added, deleted in history.changes(newest_first):
        if id not in found:
            found[id] = Commit(id, time, author, subject, bool(fix), {})
        if not is_generated(path):
            found[id].files[path] = added, deleted
    return EarlierCommits([found[id] for id in reversed(newest_first) if id in found])


def hotspots(
    files: dict[str, str], earlier: EarlierCommits, dependents: dict[str, int]
) -> list[Hotspot]:
    """`files` maps the index's path to the change's. Source first, then the busiest."""
    recent = earlier.commits[-_RECENT:]
    counts = Counter(path for commit in recent for path in commit.files if _is_code(path))
    ranked = sorted(counts.values(), reverse=True) or [0]
    least = max(_LEAST_COMMITS, min(ranked[int(len(ranked) * _HOT_SHARE)], ranked[0] // 2))
    found: list[Hotspot] = []
    for path in sorted(files, key=lambda path: (not is_source(path), -counts[path], path)):
        if counts[path] >= least:
            commits = earlier.of(path)[-counts[path] :]
            owner, owned = Counter(c.author for c in reversed(commits)).most_common(1)[0]
            found.append(
                {
                    "file": files[path],
                    "commits": len(commits),
                    "owner": owner,
                    "owner_share": round(owned / len(commits), 3),
                    "dependents": dependents[files[path]],
                    "recent": _latest(commits),
                }
            )
    return found


def fix_history(files: dict[str, str], earlier: EarlierCommits) -> list[FixHistory]:
    """Files with recent fixes, in the order to review them: source first, and by fading count."""
    last = len(earlier.commits) - 1
    ranked = []
    for path in filter(_is_code, files):
        ages = [last - n for n in earlier.positions.get(path, []) if earlier.commits[n].fix]
        if ages := [age for age in ages if age < _RECENT]:
            weight = sum(0.5 ** (age / _FIX_HALF_LIFE) for age in ages)
            ranked.append((not is_source(path), -weight, files[path], ages))
    return [
        {
            "file": file,
            "fixes": len(ages),
            "recent": _latest([earlier.commits[last - a] for a in ages]),
        }
        for _, _, file, ages in sorted(ranked)
    ]


def _is_code(path: str) -> bool:
    """A fix also adds a test and a line to the changelog, but its bug was in neither."""
    return role(path) in ("source", "other") and not path.startswith(".")


def _latest(commits: list[Commit]) -> list[DatedCommit]:
    return [
        {
            "commit": commit.id,
            "date": datetime.fromtimestamp(commit.time, UTC).date().isoformat(),
            "subject": commit.subject,
        }
        for commit in reversed(commits[-_SHOWN_COMMITS:])
    ]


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
