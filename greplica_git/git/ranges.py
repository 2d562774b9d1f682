"""The two ends of the change that a user names by a range, a branch or a commit."""

from typing import NamedTuple

from greplica_git.git import branches
from greplica_git.git.repo import Repo, decode
from greplica_git.schema.errors import GreplicaError


class CommitRange(NamedTuple):
    base: str | None  # None when nothing came before.
    tip: str | None  # None for the working tree.


def resolve_range(repo: Repo, text: str | None) -> CommitRange:
    """Return the ends of `A..B`, `A...B`, a branch or a commit, or with None of the current work.

    A range counts from the merge base of its ends, with two dots or with three.
    """
    if not text:
        head = repo.head()
        return CommitRange(head and branches.find_branch_start(repo, head, repo.branch()), None)
    left, dots, right = text.partition("..." if "..." in text else "..")
    if dots:
        start, tip = _commit(repo, left or "HEAD"), _commit(repo, right or "HEAD")
        if not (base := repo.merge_base(start, tip)):
            raise GreplicaError(
                f"the ends of {text} have no commit in common; in a shallow clone, "
                "run `git fetch --unshallow`"
            )
        return CommitRange(base, tip)
    tip = _commit(repo, text)
    return CommitRange(_fork(repo, text, tip) or _parent(repo, tip), tip)


def _fork(repo: Repo, name: str, tip: str) -> str | None:
    """Return where the branch of this name left the default one, if it has commits of its own."""
    refs = (f"refs/heads/{name}", f"refs/remotes/{name}")
    is_branch = any(repo.ask("show-ref", "--verify", ref) for ref in refs)
    if not is_branch or name == (repo.default_branch() or "").removeprefix("origin/"):
        return None
    fork = branches.find_branch_start(repo, tip, name)
    return None if fork == tip else fork


def _commit(repo: Repo, revision: str) -> str:
    if not (commit := repo.commit(revision)):
        raise GreplicaError(f"there is no commit {revision}; give a commit, a branch, or A..B")
    return commit


def _parent(repo: Repo, commit: str) -> str | None:
    if parent := repo.commit(f"{commit}^"):
        return parent
    # A shallow clone hides its oldest commit's parents, which would make it add every file.
    if "\nparent " in decode(repo.run("cat-file", "commit", commit)).split("\n\n")[0]:
        raise GreplicaError(
            f"this shallow clone lacks the parent of {commit[:12]}; run `git fetch --unshallow`"
        )
    return None
