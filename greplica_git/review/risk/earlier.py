"""The ingested commits that came before a change: the only evidence about it."""

from collections import defaultdict
from typing import NamedTuple

from greplica_git.store.index.history import History
from greplica_git.text.paths import is_generated

COMMITS = 2000  # How far back the evidence goes.

# Lines added and deleted, by the path that the index knows each file by.
Lines = dict[str, tuple[int, int]]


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


def load(history: History, newest_first: list[str]) -> EarlierCommits:
    """Those of these commits that were ingested."""
    found: dict[str, Commit] = {}
    for id, time, author, subject, fix, path, added, deleted in history.changes(newest_first):
        if id not in found:
            found[id] = Commit(id, time, author, subject, bool(fix), {})
        if not is_generated(path):
            found[id].files[path] = added, deleted
    return EarlierCommits([found[id] for id in reversed(newest_first) if id in found])
