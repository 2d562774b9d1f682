"""Which files git has, and which blobs they changed from and to."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from greplica_git.git.repo import PLAIN_DIFF, GitError, Repo, decode, native

MAX_COMMITS = 5000
# Git matches each path of each commit against every pathspec, so many are slower than none.
MAX_PATHSPECS = 200
SUBMODULE, SYMLINK = "160000", "120000"
_RAW = ("--raw", "-z", "--no-abbrev", "--ignore-submodules", *PLAIN_DIFF)


class Change(NamedTuple):
    path: str
    before: tuple[str | None, ...]  # Its blob in each parent; None where it was absent.
    after: str | None  # None if it was deleted, or is not yet in git.
    source: str  # Its earlier path, which is `path` unless it was renamed.


def entries(repo: Repo, commit: str) -> Iterator[tuple[str, str, str]]:
    """The path, mode and object id of everything in a commit."""
    for line in repo.names("ls-tree", "-r", "-z", commit):
        details, _, path = line.partition("\t")
        mode, _, object_id = details.split()
        yield path, mode, object_id


def names(repo: Repo, commit: str, folder: str) -> list[str]:
    """The files that a commit has in a folder."""
    return repo.names("ls-tree", "-r", "-z", "--name-only", commit, "--", folder)


def is_sparse(repo: Repo) -> bool:
    """Whether this worktree may be a sparse checkout. It costs no call to git."""
    return (repo.git_dir / "info" / "sparse-checkout").exists()


def left_out(repo: Repo, *paths: str) -> dict[str, str]:
    """The files that a sparse checkout has only in git's index, each with its blob."""
    lines = repo.names("ls-files", "-z", "-t", "--stage", "--", *paths) if is_sparse(repo) else []
    entries = ((*line.partition("\t")[0].split(), line.partition("\t")[2]) for line in lines)
    return {
        path: blob
        for tag, mode, blob, _, path in entries
        if tag == "S"
        and mode not in (SUBMODULE, SYMLINK)
        and not (repo.root / native(path)).exists()
    }


def plainly_tracked(repo: Repo, among: Collection[str] = ()) -> set[str]:
    """Return the working files that everyone with the repository may read, of these or of all.

    That leaves out links, files whose edits git was told not to see, and those behind a filter.
    """
    only = among if len(among) <= MAX_PATHSPECS else ()
    listed = repo.names("ls-files", "-z", "-v", "--stage", "--", *only)
    entries = (line.partition("\t") for line in listed)
    return unfiltered(
        repo, [path for how, _, path in entries if how[:2] in ("H ", "M ") and how[2:8] != SYMLINK]
    )


def unfiltered(repo: Repo, paths: Iterable[str]) -> set[str]:
    """Return those that pass through no filter, which may be what encrypts a file."""
    asked = "\0".join([*paths, ""]).encode()
    told = decode(repo.run("check-attr", "-z", "--stdin", "filter", stdin=asked)).split("\0")
    pairs = zip(told[::3], told[2::3], strict=False)
    return {path for path, how in pairs if how in ("unspecified", "unset")}


def is_ignored(repo: Repo, path: str) -> bool:
    """Whether `git add` would pass over a new file of this name."""
    return bool(repo.ask("--no-literal-pathspecs", "check-ignore", "--", path))


def untracked(repo: Repo) -> list[str]:
    return repo.names("ls-files", "-z", "--others", "--exclude-standard")


def unstaged(repo: Repo) -> list[str]:
    """The files that are new or edited, as against git's index."""
    return repo.names("ls-files", "-z", "--modified", "--others", "--exclude-standard")


@contextmanager
def working(repo: Repo) -> Iterator[Callable[[], dict[str, str | None]]]:
    """Gives the working tree's files, with their blobs. None for one that git would have to read.

    Git starts on it at once.
    """
    with (
        repo.stream("ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard") as listed,
        repo.stream("diff-files", "-z", "--name-only", "--ignore-submodules") as edited,
    ):

        def finish() -> dict[str, str | None]:
            found: dict[str, str | None] = {}
            for line in decode(listed.read()).split("\0")[:-1]:
                details, _, path = line.partition("\t")
                if line[0] == "?":
                    found[line[2:]] = None
                elif details[2:8] not in (SUBMODULE, SYMLINK):
                    # Any other tag is for a file that git was told not to look at.
                    is_known = line[0] == "H" or (
                        line[0] in "Ss" and not (repo.root / native(path)).exists()
                    )
                    found[path] = details[9:-2] if is_known else None
            found |= dict.fromkeys(decode(edited.read()).split("\0")[:-1])
            # A name that is not UTF-8 cannot be written in an answer.
            return {path: blob for path, blob in found.items() if "\ufffd" not in path}

        yield finish


def since(repo: Repo, commit: str, until: str | None, *, renames: bool = False) -> list[Change]:
    """Changes from one commit to another, or with None to the tracked working files.

    A working file that was only touched is listed too. Raises `GitError` for a missing commit.
    """
    command, ends = ("diff-tree", (commit, until)) if until else ("diff-index", (commit,))
    if renames:
        try:
            return _only_changes(repo.run(command, "-r", *_RAW, "-M", "-l3000", *ends, "--"))
        except GitError:
            pass  # A partial clone may lack the blobs that git compares.
    return _only_changes(repo.run(command, "-r", *_RAW, "--no-renames", *ends, "--"))


def history(
    repo: Repo, head: str, after: str | None, paths: Collection[str]
) -> list[tuple[str, Change]]:
    """Changes to these paths, each with its commit, that `head` has and `after` has not.

    The newest comes first. A merge is listed where it differs from all its parents.
    """
    output = repo.run(
        *("log", *_RAW, "--no-renames", "-c", "--topo-order", "--no-notes", "--format=%H"),
        *(f"--max-count={MAX_COMMITS}", head, *([f"^{after}"] if after else []), "--"),
        *(paths if len(paths) <= MAX_PATHSPECS else ()),
    )
    return [(commit, change) for commit, change in parse(output) if change.path in paths]


def of_commits(repo: Repo, commits: list[str]) -> dict[str, list[Change]]:
    """The files that each commit changed, in the order given. A rename is a deletion and an add."""
    options = ("--stdin", "--no-walk=unsorted", "--no-renames", "--no-notes", "--format=%H")
    found: dict[str, list[Change]] = {}
    for commit, change in parse(
        repo.run("log", *_RAW, *options, stdin="\n".join(commits).encode())
    ):
        found.setdefault(commit, []).append(change)
    return found


def common_ancestor(repo: Repo, commits: Iterable[str]) -> str | None:
    """None if they have none, or this clone lacks one of them."""
    return repo.ask("merge-base", "--octopus", "--end-of-options", *commits)


def _only_changes(output: bytes) -> list[Change]:
    return [change for _, change in parse(output)]


def parse(output: bytes) -> Iterator[tuple[str, Change]]:
    """Read `--raw -z` records, each with the commit id that last came before it."""
    commit = ""
    fields = iter(decode(output).split("\0"))
    for field in fields:
        record = field.strip("\n")
        if not record.startswith(":"):
            commit = record or commit
            continue
        parents = record.count(":")
        *details, status = record.lstrip(":").split()
        *before, after = (blob if blob.strip("0") else None for blob in details[parents + 1 :])
        source = next(fields)
        path = next(fields) if parents == 1 and status.startswith("R") else source
        yield commit, Change(path, tuple(before), after, source)
