"""Which commits were reverted, and which of those have landed again since."""

from array import array
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from greplica_git.history.search.file_lineage import FileLineage
from greplica_git.store.history_db import SLOT_BITS, HistoryDb, IndexedCommit, TermField


class RevertStatus(NamedTuple):
    """The revert of one commit."""

    revert: IndexedCommit
    is_lifted: bool  # The revert was itself reverted.
    relanded: IndexedCommit | None  # The commit that brought the change back, and still stands.


class RevertLog:
    """The reverts among the commits of a mask."""

    def __init__(self, db: HistoryDb, mask: bytes, lineage: FileLineage) -> None:
        self._db, self._mask, self._lineage = db, mask, lineage
        self.reverts: dict[int, list[int]] = {}  # By target.
        self.targets: dict[int, list[int]] = {}  # By revert.
        for target, revert in db.reverts():
            if mask[revert] and mask[target]:
                self.reverts.setdefault(target, []).append(revert)
                self.targets.setdefault(revert, []).append(target)

    def undoing(self, commit: IndexedCommit) -> RevertStatus | None:
        """Return the latest revert of a commit, if it has any."""
        if commit.n not in self.reverts:
            return None
        revert = self._latest(self.reverts[commit.n])
        if self._is_undone(revert.n):
            return RevertStatus(revert, True, self._latest(self.reverts[revert.n]))
        again = [
            *self._db.with_subject(commit.subject),
            *sharing_lines(self._db, array("I", commit.sketch)),
        ]
        later = [one for one in again if one.order > revert.order and self._mask[one.n]]
        changes = self._db.changes([commit.n, *(one.n for one in later)] if later else [])
        paths = {
            one: {*self._lineage.latest_paths(one, changes[one.n])} for one in (commit, *later)
        }
        standing = (
            one
            for one in sorted(later, key=lambda one: one.order)
            if not self._is_undone(one.n) and (commit.is_merge or paths[one] & paths[commit])
        )
        return RevertStatus(revert, False, next(standing, None))

    def abandoned(self, commit: IndexedCommit) -> RevertStatus | None:
        """Return the revert of an attempt that has not come back. A revert is no attempt."""
        found = None if commit.type == "revert" or commit.is_noise else self.undoing(commit)
        return None if not found or found.relanded else found

    def _is_undone(self, n: int) -> bool:
        """Return whether a revert of this commit stands. Reverts only point back, so this ends."""
        return any(not self._is_undone(revert) for revert in self.reverts.get(n, ()))

    def _latest(self, numbers: list[int]) -> IndexedCommit:
        return max(self._db.commits(numbers).values(), key=lambda commit: commit.order)


def sharing_lines(
    db: HistoryDb, sketch: Collection[int], *, both_ways: bool = False
) -> list[IndexedCommit]:
    """Return the commits that added most of a sketch's lines; `both_ways`, and few others."""
    having = (parts for line in sketch for parts in db.parts(line, [TermField.LINES]).values())
    shared = Counter(part >> SLOT_BITS for parts in having for part in parts)
    found = db.commits(n for n, lines in shared.items() if 2 * lines > len(sketch)).values()
    return [c for c in found if not both_ways or 2 * shared[c.n] > len(array("I", c.sketch))]
