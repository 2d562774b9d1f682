"""Which decisions belong to a branch."""

from functools import cached_property
from pathlib import PurePosixPath

from greplica_git.git import branches
from greplica_git.git.repo import Repo
from greplica_git.schema.objects import StoredClaim


def branch_of(claim: StoredClaim) -> str | None:
    """Where a decision was made. None if HEAD was detached."""
    said = claim["decision"].get("branch") if "decision" in claim else None
    name = said or next((event.get("branch") for event in claim["history"]), None)
    return None if name == "HEAD" else name


class Scope:
    """The branch under review. `name` is None when every branch's decisions are covered."""

    def __init__(self, repo: Repo, asked: str | None) -> None:
        self._repo = repo
        self._default = repo.default_branch()
        current = repo.branch()
        self.on_default = not asked and current == (self._default or "").removeprefix("origin/")
        self.name = asked.removeprefix("refs/heads/") if asked else current
        if self.on_default:
            self.name = None
        self.checked_out = self.name in (None, current)

    @cached_property
    def tip(self) -> str | None:
        """None before the first commit, and for a branch that is gone."""
        return self._repo.head() if self.checked_out else branches.tip(self._repo, self.name or "")

    @cached_property
    def base(self) -> str | None:
        """The commit that the branch's changes are measured from."""
        if self.tip and self._default:
            return branches.fork_point(self._repo, self._default, self.tip) or self.tip
        return self.tip

    def covers(self, claim: StoredClaim) -> bool:
        made_on = branch_of(claim)
        if self.name is None or made_on in (None, self.name):
            return True
        if made_on in self._local:
            return False
        # A clone, as in CI, may hold the branch under another name, but its commits bring the file.
        return made_on in self._former_names or any(
            claim["history"][0]["memory_commit"] in name for name in self._shared_files
        )

    def elsewhere(self, claim: StoredClaim) -> bool:
        """Whether the default branch covers a decision whose work has not reached it yet."""
        return self.on_default and branch_of(claim) in self._unmerged

    @cached_property
    def _local(self) -> set[str]:
        return branches.local_branches(self._repo)

    @cached_property
    def _unmerged(self) -> set[str]:
        return branches.local_branches(self._repo, not_in="HEAD")

    @cached_property
    def _former_names(self) -> set[str]:
        return branches.former_names(self._repo, self.name or "")

    @cached_property
    def _shared_files(self) -> list[str]:
        if not (self.base and self.tip):
            return []
        options = ("-r", "-z", "--name-only", "--diff-filter=A")
        paths = self._repo.names("diff-tree", *options, self.base, self.tip, "--", ".greplica")
        return [PurePosixPath(path).name for path in paths]
