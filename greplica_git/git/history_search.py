"""Searches of history by path or by text."""

from collections.abc import Iterable, Iterator

from greplica_git.git.commits import Ids, stdin_lines
from greplica_git.git.repo import Repo, decode


def paths_ever_in(repo: Repo, folder: str) -> list[str]:
    """Return each path under a folder that any commit, on any branch, has changed."""
    options = ("--all", "--full-history", "--no-renames", "--name-only", "--format=", "-z")
    return repo.names("log", *options, "--", folder)


def deletions(repo: Repo, folder: str, tips: Ids, without: Ids) -> Iterator[tuple[str, str]]:
    """Yield each path under a folder that a commit deleted, with that commit's subject."""
    options = ("--stdin", "--full-history", "--no-renames", "--diff-filter=D", "--name-only")
    revisions = stdin_lines(tips, without)
    output = repo.run("log", *options, "--format=%x00%s", "--", folder, stdin=revisions)
    for entry in decode(output).split("\0")[1:]:
        subject, *paths = entry.split("\n")
        yield from ((path, subject) for path in paths if path)


def last_change_time(repo: Repo, revisions: str, paths: Iterable[str]) -> int | None:
    """Return the time of the latest of these commits that changed any of the paths."""
    time = repo.ask("log", "-1", "--format=%ct", "--end-of-options", revisions, "--", *paths)
    return int(time) if time else None


def was_ever_written(repo: Repo, text: str, excluded: Iterable[str]) -> bool:
    """Return whether a commit added or removed some text, outside the `excluded` globs."""
    options = ("-1", "--format=%H", "--no-textconv", f"-S{text}")
    globs = (f":!{glob}" for glob in excluded)
    return bool(repo.ask("--no-literal-pathspecs", "log", *options, "--", *globs))


def commits_writing(repo: Repo, pattern: str, paths: Iterable[str]) -> list[str]:
    """Return the commits, on any branch, whose diff of these paths has a regular expression."""
    options = ("--all", "--full-history", "--reverse", "--diff-filter=AM", "--format=%H")
    return (repo.ask("log", *options, f"-G{pattern}", "--", *paths) or "").split()


def is_staged(repo: Repo, pattern: str, paths: Iterable[str]) -> bool:
    """Return whether git's index has a regular expression in any of these paths."""
    return bool(repo.ask("grep", "--cached", "-l", "-E", "-e", pattern, "--", *paths))


def recent_changes(repo: Repo, commit: str, count: int) -> list[list[str]]:
    """Return the paths that each of the last `count` non-merge commits changed."""
    options = ("--no-merges", "--no-renames", "--name-only", "--format=tformat:/", "-z")
    commits: list[list[str]] = []
    for field in repo.names("log", f"-n{count}", *options, commit, "--"):
        if field == "/":  # The separator, which no path can equal.
            commits.append([])
        else:
            commits[-1].append(field.removeprefix("\n"))
    return commits
