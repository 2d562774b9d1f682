"""An on-disk cache of embeddings, by a hash of their text. No error here fails a command."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from greplica_git.store.parse_cache import CORRUPTION_CODES, delete_database

MAX_CACHE_BYTES = 64 << 20  # Past this it is emptied, which drops removed claims' vectors.
_SETUP = """
PRAGMA synchronous = OFF;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE NOT NULL, vector BLOB NOT NULL);
"""


class VectorCache:
    def __init__(self, store_folder: Path, size: int) -> None:
        """Use the store's cache. A vector that is not `size` bytes long counts as missing."""
        self._size = size
        self._file = store_folder / "vectors.sqlite"

    def read(self) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with self._ignoring_errors():
            if self._file.stat().st_size > MAX_CACHE_BYTES:
                delete_database(self._file)
            with closing(self._connect()) as db:
                query = "SELECT key, vector FROM vectors WHERE length(vector) = ?"
                found.update(db.execute(query, [self._size]))
        return found

    def add(self, vectors: Mapping[bytes, bytes]) -> bool:
        """Store the vectors, and return whether that succeeded."""
        with self._ignoring_errors(), closing(self._connect()) as db:
            with db:
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
            return True
        return False

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._file, timeout=0.3)
        try:
            db.executescript(_SETUP)
        except sqlite3.Error:
            db.close()
            raise
        return db

    @contextmanager
    def _ignoring_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) in CORRUPTION_CODES:
                delete_database(self._file)
