"""An ingest on a side branch, whose reverts and rewrites must hide nothing on the default one."""

from functools import cached_property

from greplica_git.code.tree import CommitTree
from greplica_git.git import commits, trees
from greplica_git.git.arrival import Arrivals


class Side:
    """It is false on the default branch, and at a commit which that branch has."""

    def __init__(self, tree: CommitTree) -> None:
        self._repo, self._head = tree.repo, tree.head or ""
        self.origin = tree.branch, self._head
        self.arrivals = Arrivals(tree.repo, self._head, tree.branch, tree.library.cache)

    def __bool__(self) -> bool:
        return self._fork is not None

    def inherited(self, commit: str) -> bool:
        """Whether a commit of this branch is the default branch's too."""
        return bool(self) and commit not in self._own

    @cached_property
    def changed(self) -> set[str]:
        """The files that the branch changed."""
        found = trees.since(self._repo, self._fork, self._head) if self._fork else []
        return {change.path for change in found}

    @cached_property
    def _fork(self) -> str | None:
        default = self._repo.default_branch()
        if not default or self.origin[0] == default.removeprefix("origin/"):
            return None
        fork = self._repo.ask("merge-base", default, self._head)
        return None if fork == self._head else fork

    @cached_property
    def _own(self) -> set[str]:
        return set(commits.listed(self._repo, [self._head], without=[self._fork or self._head]))
