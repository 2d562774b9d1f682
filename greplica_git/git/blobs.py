"""Reading many blobs through one git process."""

import subprocess
import weakref
from contextlib import suppress

from greplica_git.git.repo import Repo, start

MAX_BYTES = 64 << 20


class Blobs:
    """The process starts with the first read and ends with this object."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._process: subprocess.Popen[bytes] | None = None
        self._lacking: set[str] = set()

    def read(self, blob: str) -> bytes | None:
        """None if this clone lacks the blob, or it is over the size limit."""
        if blob in self._lacking or not is_object_id(blob):
            return None
        if self._process is None:
            self._process = start(self._repo.root, ("cat-file", "--batch"), subprocess.DEVNULL)
            weakref.finalize(self, _stop, self._process)
        process = self._process
        assert process.stdin and process.stdout
        process.stdin.write(f"{blob}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        if header[1:] == [b"missing"]:
            return None
        if len(header) == 3 and header[1] == b"blob" and int(header[2]) <= MAX_BYTES:
            return process.stdout.read(int(header[2]) + 1)[:-1]
        # Git exits when a partial clone lacks a blob. An unwanted object is not worth draining.
        _stop(process)
        self._process = None
        self._lacking.add(blob)
        return None


def is_object_id(text: str) -> bool:
    """Ids in a shared ledger come from other people, and must not reach git as anything else."""
    return len(text) in (40, 64) and not text.strip("0123456789abcdef")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
