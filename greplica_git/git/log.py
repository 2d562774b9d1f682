"""Reading commits and their diffs from one `git log`, whatever the settings and attributes."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from greplica_git.git import ahead, trees
from greplica_git.git.commits import lines
from greplica_git.git.patches import unquote
from greplica_git.git.repo import PLAIN_DIFF, GitError, Repo, decode

log = logging.getLogger(__name__)

# A longer diff of one file is read as if the file were binary, and a longer message is cut.
MAX_PIECE_BYTES = 4 << 20

_LOG = ("log", "--stdin", "--no-walk=unsorted", "--no-notes")
# The message is indented and diff lines have a sign, so neither can pass for a boundary.
_FORMAT = "--format=commit %H %ct %at %P%n%w(0,1,1)%aN%n%ae%n%B"
_BOUNDARY = re.compile(rb"\n(?=commit |diff --git )")
_BOUNDARY_BYTES = 12
_PATCH = (
    *("-p", "-U0", "--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic"),
    *("-M", "-l1000", "-O/dev/null", "--full-index", "--src-prefix=a/", "--dst-prefix=b/"),
    *("--ignore-submodules", *PLAIN_DIFF),
    "--text",  # Otherwise .gitattributes, committed or not, would decide what we see.
)
# Git needs no blob to find these.
_NAMES = ("--format=%H", "--raw", "-z", "--no-abbrev", "-M100%", "--ignore-submodules")
_HEADER_FIELD = re.compile(rb"\n(rename from|rename to|deleted file|index) (.*)")
_HUNK = re.compile(rb"\n@@ -[\d,]+ \+(\d+)")


class FileDiff(NamedTuple):
    path: str
    source: str  # Its earlier path, which is `path` unless it was renamed.
    deleted: bool
    blob: str  # What it became. Empty if its content stayed the same.
    hunks: bytes  # Each line follows its newline. Empty for a binary, huge or missing diff.

    @property
    def counts(self) -> tuple[int, int]:
        """Lines added and lines removed."""
        return self.hunks.count(b"\n+"), self.hunks.count(b"\n-")

    def places(self) -> Iterator[tuple[int, int]]:
        """Where each hunk starts in the new file, and how many lines it added there."""
        _, *fields = _HUNK.split(self.hunks)
        for start, text in zip(fields[::2], fields[1::2], strict=True):
            yield int(start), text.count(b"\n+")


class Commit(NamedTuple):
    id: str
    time: int
    author_time: int  # A rebase or a cherry-pick keeps this one.
    parents: tuple[str, ...]
    author: str
    email: str
    message: str
    diffs: list[FileDiff]  # A merge has none.


def headers(repo: Repo, ids: Collection[str]) -> list[Commit]:
    """Commits without their diffs."""
    return list(parse([repo.run(*_LOG, _FORMAT, stdin=lines(ids))])) if ids else []


@contextmanager
def read(repo: Repo, ids: list[str], *, bare: Collection[str] = ()) -> Iterator[Iterator[Commit]]:
    """The commits in the order given, those in `bare` without diffs. Git starts at once."""
    ready = {commit.id: commit for commit in headers(repo, [id for id in ids if id in bare])}
    with _patches(repo, ids, ready) as commits:
        yield _surviving_gaps(repo, ids, ready, commits)


def between(repo: Repo, old: str, new: str) -> list[FileDiff]:
    """What changed from one commit to another."""
    output = repo.run("diff-tree", "-r", *_PATCH, old, new, "--")
    return [_file_diff(piece) for piece in _pieces([output]) if piece]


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
            commit.diffs.append(_file_diff(piece))
    if commit:
        yield commit


@contextmanager
def _patches(repo: Repo, ids: list[str], ready: dict[str, Commit]) -> Iterator[Iterator[Commit]]:
    wanted = [id for id in ids if id not in ready]
    if not wanted:  # With no revision, git would show HEAD.
        yield (ready[id] for id in ids)
        return
    with ahead.blocks(repo, *_LOG, _FORMAT, *_PATCH, stdin=lines(wanted)) as blocks:
        streamed = parse(blocks)
        yield (ready.get(id) or next(streamed) for id in ids)


def _surviving_gaps(
    repo: Repo, ids: list[str], ready: dict[str, Commit], commits: Iterator[Commit]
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
        with _patches(repo, ids[done:], ready | lacking) as rest:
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
    return Commit(id, time, author_time, tuple(parents.split()), author, email, message, [])


def _file_diff(piece: bytes) -> FileDiff:
    start = piece.find(b"\n@@ ")
    header, hunks = (piece, b"") if start < 0 else (piece[:start], piece[start:])
    if len(piece) > MAX_PIECE_BYTES or b"\0" in hunks:
        hunks = b""
    fields = dict(_HEADER_FIELD.findall(header))
    if b"rename to" in fields:
        path, source = unquote(fields[b"rename to"]), unquote(fields[b"rename from"])
    else:
        # The line is `diff --git a/PATH b/PATH`, and the path may hold spaces.
        both = header.partition(b"\n")[0].removeprefix(b"diff --git ")
        path = source = unquote(both[len(both) // 2 + 1 :])[2:]
    blob = fields.get(b"index", b"").partition(b"..")[2].partition(b" ")[0].decode()
    return FileDiff(path, source, b"deleted file" in fields, blob, hunks)
