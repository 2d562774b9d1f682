"""Letting git run ahead of its reader, so that the two work at the same time."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, Queue
from threading import Event, Thread
from typing import IO

from greplica_git.git.repo import Repo, Variables

_BLOCK_BYTES = 1 << 18
_MAX_BLOCKS = 256


@contextmanager
def blocks(
    repo: Repo, *arguments: str, stdin: bytes = b"", variables: Variables = None
) -> Iterator[Iterator[bytes]]:
    """Start git now, and give its output in blocks. Its failure is raised after the last."""
    queue: Queue[bytes | Exception] = Queue(_MAX_BLOCKS)
    unwanted = Event()

    def produce() -> None:
        try:
            with repo.stream(*arguments, stdin=stdin, variables=variables) as output:
                _widen(output)
                while not unwanted.is_set() and (block := output.read(_BLOCK_BYTES)):
                    queue.put(block)
            queue.put(b"")
        except Exception as error:
            queue.put(error)

    def consume() -> Iterator[bytes]:
        while block := queue.get():
            if isinstance(block, Exception):
                raise block
            yield block

    Thread(target=produce, daemon=True).start()
    try:
        yield consume()
    finally:
        unwanted.set()
        with suppress(Empty):
            while True:
                queue.get_nowait()


def _widen(pipe: IO[bytes]) -> None:
    """A wider pipe keeps git busy while a parser holds the interpreter's lock."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
