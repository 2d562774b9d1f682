"""A record of what hooks did recently, to avoid repeats. Losing it costs only a repeat."""

import sqlite3
import time
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from greplica_git.store.parse_cache import CORRUPTION_CODES, delete_database

_TABLE = "CREATE TABLE IF NOT EXISTS done(scope, item, until, PRIMARY KEY (scope, item))"


class HookThrottle:
    def __init__(self, store_folder: Path) -> None:
        self._file = store_folder / "hooks.sqlite"

    def take_unseen(self, scope: str, items: Collection[str], seconds: float) -> set[str]:
        """Mark `items` as done for `seconds`, and return those that were not marked already.

        If the marks cannot be written, as on a full disk, the new items are still returned.
        """
        noted = self._mark(scope, items, seconds)
        return set(items) - self._read_marked(scope) if noted is None else noted

    def may_start(self, job: str, key: str, seconds: float) -> bool:
        """Return True at most once per `seconds` for a key, and never if writing fails."""
        return bool(self._mark(job, [key], seconds))

    def _mark(self, scope: str, items: Collection[str], seconds: float) -> set[str] | None:
        insert, until = "INSERT OR IGNORE INTO done VALUES (?, ?, ?)", time.time() + seconds
        try:
            self._file.parent.mkdir(exist_ok=True)
            with closing(sqlite3.connect(self._file, timeout=0.5)) as db, db:
                db.execute("PRAGMA synchronous = OFF")
                db.execute(_TABLE)
                db.execute("DELETE FROM done WHERE until < ?", [time.time()])
                return {one for one in items if db.execute(insert, (scope, one, until)).rowcount}
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) in CORRUPTION_CODES:
                delete_database(self._file)  # The next hook starts a sound one.
            return None

    def _read_marked(self, scope: str) -> set[str]:
        query = "SELECT item FROM done WHERE scope = ? AND until >= ?"
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._file, timeout=0)) as db:
            return {item for (item,) in db.execute(query, (scope, time.time()))}
        return set()
