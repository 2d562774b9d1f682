"""An on-disk cache of parse results. All can be recomputed, so no error here fails a command."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

MAX_CACHE_BYTES = 256 << 20
_SETUP = """
PRAGMA synchronous = OFF;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS parsed (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
"""
_PUT = "INSERT OR REPLACE INTO parsed VALUES (?, ?)"
CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class ParseCache:
    def __init__(self, file: Path | None) -> None:
        """Use the cache in `file`. With None, or if its folder is missing, nothing is stored."""
        self._file = file
        self._can_put = True

    def get(self, key: str) -> str | None:
        rows = self._execute("SELECT value FROM parsed WHERE key = ?", key)
        return rows[0][0] if rows else None

    def put(self, key: str, value: str) -> None:
        if self._can_put:
            self._execute(_PUT, key, value)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Group many `put` calls into one transaction. Other processes cannot write meanwhile."""
        self._execute("BEGIN")
        try:
            yield
        finally:
            self._execute("COMMIT")

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        assert self._file
        if self._file.exists() and self._file.stat().st_size > MAX_CACHE_BYTES:
            delete_database(self._file)
        connection = sqlite3.connect(
            self._file, timeout=0.1, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, connection.close)
        connection.executescript(_SETUP)
        return connection

    def _execute(self, statement: str, *values: str) -> list[tuple[str]]:
        if self._file is None:
            return []
        try:
            return self._connection.execute(statement, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) in CORRUPTION_CODES:
                delete_database(self._file)
                self._file = None
            elif statement == _PUT and "_connection" in vars(self):
                self._can_put = False  # Another process is writing, or the disk is full.
            else:
                self._file = None
            return []


def delete_database(file: Path) -> None:
    """Delete a SQLite database and its WAL files, ignoring errors."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            file.with_name(file.name + suffix).unlink()
