"""The files that a merge left different from all its parents, with a diff from each parent.

Git's combined diff gives the same, but needs quadratic memory: 800 MB for one regenerated file of
10,000 lines. So git only lists the files, and is then asked for ordinary diffs between their blobs.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from greplica_git.git import read_ahead
from greplica_git.git.blob_diffs import compare
from greplica_git.git.commits import stdin_lines
from greplica_git.git.diffs import FileDiff, split_output, unquote
from greplica_git.git.repo import Repo
from greplica_git.git.trees import SUBMODULE

_LISTING = (
    *("log", "--stdin", "--no-walk=unsorted", "--no-notes", "--merges", "--format=commit %H"),
    *("-c", "--combined-all-paths", "--raw", "--no-abbrev", "-O/dev/null", "--ignore-submodules"),
)
_MERGES_PER_BATCH = 200  # Their diffs come from one call to git.


class MergedFile(NamedTuple):
    path: str
    blob: str
    diffs: list[FileDiff]  # From each parent in turn. `before` is empty where it lacked the file.


def read(
    repo: Repo, ids: list[str], options: Sequence[str]
) -> Generator[tuple[str, list[MergedFile]], None, None]:
    """Yield the id and files of each merge in `ids`, in order. `options` set renames and paths."""
    if not ids:  # With no revision, git would show HEAD.
        return
    with read_ahead.stream_blocks(repo, *_LISTING, *options, stdin=stdin_lines(ids)) as blocks:
        listed = (_parse_listing(piece) for piece in split_output(blocks) if piece)
        while batch := list(islice(listed, _MERGES_PER_BATCH)):
            diffs = (diff for _, files in batch for file in files for diff in file.diffs)
            pairs = [(diff.before, diff.blob) for diff in diffs if diff.before != diff.blob]
            with closing(compare(repo, pairs)) as compared:
                for id, files in batch:
                    yield id, [_with_hunks(file, compared) for file in files]


def _parse_listing(piece: bytes) -> tuple[str, list[MergedFile]]:
    """Parse a merge's id and its files, without hunks. Files that it deleted are left out."""
    header, *records = piece.split(b"\n:")
    files = []
    for record in records:
        details, *names = record.lstrip(b":").rstrip(b"\n").split(b"\t")
        fields, sides = details.decode().split(), len(names)
        if len(fields) != 2 * sides + 1:
            break  # The list was cut at the limit on a piece.
        *befores, blob = (
            id if id.strip("0") and mode != SUBMODULE else ""
            for mode, id in zip(fields[:sides], fields[sides:-1], strict=True)
        )
        *sources, path = map(unquote, names)
        diffs = [
            FileDiff(path, source, False, blob, b"", before)
            for source, before in zip(sources, befores, strict=True)
        ]
        files += [MergedFile(path, blob, diffs)] if blob else []
    return header.split()[1].decode(), files


def _with_hunks(file: MergedFile, compared: Iterator[FileDiff]) -> MergedFile:
    diffs = [
        diff if diff.before == diff.blob else diff._replace(hunks=next(compared).hunks)
        for diff in file.diffs
    ]
    return file._replace(diffs=diffs)
