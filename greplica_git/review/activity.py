"""Where each component changes most, and what changes with it."""

import posixpath
import sqlite3
from collections import Counter, defaultdict

from greplica_git.schema.objects import Json
from greplica_git.text.paths import is_generated

SHOWN = 6
_CHANGES = """
SELECT commit_n, path FROM changes
JOIN files ON files.n = file JOIN commits ON commits.n = commit_n
WHERE alive AND NOT noise
"""


def activity(db: sqlite3.Connection, components: list[Json]) -> dict[str, Json]:
    """By component id. A component counts its children's files, and is no partner of theirs."""
    parents = {component["id"]: component["parent"] for component in components}
    lines = {id: _line(id, parents) for id in parents}
    homes: dict[str, list[str]] = defaultdict(list)
    for component in components:
        for path in filter(None, map(str.strip, component.get("code_anchor", "").split(","))):
            homes[posixpath.normpath(path)].append(component["id"])
    commits_of: dict[str, list[int]] = defaultdict(list)
    for commit, path in db.execute(_CHANGES) if components else ():
        commits_of[path].append(commit)
    hotspots: dict[str, Counter[str]] = defaultdict(Counter)
    changed: dict[int, set[str]] = defaultdict(set)
    for path, commits in sorted(commits_of.items()):
        for owner in () if is_generated(path) else _owners(path, homes):
            for id in lines[owner]:
                hotspots[id][path] = len(commits)
            for commit in commits:
                changed[commit].add(owner)
    totals: Counter[str] = Counter()
    partners: dict[str, Counter[str]] = defaultdict(Counter)
    for owners in changed.values():
        for id in {id for owner in owners for id in lines[owner]}:
            totals[id] += 1
            partners[id].update(
                o for o in sorted(owners) if id not in lines[o] and o not in lines[id]
            )
    return {
        id: {
            "commits": totals[id],
            "hotspots": [{"file": f, "commits": n} for f, n in hotspots[id].most_common(SHOWN)],
            "partners": [{"id": p, "commits": n} for p, n in partners[id].most_common(SHOWN)],
        }
        for id in parents
    }


def _line(id: str | None, parents: dict[str, str | None]) -> list[str]:
    """A component and those that contain it."""
    line = []
    while id:
        line.append(id)
        id = parents[id]
    return line


def _owners(path: str, homes: dict[str, list[str]]) -> list[str]:
    while path and path not in homes:
        path = posixpath.dirname(path)
    return homes.get(path or ".", [])
