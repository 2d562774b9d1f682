"""Diffs between any two blobs, for many pairs in one call to git."""

from collections.abc import Generator
from tempfile import TemporaryDirectory

from greplica_git.git import read_ahead
from greplica_git.git.diffs import PATCH_OPTIONS, FileDiff, parse_file_diff, split_output
from greplica_git.git.repo import Repo


def compare(repo: Repo, pairs: list[tuple[str, str]]) -> Generator[FileDiff, None, None]:
    """Yield the diff from each first blob to its second. They must differ, and "" is no file.

    Git compares many blobs in one call only as the files of two trees. These are written outside
    the repository, with each pair under its number.
    """
    if not pairs:
        return
    entries = (
        "".join(f"100644 blob {blob}\t{n:09}\n" for n, blob in enumerate(side) if blob) + "\n"
        for side in zip(*pairs, strict=True)
    )
    with TemporaryDirectory() as folder:
        making = ("mktree", "--missing", "--batch")
        variables = {"GIT_OBJECT_DIRECTORY": folder}
        trees = repo.run(*making, stdin="".join(entries).encode(), variables=variables)
        comparing = ("diff-tree", *PATCH_OPTIONS, "--no-renames", *trees.decode().split())
        variables = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": folder}
        with read_ahead.stream_blocks(repo, *comparing, variables=variables) as blocks:
            yield from map(parse_file_diff, split_output(blocks))
