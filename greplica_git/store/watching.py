"""What the store keeps of one worktree's watcher: its lock, its process id and its progress."""

import json
from pathlib import Path
from typing import NamedTuple

from greplica_git.errors import StoreBusy
from greplica_git.files import write_whole
from greplica_git.schema.objects import Json
from greplica_git.store import locks
from greplica_git.store.store import Store

_PROBE = 0.1  # Longer than another process holds the lock just to see whether it is free.


class Progress(NamedTuple):
    head: str = ""  # The HEAD that was last audited.
    audited: float = 0  # When the last full audit began.
    ingested: str = ""  # The HEAD that was last mined.


class Watching:
    def __init__(self, store: Store) -> None:
        stem = store.folder / "watch" / store.worktree
        self.lock_file = stem.with_suffix(".lock")
        self.pid_file = stem.with_suffix(".pid")
        self.log_file = stem.with_suffix(".log")
        self._progress_file = stem.with_suffix(".json")

    def status(self) -> Json:
        running = self.is_running(patience=_PROBE)
        return {
            "running": running,
            "pid": self.pid() if running else None,
            "head": self.progress().head or None,
            "log": str(self.log_file),
        }

    def is_running(self, *, patience: float) -> bool:
        """Whether a watcher holds the lock all this while. A process id alone can be reused."""
        if not self.lock_file.exists():
            return False
        try:
            with locks.held(self.lock_file, patience, shared=True):
                return False
        except StoreBusy:
            return True

    def pid(self) -> int | None:
        text = _read(self.pid_file).strip()
        return int(text) if text.isdigit() else None

    def progress(self) -> Progress:
        """Progress that was lost or damaged costs only a full audit."""
        try:
            head, audited, ingested = json.loads(_read(self._progress_file))
            return Progress(str(head), float(audited), str(ingested))
        except (ValueError, TypeError):
            return Progress()

    def save(self, progress: Progress) -> None:
        write_whole(self._progress_file, json.dumps(progress).encode())


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
