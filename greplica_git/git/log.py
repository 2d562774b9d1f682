"""Reading commits and their diffs from one `git log`, whatever the settings and attributes."""

import logging
import re
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from greplica_git.git import ahead, trees
from greplica_git.git.commits import lines
from greplica_git.git.diffs import MAX_PIECE_BYTES, FileDiff, MergedFile, file_diff, merged_file
from greplica_git.git.repo import PLAIN_DIFF, GitError, Repo, decode

log = logging.getLogger(__name__)

_LOG = ("log", "--stdin", "--no-walk=unsorted", "--no-notes")
# The message is indented and diff lines have a sign, so neither can pass for a boundary.
_FORMAT = "--format=commit %H %ct %at %P%n%w(0,1,1)%aN%n%ae%n%B"
_BOUNDARY = re.compile(rb"\n(?=commit |diff --git |diff --combined )")
_BOUNDARY_BYTES = 20
_PATCH = (
    *("-p", "-U0", "--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic"),
    *("-M", "-l1000", "-O/dev/null", "--full-index", "--src-prefix=a/", "--dst-prefix=b/"),
    *("--ignore-submodules", *PLAIN_DIFF),
    "--text",  # Otherwise .gitattributes, committed or not, would decide what we see.
)
# Git needs no blob to find these.
_NAMES = ("--format=%H", "--raw", "-z", "--no-abbrev", "-M100%", "--ignore-submodules")
_MERGES = ("--merges", "-c", "--combined-all-paths", "-U1", "--format=commit %H")


class Commit(NamedTuple):
    id: str
    time: int
    author_time: int  # A rebase or a cherry-pick keeps this one.
    parents: tuple[str, ...]
    author: str
    email: str
    message: str
    diffs: list[FileDiff]  # A merge has none.
    merged: list[MergedFile]  # Only a merge has these, and only from `read`.


def headers(repo: Repo, ids: Collection[str]) -> list[Commit]:
    """Commits without their diffs."""
    return list(parse([repo.run(*_LOG, _FORMAT, stdin=lines(ids))])) if ids else []


@contextmanager
def read(
    repo: Repo, ids: list[str], *, bare: Collection[str] = (), paths: Collection[str] = ()
) -> Iterator[Iterator[Commit]]:
    """The commits in the order given, those in `bare` without diffs. Git starts at once.

    With `paths`, the diffs are of those files alone.
    """
    ready = {commit.id: commit for commit in headers(repo, [id for id in ids if id in bare])}
    with (
        _patches(repo, ids, ready, paths) as commits,
        closing(_merged_files(repo, ids, paths)) as merges,
    ):
        yield _with_merges(_surviving_gaps(repo, ids, ready, paths, commits), merges)


def changed(repo: Repo, ids: Collection[str], paths: Collection[str] = ()) -> list[Commit]:
    """A few commits with their diffs, of these files or of all. Any that git lacks is left out."""
    only = paths if len(paths) <= trees.MAX_PATHSPECS else ()
    arguments = (*_LOG, "--ignore-missing", _FORMAT, *_PATCH, "--", *only)
    try:
        output = repo.run(*arguments, stdin=lines(ids)) if ids else b""
        return [commit for commit in parse([output]) if commit.id in ids]
    except GitError:  # A partial clone.
        return []


def between(repo: Repo, old: str, new: str) -> list[FileDiff]:
    """What changed from one commit to another."""
    output = repo.run("diff-tree", "-r", *_PATCH, old, new, "--")
    return [file_diff(piece) for piece in _pieces([output]) if piece]


def touching(repo: Repo, old: str, new: str, paths: Collection[str], most: int) -> list[Commit]:
    """The first commits after `old` that changed these files, oldest first, with their diffs."""
    only = ("--", *paths) if len(paths) <= trees.MAX_PATHSPECS else ("--",)
    ids = repo.run("rev-list", "--no-merges", "--reverse", f"{old}..{new}", *only).decode().split()
    if not (ids and paths):
        return []
    return list(parse([repo.run(*_LOG, _FORMAT, *_PATCH, *only, stdin=lines(ids[:most]))]))


def parse(blocks: Iterable[bytes]) -> Iterator[Commit]:
    """A commit is given only once all of it has arrived."""
    commit = None
    for piece in _pieces(blocks):
        if piece.startswith(b"commit "):
            if commit:
                yield commit
            commit = _commit(piece)
        elif commit:
            commit.diffs.append(file_diff(piece))
    if commit:
        yield commit


@contextmanager
def _patches(
    repo: Repo, ids: list[str], ready: dict[str, Commit], paths: Collection[str]
) -> Iterator[Iterator[Commit]]:
    wanted = [id for id in ids if id not in ready]
    if not wanted:  # With no revision, git would show HEAD.
        yield (ready[id] for id in ids)
        return
    with ahead.blocks(repo, *_LOG, _FORMAT, *_PATCH, *_only(paths), stdin=lines(wanted)) as blocks:
        streamed = parse(blocks)
        yield (ready.get(id) or next(streamed) for id in ids)


def _only(paths: Collection[str]) -> tuple[str, ...]:
    """Git is to limit the diffs, and leave the choice of commits to us."""
    return ("--sparse", "--full-history", "--", *paths) if paths else ()


def _with_merges(
    commits: Iterator[Commit], merges: Iterator[tuple[str, list[MergedFile]]]
) -> Iterator[Commit]:
    for commit in commits:
        if commit.parents[1:]:
            commit.merged.extend(next((files for id, files in merges if id == commit.id), ()))
        yield commit


def _merged_files(
    repo: Repo, ids: list[str], paths: Collection[str]
) -> Generator[tuple[str, list[MergedFile]], None, None]:
    """Each merge among these. They need other options, so a second git starts at the first."""
    id, files = "", list[MergedFile]()
    # A combined diff heeds .gitattributes despite --text, so git is shown a folder that has none.
    elsewhere = ("-C", str(repo.git_dir), "--git-dir=.", "--work-tree=.")
    arguments = (*elsewhere, *_LOG, *_PATCH, *_MERGES, *_only(paths))
    # A partial clone gets its warning from the first git.
    with suppress(GitError), ahead.blocks(repo, *arguments, stdin=lines(ids)) as blocks:
        for piece in _pieces(blocks):
            if piece.startswith(b"commit "):
                if id:
                    yield id, files
                id, files = piece.split()[1].decode(), []
            elif piece:
                files.append(merged_file(piece))
        yield id, files


def _surviving_gaps(
    repo: Repo,
    ids: list[str],
    ready: dict[str, Commit],
    paths: Collection[str],
    commits: Iterator[Commit],
) -> Iterator[Commit]:
    """Git stops at the first object that it lacks. Find them all, and go on around them."""
    done = 0
    try:
        for commit in commits:
            done += 1
            yield commit
    except GitError:
        lacking = _lacking(repo, [id for id in ids[done:] if id not in ready])
        if not lacking:
            raise
        log.warning(
            "this clone lacks the file contents of %d commit(s), so their diffs were not read; "
            "for all their claims, ingest in a complete clone",
            len(lacking),
        )
        with _patches(repo, ids[done:], ready | lacking, paths) as rest:
            yield from rest


def _lacking(repo: Repo, ids: list[str]) -> dict[str, Commit]:
    """The commits whose diffs need a missing object, with what can be told of their files."""
    commits = {commit.id: commit for commit in headers(repo, ids)}
    wanted = {*ids, *(parent for commit in commits.values() for parent in commit.parents)}
    listing = ("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print")
    objects = repo.run(*listing, "--stdin", stdin=lines(wanted)).decode().split()
    missing = {word[1:] for word in objects if word.startswith("?")}
    try:
        names = repo.run(*_LOG, *_NAMES, stdin=lines(ids))
    except GitError:
        return commits if missing else {}  # Trees are missing too.
    lacking = {}
    for id, change in trees.parse(names):
        commits[id].diffs.append(FileDiff(change.path, change.source, not change.after, "", b""))
        if not missing.isdisjoint((*change.before, change.after)):
            lacking[id] = commits[id]
    return lacking


def _pieces(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Each commit's header and each file's diff, cut one byte past the limit."""
    kept: list[bytes] = []
    size, tail = 0, b""
    for block in blocks:
        *ends, rest = _BOUNDARY.split(tail + block)
        for end in ends:
            yield b"".join([*kept, end])[: MAX_PIECE_BYTES + 1]
            kept, size = [], 0
        tail = rest[-_BOUNDARY_BYTES:]
        if size <= MAX_PIECE_BYTES:
            kept.append(rest[:-_BOUNDARY_BYTES])
            size += len(kept[-1])
    yield b"".join([*kept, tail.removesuffix(b"\n")])[: MAX_PIECE_BYTES + 1]


def _commit(piece: bytes) -> Commit:
    numbers, author, email, message = (decode(piece).replace("\n ", "\n") + "\n").split("\n", 3)
    _, id, committed, written, parents = numbers.split(" ", 4)
    message = message.strip("\n")
    # Git prints nothing for a date that it cannot read.
    time, author_time = (int(t) if t.isdigit() and len(t) < 12 else 0 for t in (committed, written))
    return Commit(id, time, author_time, tuple(parents.split()), author, email, message, [], [])
