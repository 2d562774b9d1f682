"""An on-disk cache of embeddings, by a hash of their text. No error here fails a command."""

from collections.abc import Mapping
from pathlib import Path

from greplica_git.store.database import use_cache

MAX_CACHE_BYTES = 64 << 20  # Past this it is emptied, which drops removed claims' vectors.
_SETUP = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE NOT NULL, vector BLOB NOT NULL);
"""


class VectorCache:
    def __init__(self, store_folder: Path, size: int) -> None:
        """Use the store's cache. A vector that is not `size` bytes long counts as missing."""
        self._size = size
        self._file = store_folder / "vectors.sqlite"

    def read(self) -> dict[bytes, bytes]:
        if not self._file.exists():
            return {}
        query = f"SELECT key, vector FROM vectors WHERE length(vector) = {self._size}"
        found = use_cache(self._file, _SETUP, lambda db: dict(db.execute(query)), MAX_CACHE_BYTES)
        return found or {}

    def add(self, vectors: Mapping[bytes, bytes]) -> bool:
        """Store the vectors, and return whether that succeeded."""
        insert = "INSERT OR REPLACE INTO vectors VALUES (?, ?)"
        done = use_cache(self._file, _SETUP, lambda db: db.executemany(insert, vectors.items()))
        return done is not None
