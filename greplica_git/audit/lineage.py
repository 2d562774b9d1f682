"""Whether a baseline belongs to this checkout's history or to another branch's."""

from functools import cache, partial

from greplica_git.audit.compare import BaselineComparer
from greplica_git.code.tree import Tree
from greplica_git.git import trees
from greplica_git.git.arrival import LandingChecker
from greplica_git.git.blobs import is_object_id
from greplica_git.schema.objects import Baseline

MAX_VERSIONS_COMPARED = 30


class BaselineLineage:
    """Tells from git's history whether a baseline's code belongs to another branch."""

    def __init__(self, tree: Tree, comparer: BaselineComparer) -> None:
        self._tree = tree
        self._comparer = comparer
        self._here = LandingChecker(tree.repo, tree.head or "", tree.branch, tree.library.cache)
        self._history = cache(partial(trees.history, tree.repo))

    def is_elsewhere(self, baseline: Baseline) -> bool:
        """Return whether the baseline's code is on a live branch that has not been merged here."""
        was_taken_there = self.is_foreign(baseline) and self._is_branch_live(baseline)
        on_a_branch = was_taken_there or self._was_committed_elsewhere(baseline)
        return on_a_branch and not self._has_arrived(baseline)

    def is_abandoned(self, baseline: Baseline) -> bool:
        """Return whether the baseline was taken on another branch and its code never came here."""
        return self.is_foreign(baseline) and not self._has_arrived(baseline)

    def is_foreign(self, baseline: Baseline) -> bool:
        """Return whether the baseline was taken on another branch, even a merged or deleted one."""
        branch, commit, here = baseline.get("branch"), baseline.get("commit", ""), self._here
        if baseline.get("committed") or not is_object_id(commit) or not self._tree.head:
            return False
        if branch is None:
            return not here.contains(commit)
        # A shallow clone lacks most of the default branch's commits, and descends from them.
        is_other = branch != self._tree.branch
        return is_other and (branch != here.default or bool(here.merge_base(commit)))

    def _is_branch_live(self, baseline: Baseline) -> bool:
        """Return whether the baseline's branch still exists and has unmerged work."""
        branch, commit, here = baseline.get("branch", ""), baseline["commit"], self._here
        tips = here.tips.get(branch, [])
        if not tips:
            # Taken on a detached HEAD, or the branch has another name by now.
            return here.is_on_a_branch(commit) and not here.has_landed(commit)
        taken = here.contains if branch == here.default else here.has_landed
        if not all(taken(tip.commit) for tip in tips):
            return True
        # A branch with no commit of its own yet looks merged, while its work is uncommitted.
        # Uncommitted work on the default branch moves along to the branch that is made from it.
        return here.contains(commit) and any(
            tip.commit == commit and (tip.checked_out or branch != here.default) for tip in tips
        )

    def _was_committed_elsewhere(self, baseline: Baseline) -> bool:
        """Return whether the baseline is of uncommitted work later committed on another branch."""
        file, commit, tree = baseline["file"], baseline.get("commit", ""), self._tree
        is_written = "fingerprint" in baseline and not baseline.get("committed")
        if not (is_written and is_object_id(commit) and tree.head):
            return False
        then = tree.library.blobs.committed(file, commit)
        if then is not None and tree.repo.blob_id(then) == baseline["blob"]:
            return False
        apart = self._history("--branches", tree.head, (file,))[:MAX_VERSIONS_COMPARED]
        return any(self._matches(baseline, change.after) for _, change in apart)

    def _has_arrived(self, baseline: Baseline) -> bool:
        """Return whether the baseline's code came here by a merge, a squash or a cherry-pick."""
        file, commit, here = baseline["file"], baseline["commit"], self._here
        if not (fork := here.merge_base(commit)):
            return False
        at_fork = here.object_at(fork, file)
        if "blob" not in baseline or self._matches(baseline, at_fork):
            # The code is older than both and says nothing, so the rest of the branch must.
            squashed = baseline.get("branch") != here.default and here.has_landed(commit)
            return fork == commit or squashed
        later = self._history(self._tree.head, fork, (file,))[::-1]
        return any(change.after == baseline["blob"] for _, change in later) or any(
            self._matches(baseline, change.after) for _, change in later[:MAX_VERSIONS_COMPARED]
        )

    def _matches(self, baseline: Baseline, blob: str | None) -> bool:
        comparer = self._comparer
        return bool(blob) and comparer.matches(baseline, comparer.stored(baseline["file"], blob))
