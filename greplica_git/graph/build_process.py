"""A child process that writes the graph, because Kuzu aborts its process on a full disk."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from greplica_git.graph import engine
from greplica_git.system.workers import send, worker

_EXIT_OUT_OF_MEMORY = 3


@contextmanager
def loader(path: Path) -> Iterator[Callable[[str], object]]:
    """Yield a function that submits Cypher statements. All have run by the end of the block.

    A failure raises RuntimeError or MemoryError, as the engine does.
    """
    with worker(serve) as process:

        def submit(text: str) -> None:
            send(process, json.dumps(text).encode() + b"\n")

        submit(str(path))
        yield submit
        _, errors = process.communicate()
    if process.returncode == _EXIT_OUT_OF_MEMORY or b"bad_alloc" in errors:
        raise MemoryError
    if process.returncode:
        last = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(last.strip().removeprefix("what():").strip() or "the engine crashed")


def serve() -> int:
    """Read the graph's path and then statements, as one JSON string on each line."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    lines = map(json.loads, sys.stdin.buffer)
    try:
        with engine.connect(Path(next(lines)), read_only=False) as query:
            for statement in lines:
                query(statement)
            query("CHECKPOINT")  # Closing does that too, but would hide its failure.
    except MemoryError:
        return _EXIT_OUT_OF_MEMORY
    return 0
