"""Detection of whether a branch's work has landed, by merge, squash, rebase or cherry-pick."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple, Protocol

from greplica_git.git import commits, log
from greplica_git.git.blobs import is_object_id
from greplica_git.git.diffs import FileDiff
from greplica_git.git.repo import GitError, Repo
from greplica_git.text.layout import strip_formatting
from greplica_git.text.paths import is_shared_memory

_BRANCH_REFS = ("refs/heads", "refs/remotes")
_MIN_SHARE_LANDED = 0.8  # Of a branch's changed lines. Resolving a conflict may alter the rest.
_MAX_COMMITS_SEARCHED = 500  # The first to touch a branch's files since the merge base.
_MAX_SINGLE_LOOKUPS = 8  # Past this, listing every ancestor is quicker.
_REFLOG_COMMIT_VERBS = ("commit", "cherry-pick", "revert")  # How a reflog entry starts.


class LandingCache(Protocol):
    """A string cache for the results of `LandingChecker.has_landed`."""

    def get(self, key: str) -> str | None: ...
    def put(self, key: str, value: str) -> None: ...


class BranchTip(NamedTuple):
    commit: str
    checked_out: bool  # In any worktree.


class LandingChecker:
    """A checker of which branches' work has landed in the commit `head`, on `branch`."""

    def __init__(self, repo: Repo, head: str, branch: str | None, memo: LandingCache) -> None:
        self._repo, self._head, self._branch, self._memo = repo, head, branch, memo
        self._merge_base = cache(repo.merge_base)
        self._ask = cache(repo.ask)
        self._asked: set[str] = set()

    def has_work(self, branch: str | None, commit: str) -> bool:
        """Return whether `head` has the work in progress on `branch` when it was at `commit`."""
        if not is_object_id(commit) or (branch and branch == self._branch):
            return True
        tips = self.tips.get(branch or "", [])
        if branch == self.default:
            # A commit that the default branch has since rewritten stands for that branch.
            reached = (self._merge_base(commit, tip.commit) == commit for tip in tips)
            return self.contains(commit) or not any(reached)
        ahead = [tip.commit for tip in tips if not self.contains(tip.commit)]
        if not self.contains(commit):
            if self.has_landed(commit) or not self.merge_base(commit):
                return True
            return len(ahead) < len(tips) or any(map(self.has_landed, ahead))
        if not branch or not tips or self._was_made_on(branch, commit):
            return True
        # The branch had no commit of its own yet, so its work was still to come.
        if not ahead:
            return not any(tip.commit == commit and tip.checked_out for tip in tips)
        following = (commits.rev_list(self._repo, [tip], without=[commit])[-1] for tip in ahead)
        return any(map(self.has_landed, [*following, *ahead]))

    def contains(self, commit: str) -> bool:
        self._asked.add(commit)
        if len(self._asked) > _MAX_SINGLE_LOOKUPS:
            return commit in self._ancestors
        return self.merge_base(commit) == commit

    def has_landed(self, commit: str) -> bool:
        """Return whether `head` has a commit, or the same changes through other commits."""
        known = self._memo.get(f"landed {commit}")
        if self.contains(commit) or (known and self.contains(known)):
            return True
        if self._memo.get(key := f"not landed {commit} {self._head}"):
            return False
        landing = self._find_landing(commit)
        self._memo.put(f"landed {commit}" if landing else key, landing or "yes")
        return bool(landing)

    def merge_base(self, commit: str) -> str | None:
        """Return the merge base of `commit` and `head`, or None if the clone lacks `commit`."""
        return self._merge_base(commit, self._head)

    def is_on_a_branch(self, commit: str) -> bool:
        return bool(self._ask("for-each-ref", "--count=1", f"--contains={commit}", *_BRANCH_REFS))

    def object_at(self, commit: str, path: str) -> str | None:
        """Return the id of a commit's file or folder, or None if it has none at that path."""
        return self._ask("rev-parse", "-q", "--verify", f"{commit}:{path}")

    def add_deleted_tips(self, deleted: Mapping[str, str]) -> None:
        """Add the last known tips of branches that may since have been deleted."""
        for branch, commit in deleted.items():
            if branch not in self.tips and self.merge_base(commit):
                self.tips[branch] = [BranchTip(commit, False)]

    @cached_property
    def default(self) -> str:
        return (self._repo.default_branch() or "").removeprefix("origin/")

    @cached_property
    def tips(self) -> dict[str, list[BranchTip]]:
        """The local and remote tips of each branch, by its name without the remote."""
        fields = "--format=%(objectname) %(refname) %(worktreepath)"
        tips: dict[str, list[BranchTip]] = {}
        for line in (self._repo.ask("for-each-ref", fields, *_BRANCH_REFS) or "").splitlines():
            commit, ref, *worktree = line.split(maxsplit=2)
            name = ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]
            tips.setdefault(name, []).append(BranchTip(commit, bool(worktree)))
        return tips

    @cached_property
    def _ancestors(self) -> set[str]:
        return set(commits.rev_list(self._repo, [self._head]))

    def _was_made_on(self, branch: str, commit: str) -> bool:
        moves = self._ask("log", "--walk-reflogs", "--format=%H %gs", f"refs/heads/{branch}", "--")
        return any(f"{commit} {how}" in (moves or "") for how in _REFLOG_COMMIT_VERBS)

    def _find_landing(self, commit: str) -> str | None:
        """Find the ancestor of `head` by which most of the changes up to `commit` were made."""
        if not (fork := self.merge_base(commit)):
            return None
        try:
            wanted = set(_changed_lines(log.between(self._repo, fork, commit)))
            enough, paths = (1 - _MIN_SHARE_LANDED) * len(wanted), {path for path, _ in wanted}
            for later in log.touching(self._repo, fork, self._head, paths, _MAX_COMMITS_SEARCHED):
                wanted.difference_update(_changed_lines(later.diffs))
                if len(wanted) <= enough:
                    return later.id
        except GitError:
            pass  # A partial clone lacks the contents.
        return None


def _changed_lines(diffs: Iterable[FileDiff]) -> Iterator[tuple[str, bytes]]:
    """Yield each added or removed line as (path, signed line). A binary file gives its blob id."""
    for diff in diffs:
        if not is_shared_memory(diff.path):
            lines = strip_formatting(diff.hunks).split(b"\n")
            changed = [line for line in lines if line[1:] and line[:1] in b"+-"]
            yield from ((diff.path, line) for line in changed or [diff.blob.encode()])
