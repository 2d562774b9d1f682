"""The ingested commits that came before a change: the only evidence about it."""

import json
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from greplica_git.text.paths import is_generated

COMMITS = 2000  # How far back the evidence goes.

# Lines added and deleted, by the path that the index knows each file by.
Lines = dict[str, tuple[int, int]]

_CHANGES = """
    SELECT c.id, c.time, c.author, c.subject, c.fix, f.path, changes.added, changes.deleted
    FROM json_each(?) wanted CROSS JOIN commits c ON c.id = wanted.value
    CROSS JOIN changes ON changes.commit_n = c.n CROSS JOIN files f ON f.n = changes.file
    WHERE NOT c.noise
"""
_RENAMES = """
    SELECT old, path FROM renames JOIN files ON files.n = renames.file
    WHERE NOT EXISTS (SELECT 1 FROM files WHERE path = old AND alive)
"""


class Commit(NamedTuple):
    id: str
    time: int
    author: str
    subject: str
    fix: bool
    files: Lines


class Past:
    """Commits that are not noise, oldest first."""

    def __init__(self, commits: list[Commit]) -> None:
        self.commits = commits
        self.positions: dict[str, list[int]] = defaultdict(list)  # Of each file's commits.
        for position, commit in enumerate(commits):
            for path in commit.files:
                self.positions[path].append(position)

    def of(self, path: str) -> list[Commit]:
        return [self.commits[position] for position in self.positions.get(path, [])]


def load(db: sqlite3.Connection, newest_first: list[str]) -> Past:
    """Those of these commits that were ingested."""
    found: dict[str, Commit] = {}
    rows = db.execute(_CHANGES, [json.dumps(newest_first)])
    for id, time, author, subject, fix, path, added, deleted in rows:
        if id not in found:
            found[id] = Commit(id, time, author, subject, bool(fix), {})
        if not is_generated(path):
            found[id].files[path] = added, deleted
    return Past([found[id] for id in reversed(newest_first) if id in found])


def renames(db: sqlite3.Connection) -> dict[str, str]:
    """Each earlier path, and the one that the index knows its file by."""
    return dict(db.execute(_RENAMES))
