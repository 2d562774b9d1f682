"""Whether a baseline belongs to this checkout's line of history, or to another branch's."""

from functools import cache, cached_property, partial
from typing import NamedTuple

from greplica_git.audit.compare import Comparer
from greplica_git.code.tree import Tree
from greplica_git.git import trees
from greplica_git.git.blobs import is_object_id
from greplica_git.git.repo import Repo
from greplica_git.schema.objects import Baseline

MAX_VERSIONS = 30


class _Tip(NamedTuple):
    commit: str
    checked_out: bool


class Lineage:
    def __init__(self, tree: Tree, comparer: Comparer) -> None:
        self._tree = tree
        self._comparer = comparer
        repo = tree.repo
        self._ask = cache(repo.ask)
        self._history = cache(partial(trees.history, repo))

    def is_elsewhere(self, baseline: Baseline) -> bool:
        """Whether it was taken on a branch that still exists and is not merged into this one."""
        return self._is_foreign(baseline) and self._lives(baseline) and not self._arrived(baseline)

    def is_abandoned(self, baseline: Baseline) -> bool:
        """Whether it was taken on another branch, and its code never came here."""
        return self._is_foreign(baseline) and not self._arrived(baseline)

    def _is_foreign(self, baseline: Baseline) -> bool:
        branch, commit = baseline.get("branch"), baseline.get("commit", "")
        if not is_object_id(commit) or not self._tree.head:
            return False
        if branch is None:
            return self._fork(commit) != commit
        # A shallow clone lacks most of the default branch's commits, and descends from them.
        return branch != self._tree.branch and (branch != self._default or bool(self._fork(commit)))

    def _lives(self, baseline: Baseline) -> bool:
        branch, commit = baseline.get("branch", ""), baseline["commit"]
        tips = self._tips.get(branch, [])
        if not tips:
            # Taken on a detached HEAD, or the branch has another name by now.
            holders = self._ask("for-each-ref", "--count=1", f"--contains={commit}", *_BRANCHES)
            return bool(holders) and self._fork(commit) != commit
        if any(self._fork(tip.commit) != tip.commit for tip in tips):
            return True
        # A branch with no commit of its own yet looks merged, while its work is uncommitted.
        # Uncommitted work on the default branch moves along to the branch that is made from it.
        return any(
            tip.commit == commit and (tip.checked_out or branch != self._default) for tip in tips
        )

    def _arrived(self, baseline: Baseline) -> bool:
        """Whether this checkout's history has had the code: by a merge, a squash or a pick."""
        file, commit = baseline["file"], baseline["commit"]
        if not (fork := self._fork(commit)):
            return False
        if "blob" not in baseline:
            return fork == commit
        at_fork = self._ask("rev-parse", "-q", "--verify", f"{fork}:{file}")
        if self._matches(baseline, at_fork):
            return fork == commit  # Otherwise the code is older than both, and says nothing.
        later = self._history(self._tree.head, fork, (file,))[::-1]
        return any(change.after == baseline["blob"] for _, change in later) or any(
            self._matches(baseline, change.after) for _, change in later[:MAX_VERSIONS]
        )

    def _matches(self, baseline: Baseline, blob: str | None) -> bool:
        comparer = self._comparer
        return bool(blob) and comparer.matches(baseline, comparer.stored(baseline["file"], blob))

    def _fork(self, commit: str) -> str | None:
        """The last commit shared with this checkout: `commit` itself, once it is merged."""
        return self._ask("merge-base", commit, self._tree.head)

    @cached_property
    def _default(self) -> str:
        return (self._tree.repo.default_branch() or "").removeprefix("origin/")

    @cached_property
    def _tips(self) -> dict[str, list[_Tip]]:
        return _tips(self._tree.repo)


_BRANCHES = ("refs/heads", "refs/remotes")


def _tips(repo: Repo) -> dict[str, list[_Tip]]:
    """Each branch's last commits, here and on the remotes, under its own name."""
    listed = repo.ask(
        "for-each-ref", "--format=%(objectname) %(refname) %(worktreepath)", *_BRANCHES
    )
    tips: dict[str, list[_Tip]] = {}
    for line in (listed or "").splitlines():
        commit, ref, *worktree = line.split(maxsplit=2)
        name = ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]
        tips.setdefault(name, []).append(_Tip(commit, bool(worktree)))
    return tips
