"""Following files through renames: the latest path of a change, and all the changes to a path."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from greplica_git.store.history_db import SLOT_BITS, HistoryDb, IndexedChange, IndexedCommit
from greplica_git.text.paths import is_within

Order = tuple[int, int]  # As `IndexedCommit.order`.


class FileLineage:
    """The renames among the commits of a mask. `root` is the working tree."""

    def __init__(self, db: HistoryDb, mask: bytes, root: Path) -> None:
        self._db, self._mask, self._root = db, mask, root
        self._moves: dict[str, list[tuple[Order, str]]] = {}

    def latest(self, path: str, order: Order) -> str:
        """Return the last path of the file that a commit had at `path`."""
        seen = set()
        while moves := self._moves_from(path):
            later = next((move for move in moves if move[0] > order), None)
            # A branch can edit a file after the trunk has renamed it.
            if not later and (path in seen or os.path.lexists(self._root / path)):
                break
            seen.add(path)
            order, path = later or (order, moves[-1][1])
        return path

    def latest_paths(self, commit: IndexedCommit, changes: Iterable[IndexedChange]) -> list[str]:
        return list(dict.fromkeys(self.latest(change.path, commit.order) for change in changes))

    def changes_to(self, paths: Iterable[str]) -> set[int]:
        """Return the parts that changed these files or folders, under any name that they had."""
        found = set()
        for wanted in paths:
            found.update(self._db.changes_under(wanted))
            seen, former = set[str](), self._renamed_into(wanted)
            while former := former - seen:
                seen |= former
                former = {old for path in former for old in self._renamed_into(path)}
            by_commit = defaultdict(list)
            for path in seen:
                for part in self._db.changes_under(path):
                    by_commit[part >> SLOT_BITS].append((part, path))
            for n, commit in self._db.commits(by_commit).items():
                now = ((part, self.latest(path, commit.order)) for part, path in by_commit[n])
                found.update(
                    part for part, path in now if path == wanted or is_within(path, wanted)
                )
        return {part for part in found if self._mask[part >> SLOT_BITS]}

    def _renamed_into(self, path: str) -> set[str]:
        return {old for part, old in self._db.renamed_into(path) if self._mask[part >> SLOT_BITS]}

    def _moves_from(self, path: str) -> list[tuple[Order, str]]:
        if path not in self._moves:
            moves = self._db.renamed_from(path)
            self._moves[path] = [((time, n), new) for time, n, new in moves if self._mask[n]]
        return self._moves[path]
