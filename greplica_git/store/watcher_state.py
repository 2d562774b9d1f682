"""The stored state of one worktree's watcher: its lock, its process id and its progress."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from greplica_git.schema.errors import GreplicaError, StoreBusy
from greplica_git.schema.results import WatcherStatus
from greplica_git.store import locks
from greplica_git.store.store import Store
from greplica_git.system.files import write_atomically

_PROBE_SECONDS = 0.1  # Longer than another process holds the lock just to see whether it is free.
_STOP_WAIT_SECONDS = 30


class WatchProgress(NamedTuple):
    head: str = ""  # The HEAD that was last audited.
    audited: float = 0  # When the last full audit began.
    ingested: str = ""  # The HEAD that was last mined.


class WatcherState:
    def __init__(self, store: Store, worktree: str | None = None) -> None:
        """Locate the watcher files of this worktree, or of the one with the key `worktree`."""
        stem = store.folder / "watch" / (worktree or store.worktree)
        self.lock_file = stem.with_suffix(".lock")
        self.pid_file = stem.with_suffix(".pid")
        self.log_file = stem.with_suffix(".log")
        self._progress_file = stem.with_suffix(".json")

    def status(self) -> WatcherStatus:
        running = self.is_running(patience=_PROBE_SECONDS)
        return {
            "running": running,
            "pid": self.pid() if running else None,
            "head": self.progress().head or None,
            "log": str(self.log_file),
        }

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Hold the lock and pid file as this worktree's only watcher. Raises if one runs."""
        with ExitStack() as stack:
            try:
                stack.enter_context(locks.hold_lock(self.lock_file, 0.5))
            except StoreBusy as error:
                raise GreplicaError(
                    f"process {self.pid()} already watches this worktree; "
                    "end it with `greplica git watch --stop`"
                ) from error
            try:
                write_atomically(self.pid_file, b"%d\n" % os.getpid())
                yield
            finally:
                if self.is_ours():
                    self.pid_file.unlink(missing_ok=True)

    def stop(self) -> WatcherStatus:
        """Stop the watcher by deleting its pid file, so that no process is ever signalled."""
        was = self.status()
        self.pid_file.unlink(missing_ok=True)
        if self.is_running(patience=_STOP_WAIT_SECONDS):
            raise GreplicaError(f"the watcher does not answer; end process {was['pid']} yourself")
        return self.status() | {"stopped": was["running"]}

    def is_ours(self) -> bool:
        return self.pid() == os.getpid()

    def is_running(self, *, patience: float) -> bool:
        """Return whether the lock stays held for `patience` seconds. A pid could be reused."""
        if not self.lock_file.exists():
            return False
        try:
            with locks.hold_lock(self.lock_file, patience, shared=True):
                return False
        except StoreBusy:
            return True

    def pid(self) -> int | None:
        with suppress(OSError):
            text = self.pid_file.read_bytes().strip()
            return int(text) if text.isdigit() else None
        return None

    def progress(self) -> WatchProgress:
        """Return the saved progress. Losing it costs only a full audit."""
        try:
            head, audited, ingested = json.loads(self._progress_file.read_bytes())
            return WatchProgress(str(head), float(audited), str(ingested))
        except (OSError, ValueError, TypeError):
            return WatchProgress()

    def save(self, progress: WatchProgress) -> None:
        write_atomically(self._progress_file, json.dumps(progress).encode())
