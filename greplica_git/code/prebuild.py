"""Updating the code graph and code search during an ingest, so the next reader need not.

With much code a second process does it. With many files it first parses them, sharing those that
the miner needs too, and the rest waits until history has been read, when the miner leaves a core
idle.
"""

import gc
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.code.calls import code_graph, file_kinds
from greplica_git.code.file_version import MAX_HELD_BYTES
from greplica_git.code.search import search_update
from greplica_git.code.syntax.grammars import language_for, query_job
from greplica_git.code.tree import CommitTree, Tree
from greplica_git.code.tree_listing import TreeListing
from greplica_git.code.workspace import Workspace
from greplica_git.git.repo import Repo
from greplica_git.schema.errors import StoreBusy
from greplica_git.system import background
from greplica_git.system.ahead import run_ahead
from greplica_git.system.workers import send, worker
from greplica_git.text.paths import is_generated, is_source

if TYPE_CHECKING:
    from greplica_git.code.calls.link_cache import LinkCache

# Given the miner's tree and changed files, it gives a block in which to read history. That has an
# iterator of the files, which the miner goes through first.
SharedParsing = Callable[[Tree, list[str]], AbstractContextManager[Iterable[str]]]

# Of changed source. With less, the miner would be done and waiting while a process starts.
_MIN_BYTES_FOR_PROCESS = 30_000
# A later ingest comes back to its files' syntax trees, which shared parsing does not keep.
_MIN_FILES_TO_SHARE, _MIN_CHANGED_FILES_TO_SHARE = 10, 100
_LOCK_WAIT_SECONDS = 5  # For another process that holds the graph.


@contextmanager
def extending(tree: CommitTree, known: Mapping[str, str]) -> Iterator[SharedParsing]:
    """Update the graph by the end of the block, in parallel if much code differs from `known`."""
    code = [p for p, blob in tree.changes_from(known).items() if blob and file_kinds.is_wanted(p)]
    is_shared = len(code) >= (_MIN_CHANGED_FILES_TO_SHARE if known else _MIN_FILES_TO_SHARE)
    source = (len(tree.read(path) or b"") for path in code if is_source(path))
    if not is_shared and sum(source) < _MIN_BYTES_FOR_PROCESS:
        _compile_ahead(tree, code)
        yield _unshared
        extend(tree)
        return

    def start(paths: list[str]) -> None:
        send(
            process, json.dumps([str(tree.repo.root), tree.head, paths, is_shared]).encode() + b"\n"
        )

    @contextmanager
    def share(own: Tree, paths: list[str]) -> Iterator[Iterable[str]]:
        start(paths)
        # Each stage of mining reads these again, and source code most often.
        wanted = sorted(filterfalse(is_generated, paths), key=is_source, reverse=True)
        own.library.preload([*filter(None, map(own.blob, wanted))])
        own.library.max_held_bytes = 0  # The miner does not come back to a file's syntax tree.
        yield _parsed(_link_cache(own), paths)
        send(process, b"\n")
        if known:  # Its earlier claims are judged next, each by several versions of a file.
            own.library.max_held_bytes = MAX_HELD_BYTES

    with worker(serve, background.job_environment("code graph")) as process:
        if is_shared:
            yield share
        else:
            start(code)
            _compile_ahead(tree, code)
            yield _unshared
            _extend_words(tree, None)  # Unless the worker has come to them first.
        process.communicate()
    if process.returncode:
        extend(tree)  # If the fault is ours, this raises it.


def extend(tree: Tree) -> None:
    """Update the code graph and code search to `tree`, unless another process is using them."""
    ws = Workspace(tree.repo, _LOCK_WAIT_SECONDS)
    # Which files of a working tree have to be read differs between the two.
    listing = TreeListing(ws, tree, file_kinds.is_wanted) if tree.committed else None
    with suppress(StoreBusy), code_graph.read(ws, tree, present=listing):
        pass
    _extend_words(tree, listing)


def _extend_words(tree: Tree, listing: TreeListing | None) -> None:
    ws = Workspace(tree.repo, _LOCK_WAIT_SECONDS)
    with suppress(StoreBusy), search_update.read(ws, tree, listing):
        pass


def _unshared(tree: Tree, paths: list[str]) -> AbstractContextManager[Iterable[str]]:
    return nullcontext(paths)


def _compile_ahead(tree: Tree, paths: list[str]) -> None:
    """Begin to compile the queries that find these files' symbols, on another thread."""
    languages = (language_for(p, tree.read(p) or b"") for p in paths if file_kinds.family_of(p))
    run_ahead([query_job(each) for each in languages if each and each.queries])


def serve() -> None:
    """Run the worker: read a root, a commit and the changed files from stdin, and update."""
    gc.set_threshold(200_000, 200, 1000)
    root, commit, paths, is_shared = json.loads(sys.stdin.readline())
    repo = Repo.find(Path(root))
    tree = CommitTree(repo, Workspace(repo, _LOCK_WAIT_SECONDS).cache_file, commit)
    if is_shared:
        tree.library.max_held_bytes = 0  # Each file is read once.
        links = _link_cache(tree)
        for path in [*_parsed(links, reversed(paths))]:
            if not (is_source(path) or is_generated(path)):
                _read_links(links, path)
        sys.stdin.readline()
    else:
        _compile_ahead(tree, paths)
    extend(tree)


def _link_cache(tree: Tree) -> "LinkCache":
    from greplica_git.code.calls.link_cache import LinkCache

    return LinkCache(Workspace(tree.repo, _LOCK_WAIT_SECONDS), tree)


def _parsed(links: "LinkCache", paths: Iterable[str]) -> Iterator[str]:
    """Yield each path, once the caches have all that any reader needs of a source file.

    The two processes do this from either end of one list. Each passes over what the other has done.
    """
    for path in paths:
        if is_source(path) and (version := links.tree.version(path)) and not version.is_outlined:
            _ = version.symbols, version.comments
            _read_links(links, path)
        yield path


def _read_links(links: "LinkCache", path: str) -> None:
    if file_kinds.family_of(path) and (blob := links.tree.blob(path)):
        links.of(path, blob)
        gc.collect(1)  # Its reader has cycles, which hold the syntax tree.
