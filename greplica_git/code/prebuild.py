"""Updating the code graph and code search during an ingest, so the next reader need not."""

import gc
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from greplica_git.code.calls import code_graph, file_kinds
from greplica_git.code.search import search_update
from greplica_git.code.tree import CommitTree, Tree
from greplica_git.code.workspace import Workspace
from greplica_git.git.repo import Repo
from greplica_git.schema.errors import StoreBusy
from greplica_git.system import background
from greplica_git.system.workers import send, worker

_MIN_FILES_FOR_PROCESS = 10
_LOCK_WAIT_SECONDS = 5  # For another process that holds the graph.


@contextmanager
def extending(tree: CommitTree, known: Mapping[str, object]) -> Iterator[None]:
    """Update the graph by the end of the block, in parallel if many files differ from `known`."""
    new = [path for path in tree.files() if tree.blob(path) != known.get(path)]
    if sum(map(file_kinds.is_wanted, new)) < _MIN_FILES_FOR_PROCESS:
        yield
        extend(tree)
        return
    with worker(serve, background.job_environment("code graph")) as process:
        send(process, json.dumps([str(tree.repo.root), tree.head]).encode() + b"\n")
        yield
        process.communicate()
    if process.returncode:
        extend(tree)  # If the fault is ours, this raises it.


def extend(tree: Tree) -> None:
    """Update the code graph and code search to `tree`, unless another process is using them."""
    ws = Workspace(tree.repo, _LOCK_WAIT_SECONDS)
    with suppress(StoreBusy), code_graph.read(ws, tree):
        pass
    with suppress(StoreBusy), search_update.read(ws, tree):
        pass


def serve() -> None:
    """Run the worker: read a repository's root and a commit from stdin, and update to that."""
    gc.set_threshold(50_000, 200, 1000)
    root, commit = json.loads(sys.stdin.readline())
    repo = Repo.find(Path(root))
    extend(CommitTree(repo, Workspace(repo, _LOCK_WAIT_SECONDS).cache_file, commit))
