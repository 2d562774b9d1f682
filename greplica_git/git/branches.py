"""What git knows of branches: their names, past and present, and where they part."""

import re

from greplica_git.git.repo import Repo

_RENAMED = re.compile(r"^Branch: renamed refs/heads/(\S+) to ", re.MULTILINE)


def local_branches(repo: Repo, *, not_in: str | None = None) -> set[str]:
    """Every local branch, or those with commits that the revision `not_in` lacks."""
    only = [f"--no-merged={not_in}"] if not_in else []
    listed = repo.ask("for-each-ref", "--format=%(refname:lstrip=2)", *only, "refs/heads")
    return set((listed or "").split())


def former_names(repo: Repo, branch: str) -> set[str]:
    log = repo.ask("log", "--walk-reflogs", "--format=%gs", f"refs/heads/{branch}", "--")
    return set(_RENAMED.findall(log or ""))


def tip(repo: Repo, branch: str) -> str | None:
    """A branch's last commit. A fresh clone has most branches only under `origin/`."""
    return repo.commit(f"refs/heads/{branch}") or repo.commit(f"refs/remotes/origin/{branch}")


def fork_point(repo: Repo, default: str, commit: str) -> str | None:
    """Where `commit` left the default branch. None if a shallow clone cannot tell."""
    # The local copy can be ahead of the remote's. Given both, git takes the nearer.
    bases = [default]
    if (local := tip(repo, default.removeprefix("origin/"))) and local != commit:
        bases.append(local)
    return repo.ask("merge-base", "--end-of-options", commit, *bases)


def recent_changes(repo: Repo, commit: str, count: int) -> list[list[str]]:
    """The paths that each of the last `count` commits changed."""
    options = ("--no-merges", "--no-renames", "--name-only", "--format=tformat:/", "-z")
    commits: list[list[str]] = []
    for field in repo.names("log", f"-n{count}", *options, commit, "--"):
        if field == "/":  # No path is.
            commits.append([])
        else:
            commits[-1].append(field.removeprefix("\n"))
    return commits
