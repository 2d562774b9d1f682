"""Keeping a side branch's reverts and rewrites from hiding claims on the default branch."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property

from greplica_git.code.tree import CommitTree
from greplica_git.git import commits, trees
from greplica_git.git.arrival import LandingChecker
from greplica_git.git.diffs import FileDiff
from greplica_git.ingest.anchoring import code_lines
from greplica_git.text.layout import strip_formatting


def tree_with_rules(
    tree: CommitTree, mined_with: str, rules: Callable[[CommitTree], str]
) -> CommitTree:
    """Return the tree whose rules for mining apply: this one, unless it is merely behind.

    New rules mean reading all of history again. A branch that left the default one before they
    changed there would cause that on every switch, so it goes by the default branch's.
    """
    repo = tree.repo
    if rules(tree) == mined_with or not (default := repo.default_branch()):
        return tree
    tip, fork = repo.commit(default), repo.merge_base(default, tree.head or "")
    if not (tip and fork) or rules(CommitTree(repo, None, fork)) != rules(tree):
        return tree
    trunk = CommitTree(repo, None, tip)
    return trunk if rules(trunk) == mined_with else tree


class SideBranch:
    """HEAD's divergence from the default branch. Falsy on that branch or at one of its commits."""

    def __init__(self, tree: CommitTree) -> None:
        self._repo, self._head = tree.repo, tree.head or ""
        self._blobs = tree.library.blobs
        self._net: dict[str, tuple[set[bytes], set[bytes]]] = {}  # A file's lines gained and lost.
        self.origin = tree.branch, self._head
        self.arrivals = LandingChecker(tree.repo, self._head, tree.branch, tree.library.cache)

    def __bool__(self) -> bool:
        return self._fork is not None

    def inherited(self, commit: str) -> bool:
        """Return whether HEAD is on a side branch that shares this commit with the default one."""
        return bool(self) and commit not in self._own

    def undid(self, path: str, diff: FileDiff) -> bool:
        """Return whether the branch removed a line that a diff added to a file, or the reverse."""
        if path not in self._changed:
            return False
        if path not in self._net:
            change = self._changed[path]
            before, after = (
                Counter(strip_formatting(self._blobs.read(blob or "") or b"").split(b"\n"))
                for blob in (change.before[0], change.after)
            )
            self._net[path] = set(after - before), set(before - after)
        (gained, lost), (added, removed) = self._net[path], code_lines.changed_lines(diff.hunks)
        return not (lost.isdisjoint(added) and gained.isdisjoint(removed))

    @cached_property
    def _changed(self) -> dict[str, trees.BlobChange]:
        if not self._fork:
            return {}
        changes = trees.changes_since(self._repo, self._fork, self._head, renames=True)
        return {change.path: change for change in changes}

    @cached_property
    def _fork(self) -> str | None:
        default = self._repo.default_branch()
        if not default or self.origin[0] == default.removeprefix("origin/"):
            return None
        fork = self._repo.merge_base(default, self._head)
        return None if fork == self._head else fork

    @cached_property
    def _own(self) -> set[str]:
        return set(commits.rev_list(self._repo, [self._head], without=[self._fork or self._head]))
