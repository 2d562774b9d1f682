"""Locks between processes and threads, released automatically when their holder dies.

A lock is a transaction on an empty SQLite file. That gives shared locks on every platform, works in
a folder that cannot be written, and costs no import.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from greplica_git.schema.errors import StoreBusy, StoreUnwritable

_ATTEMPT_SECONDS = 0.1  # SQLite's own wait cannot be interrupted, so it is kept short.
_SHARED = "BEGIN; SELECT count(*) FROM sqlite_master"
_EXCLUSIVE = "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE"


@contextmanager
def hold_lock(path: Path, wait: float, *, shared: bool = False) -> Iterator[None]:
    """Hold the lock at `path`, or raise `StoreBusy` after `wait` seconds. Not reentrant."""
    deadline = time.monotonic() + wait
    script = _SHARED if shared else _EXCLUSIVE
    while (db := _try_lock(path, script, min(wait, _ATTEMPT_SECONDS))) is None:
        if time.monotonic() >= deadline:
            raise StoreBusy(f"another process still holds {path}; try again later")
        time.sleep(0.001)
    with closing(db):
        yield


def _try_lock(path: Path, script: str, wait: float) -> sqlite3.Connection | None:
    db = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size:
            os.truncate(path, 0)  # We never write to a lock file, so its content is junk.
        db = sqlite3.connect(path, timeout=wait, isolation_level=None)
        db.executescript(script)
    except (OSError, sqlite3.Error) as error:
        if db:
            db.close()
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return None
        message = f"cannot open {path} ({error}); make {path.parent} writable"
        raise StoreUnwritable(message) from error
    return db
