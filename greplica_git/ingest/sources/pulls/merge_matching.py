"""Finding a pull request's commits in local history, after a merge, a squash or a rebase."""

import re

from greplica_git.git import log
from greplica_git.git.commits import rev_list
from greplica_git.git.repo import Repo
from greplica_git.history.messages import repeats
from greplica_git.ingest.sources.pulls.listing import ListedPull

_NUMBERED = re.compile(r"^Merge pull request #(\d{1,9}) |\(#(\d{1,9})\)$")


class PullMatcher:
    """The mined commits, indexed for matching pull requests to them."""

    def __init__(self, repo: Repo, ids: list[str]) -> None:
        commits = log.headers(repo, ids)
        self._repo = repo
        self._parents = {commit.id: commit.parents for commit in commits}
        self._subjects = {c.id: c.message.partition("\n")[0].strip() for c in commits}
        self._numbered = {
            int(match[1] or match[2]): commit
            for commit, subject in self._subjects.items()
            if (match := _NUMBERED.search(subject))
        }
        self.start = min(commit.time for commit in commits)

    def __contains__(self, commit: str) -> bool:
        return commit in self._parents

    def tip(self, request: ListedPull) -> str | None:
        """Return the commit that a merge left on the base branch, or its rewritten copy."""
        if request.merge_commit in self:
            return request.merge_commit
        commit = self._numbered.get(request.number)
        # The number alone could be another repository's, so the title must agree if it can.
        if commit and request.merge_commit:
            return commit if repeats(self._subjects[commit], request.title) else None
        return commit

    def brought_by(self, tip: str, number: int) -> list[str] | None:
        """Return a merge's or squash's commits, oldest first, or None for a possible rebase."""
        if len(self._parents[tip]) > 1:
            listed = rev_list(self._repo, [tip], "--no-merges", "--reverse", without=[f"{tip}^"])
            return [commit for commit in listed if commit in self]
        return [tip] if self._subjects[tip].endswith(f"(#{number})") else None

    def rebased_commits(self, tip: str, subjects: list[str]) -> list[str]:
        """Return the commits of a rebase, found by their subjects and order since ids change."""
        found, commit = [], tip
        for subject in reversed(subjects):
            # A subject that does not match is a commit that the rebase dropped.
            if len(self._parents.get(commit, ())) == 1 and self._subjects[commit] == subject:
                found.append(commit)
                commit = self._parents[commit][0]
        return found[::-1] or [tip]
