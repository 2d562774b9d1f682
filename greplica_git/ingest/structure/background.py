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

from greplica_git.ingest.structure import Structure, derive
from greplica_git.schema.objects import CommitRecord, source_id

Derive = Callable[[list[str], list[CommitRecord]], Structure]
_derive: Derive = partial(derive, source_id=source_id)

# With fewer commits there is seldom a flow to find, and no wait to hide the import in.
_WORTH_IT_FROM = 200
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


@contextmanager
def deriving(commits: int) -> Iterator[Derive]:
    """A function to call once, when so many commits have been read."""
    # Where Python is embedded, `sys.executable` is the host program, which we must not start.
    embedded = not os.path.basename(sys.executable or "").lower().startswith("python")
    if commits < _WORTH_IT_FROM or embedded:
        yield _derive
        return
    process = subprocess.Popen(
        # -P keeps the current folder, which may be a cloned repository, off the import path.
        [sys.executable, "-P", "-c", _PROGRAM, *sys.path],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )

    def ask(files: list[str], records: list[CommitRecord]) -> Structure:
        answer, _ = process.communicate(pickle.dumps((files, records)))
        if process.returncode:
            return _derive(files, records)  # If the fault is ours, this raises it.
        derived: Structure = pickle.loads(answer)
        return derived

    with process:
        try:
            yield ask
        finally:
            process.kill()


def serve() -> None:
    import gc

    gc.disable()
    import mlxtend.frequent_patterns  # noqa: F401

    sys.stdout.buffer.write(pickle.dumps(_derive(*pickle.load(sys.stdin.buffer))))
    sys.stdout.flush()
    os._exit(0)  # Unloading pandas would keep the parent waiting.
