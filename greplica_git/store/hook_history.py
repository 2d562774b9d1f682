"""A record of what hooks did recently, to avoid repeats. Losing it costs only a repeat."""

import sqlite3
import time
from collections.abc import Collection
from pathlib import Path

from greplica_git.store.database import use_cache

_TABLE = "CREATE TABLE IF NOT EXISTS done(scope, item, until, PRIMARY KEY (scope, item))"


class HookThrottle:
    def __init__(self, store_folder: Path) -> None:
        self._file = store_folder / "hooks.sqlite"

    def take_unseen(self, scope: str, items: Collection[str], seconds: float) -> set[str]:
        """Mark `items` as done for `seconds`, and return those that were not marked already.

        If the marks cannot be written, as on a full disk, the new items are still returned.
        """
        if (unseen := self._mark(scope, items, seconds)) is not None:
            return unseen
        query, now = "SELECT item FROM done WHERE scope = ? AND until >= ?", time.time()
        rows = use_cache(self._file, "", lambda db: db.execute(query, (scope, now)).fetchall())
        return set(items) - {item for (item,) in rows or ()}

    def may_start(self, job: str, key: str, seconds: float) -> bool:
        """Return True at most once per `seconds` for a key, and never if writing fails."""
        return bool(self._mark(job, [key], seconds))

    def _mark(self, scope: str, items: Collection[str], seconds: float) -> set[str] | None:
        insert, until = "INSERT OR IGNORE INTO done VALUES (?, ?, ?)", time.time() + seconds

        def mark(db: sqlite3.Connection) -> set[str]:
            db.execute("DELETE FROM done WHERE until < ?", [time.time()])
            return {one for one in items if db.execute(insert, (scope, one, until)).rowcount}

        return use_cache(self._file, _TABLE, mark)
