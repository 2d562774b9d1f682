"""Deriving the structure in a second process, which loads mlxtend while history is being read.

The process is a fresh interpreter, never a fork, so it is safe beside threads and does not run
the caller's script again.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from greplica_git.ingest.structure import RepoStructure, derive
from greplica_git.schema.objects import CommitRecord, source_id
from greplica_git.system.background import serve_command
from greplica_git.system.programs import NO_WINDOW

Derive = Callable[[list[str], list[CommitRecord]], RepoStructure]
_derive: Derive = partial(derive, source_id=source_id)

# With fewer commits there is seldom a flow to find, and no wait to hide the import in.
_MIN_COMMITS_FOR_SUBPROCESS = 200


@contextmanager
def structure_deriver(commits: int) -> Iterator[Derive]:
    """Yield a single-use function that derives the structure, in a subprocess for many commits."""
    if commits < _MIN_COMMITS_FOR_SUBPROCESS or not (command := serve_command(__name__)):
        yield _derive
        return
    process = subprocess.Popen(
        command,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=NO_WINDOW,
    )

    def ask(files: list[str], records: list[CommitRecord]) -> RepoStructure:
        answer, _ = process.communicate(pickle.dumps((files, records)))
        if process.returncode:
            return _derive(files, records)  # If the fault is ours, this raises it.
        derived: RepoStructure = pickle.loads(answer)
        return derived

    with process:
        try:
            yield ask
        finally:
            process.kill()


def serve() -> None:
    """Run the subprocess: read pickled arguments from stdin, and write the structure to stdout."""
    import gc

    gc.disable()
    import mlxtend.frequent_patterns  # noqa: F401

    sys.stdout.buffer.write(pickle.dumps(_derive(*pickle.load(sys.stdin.buffer))))
    sys.stdout.flush()
    os._exit(0)  # Unloading pandas would keep the parent waiting.
