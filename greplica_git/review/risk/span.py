"""Which change a range names."""

from typing import NamedTuple

from greplica_git.errors import GreplicaError
from greplica_git.git import branches
from greplica_git.git.repo import Repo, decode
from greplica_git.review.scope import Scope


class Span(NamedTuple):
    base: str | None  # None when nothing came before.
    tip: str | None  # None for the working tree.


def resolve(repo: Repo, text: str | None) -> Span:
    """A range counts from where its two ends part, with two dots or with three."""
    if not text:
        return Span(Scope(repo, None).base, None)
    left, dots, right = text.partition("..." if "..." in text else "..")
    if dots:
        start, tip = _commit(repo, left or "HEAD"), _commit(repo, right or "HEAD")
        if not (base := repo.ask("merge-base", start, tip)):
            raise GreplicaError(
                f"the ends of {text} have no commit in common; in a shallow clone, "
                "run `git fetch --unshallow`"
            )
        return Span(base, tip)
    tip = _commit(repo, text)
    return Span(_fork(repo, text, tip) or _parent(repo, tip), tip)


def _fork(repo: Repo, name: str, tip: str) -> str | None:
    """Where the branch of this name left the default one, if it has commits of its own."""
    refs = (f"refs/heads/{name}", f"refs/remotes/{name}")
    is_branch = any(repo.ask("show-ref", "--verify", ref) for ref in refs)
    default = repo.default_branch() if is_branch else None
    if not default or name == default.removeprefix("origin/"):
        return None
    fork = branches.fork_point(repo, default, tip)
    return None if fork == tip else fork


def _commit(repo: Repo, revision: str) -> str:
    if "\0" in revision or not (commit := repo.commit(revision)):
        raise GreplicaError(f"there is no commit {revision}; give a commit, a branch, or A..B")
    return commit


def _parent(repo: Repo, commit: str) -> str | None:
    parent = repo.commit(f"{commit}^")
    # A shallow clone hides its oldest commit's parents, which would make it add every file.
    if (
        not parent
        and "\nparent " in decode(repo.run("cat-file", "commit", commit)).split("\n\n")[0]
    ):
        raise GreplicaError(
            f"this shallow clone lacks the parent of {commit[:12]}; run `git fetch --unshallow`"
        )
    return parent


def commits(repo: Repo, tips: list[str | None], base: str | None, most: int) -> list[str]:
    """What the tips have and `base` has not, newest first, without merges."""
    if not any(tips):
        return []
    revisions = [*filter(None, tips), *([f"^{base}"] if base else [])]
    return decode(repo.run("rev-list", "--no-merges", f"-n{most}", *revisions, "--")).split()
