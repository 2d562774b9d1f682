"""A small log of unattended failures: those of hooks, background jobs and MCP tools.

An exception's message can quote a prompt or a file, so none is ever stored. An entry has only the
exception types, the system's text for an error number, and locations in our own code.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from greplica_git.schema.errors import GreplicaError, StoreBusy
from greplica_git.store.skips import ENVIRONMENT_ERRORS, program_checksum
from greplica_git.store.store import Store
from greplica_git.system import background
from greplica_git.system.files import write_atomically

MAX_ENTRIES = 50
_MAX_FRAMES, _MAX_CAUSES = 12, 4
_MAX_REPORTED_AGE_SECONDS = 7 * 86_400

Kind = Literal["environment", "unexpected", "timeout"]


class Failure(NamedTuple):
    job: str  # For a command, its name, such as "git ingest".
    worktree: str  # The worktree's key.
    kind: Kind
    cause: str
    stack: list[str]  # `PATH:LINE`, innermost last.
    build: str
    time: int  # Of the latest occurrence.
    times: int = 1
    resolved: bool = False  # The job has succeeded since.


class FailureLog:
    """The failure log: one JSON object a line, oldest first. Write errors are ignored."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.file = store.folder / "failures.log"

    @contextmanager
    def recording(self, job: str) -> Iterator[None]:
        """Log an unattended failure of the block, or on success mark the job resolved."""
        try:
            yield
        except Exception as error:
            if not background.is_attended():
                self.add_error(job, error)
            raise
        self.resolve(job)

    def add_error(self, job: str, error: Exception) -> None:
        if not isinstance(error, StoreBusy):  # Another process is doing the work.
            kind: Kind = "environment" if isinstance(error, ENVIRONMENT_ERRORS) else "unexpected"
            self.add(job, kind, _format_causes(error), background.stack_of(error))

    def add(self, job: str, kind: Kind, cause: str, stack: list[str]) -> None:
        """Log a failure. A repeat replaces the earlier entry and increments its count."""
        if not self._store.exists():
            return
        worktree, now = self._store.worktree, int(time.time())
        new = Failure(job, worktree, kind, cause, stack[-_MAX_FRAMES:], program_checksum(), now)
        entries = self.entries()
        repeats = sum(old.times for old in entries if old[:5] == new[:5])
        others = [old for old in entries if old[:5] != new[:5]]
        self._write([*others, new._replace(times=repeats + 1)])

    def resolve(self, job: str) -> None:
        """Record that the job has succeeded in this worktree."""
        entries, key = self.entries(), (job, self._store.worktree)
        now = [one._replace(resolved=True) if one[:2] == key else one for one in entries]
        if now != entries:
            self._write(now)

    def unresolved(self) -> list[Failure]:
        """Return each job's last failure, if recent, from this release and not yet resolved."""
        since, live = time.time() - _MAX_REPORTED_AGE_SECONDS, self._store.worktrees.live_keys()
        return [
            one
            for one in {one[:2]: one for one in self.entries()}.values()
            if not one.resolved and one.time > since and one.worktree in live
            if one.build == program_checksum()
        ]

    def entries(self) -> list[Failure]:
        """Return the logged failures, oldest first. A damaged log reads as empty."""
        try:
            entries = [Failure(**json.loads(line)) for line in self.file.read_bytes().splitlines()]
        except (OSError, ValueError, TypeError):
            return []
        return [one for one in entries if type(one.time) is type(one.times) is int]

    def _write(self, entries: list[Failure]) -> None:
        lines = (json.dumps(one._asdict()) + "\n" for one in entries[-MAX_ENTRIES:])
        with suppress(GreplicaError):
            write_atomically(self.file, "".join(lines).encode())


def _format_causes(error: BaseException | None) -> str:
    """Return the type names and error codes of an exception and its chain of causes."""
    parts: list[str] = []
    while error and len(parts) < _MAX_CAUSES:
        code = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else None
        code = code or getattr(error, "sqlite_errorname", None)
        parts.append(type(error).__name__ + (f" ({code})" if code else ""))
        error = error.__cause__
    return " from ".join(parts)
