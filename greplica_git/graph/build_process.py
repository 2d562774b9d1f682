"""A child process that writes the graph, because Kuzu aborts its process on a full disk."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from greplica_git.graph import engine
from greplica_git.system import background
from greplica_git.system.programs import NO_WINDOW

_EXIT_OUT_OF_MEMORY = 3  # An exit status.


@contextmanager
def loader(path: Path) -> Iterator[Callable[[str], object]]:
    """Yield a function that submits Cypher statements. All have run by the end of the block.

    A failure raises RuntimeError or MemoryError, as the engine does.
    """
    if not (command := background.serve_command(__name__)):
        with engine.connect(path, read_only=False) as query:
            yield query
        return
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=subprocess.DEVNULL, stderr=pipe, creationflags=NO_WINDOW
    ) as process:

        def send(text: str) -> None:
            assert process.stdin
            with suppress(OSError):  # It has ended, and its status says why.
                process.stdin.write(json.dumps(text).encode() + b"\n")
                process.stdin.flush()

        try:
            send(str(path))
            yield send
            _, said = process.communicate()
        finally:
            process.kill()
    if process.returncode == _EXIT_OUT_OF_MEMORY or b"bad_alloc" in said:
        raise MemoryError
    if process.returncode:
        last = said.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(last.strip().removeprefix("what():").strip() or "the engine crashed")


def serve() -> None:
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
        os._exit(_EXIT_OUT_OF_MEMORY)
    os._exit(0)
