"""What history says of each changed file: how busy it is, who knows it, and how it was fixed."""

from collections import Counter
from datetime import UTC, datetime

from greplica_git.review.risk.earlier import Commit, EarlierCommits
from greplica_git.schema.results import DatedCommit, FixHistory, Hotspot
from greplica_git.text.paths import is_source, role

_RECENT = 500  # Commits. A count serves a quiet repository as well as a busy one; days do not.
_HOT_SHARE = 0.15  # Of the files that changed in those commits.
_LEAST_COMMITS = 3
_FIX_HALF_LIFE = 125  # Commits.
_SHOWN_COMMITS = 3


def hotspots(files: dict[str, str], earlier: EarlierCommits) -> list[Hotspot]:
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
