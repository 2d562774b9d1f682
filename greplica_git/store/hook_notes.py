"""What hooks have done lately, so that they do not do it again. Losing it costs a repeat."""

import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

_TABLE = "CREATE TABLE IF NOT EXISTS done(scope, item, until, PRIMARY KEY (scope, item))"


class HookNotes:
    def __init__(self, store_folder: Path) -> None:
        self._file = store_folder / "hooks.sqlite"

    def take(self, scope: str, items: Iterable[str], seconds: float) -> set[str]:
        """Note these for a while, and return those that no hook had noted."""
        insert, until = "INSERT OR IGNORE INTO done VALUES (?, ?, ?)", time.time() + seconds
        self._file.parent.mkdir(exist_ok=True)
        try:
            with closing(sqlite3.connect(self._file, timeout=0.5)) as db, db:
                db.execute("PRAGMA synchronous = OFF")
                db.execute(_TABLE)
                db.execute("DELETE FROM done WHERE until < ?", [time.time()])
                return {one for one in items if db.execute(insert, (scope, one, until)).rowcount}
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                self._file.unlink(missing_ok=True)  # The next hook starts a sound one.
            raise
