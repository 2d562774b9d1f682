"""Which commits a repository has, and which of them can still be reached."""

from collections.abc import Iterable

from greplica_git.git.repo import Repo


def listed(
    repo: Repo, tips: Iterable[str], *options: str, without: Iterable[str] = ()
) -> list[str]:
    """The commits that `tips` reach and `without` do not, newest first."""
    revisions = lines([*tips, *(f"^{commit}" for commit in without)])
    return repo.run("rev-list", "--stdin", *options, stdin=revisions).decode().split()


def existing(repo: Repo, commits: list[str]) -> list[str]:
    """Those that git has not pruned."""
    if not commits:
        return []
    answer = repo.run("rev-list", "--ignore-missing", "--no-walk", "--stdin", stdin=lines(commits))
    found = set(answer.decode().split())
    return [commit for commit in commits if commit in found]


def abandoned(repo: Repo, commits: Iterable[str]) -> list[str]:
    """The commits that these reach, and that no branch, tag, stash or worktree does."""
    return listed(repo, commits, "--not", "--all")


def shallow_boundary(repo: Repo) -> set[str]:
    """The commits whose parents a shallow clone left out."""
    file = repo.common_dir / "shallow"
    return set(file.read_text().split()) if file.is_file() else set()


def lines(words: Iterable[str]) -> bytes:
    """Revisions as `--stdin` takes them."""
    return "".join(f"{word}\n" for word in words).encode()
