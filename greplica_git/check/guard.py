"""The guard's input: the files that differ between a commit and another, or the working tree."""

from functools import cached_property

from greplica_git.check.undone import FixGuard
from greplica_git.code.tree import CommitTree, Tree
from greplica_git.code.workspace import Workspace
from greplica_git.git import trees
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.file_change import EditedFile
from greplica_git.schema.results import UndoneWork
from greplica_git.text.paths import role

_NEARBY_LINES = 15


class GuardedChangeSet:
    """The changes from the commit `base` to `tip`, or to the working tree if `tip` is None."""

    def __init__(self, ws: Workspace, base: str, tip: str | None) -> None:
        self._ws, self._base, self._tip = ws, base, tip

    @cached_property
    def changes(self) -> list[EditedFile]:
        """The source and test files that changed in more than whitespace."""
        ws, tip = self._ws, self._tip
        paths = [
            (c.path, c.source) for c in trees.changes_since(ws.repo, self._base, tip, renames=True)
        ]
        paths += [] if tip else [(path, path) for path in trees.untracked(ws.repo)]
        paths = [pair for pair in paths if {"source", "test"} & set(map(role, pair))]
        after = CommitTree(ws.repo, None, tip) if tip and paths else ws.tree
        found = (
            EditedFile(path, self._before.read(old) or b"", after.read(path) or b"", old)
            for path, old in paths
        )
        return [change for change in found if change.edits]

    def undone(self) -> list[UndoneWork]:
        """Return the fixes that these changes remove and the reverted work that they restore."""
        if not self.changes:
            return []
        origins = BlameReader(self._ws)
        source = [change for change in self.changes if role(change.old_path) == "source"]
        known = origins.exact_blame(
            self._before, {c.old_path: at for c in source if (at := c.removed_code())}
        )
        owners = {c.path: known[c.old_path] for c in self.changes if c.old_path in known}
        return FixGuard(self._ws, origins, self._base, self._before.read).undone(
            self.changes, owners
        )

    def far_commits(self) -> set[str]:
        """Return the commits that have lines in the changed files, but none near an edit."""
        origins, near, present = BlameReader(self._ws), set[str | None](), set[str | None]()
        edited = [change for change in self.changes if change.before]
        origins.prefetch((self._ws.repo.blob_id(c.before), c.old_path) for c in edited)
        for change in edited:
            owners = origins.quick_blame(change.old_path, change.before)
            present.update(owners)
            for old, _ in change.edits:
                near.update(owners[max(0, old.start - _NEARBY_LINES) : old.stop + _NEARBY_LINES])
        return set(filter(None, present - near))

    @cached_property
    def _before(self) -> Tree:
        return CommitTree(self._ws.repo, None, self._base)
