"""Active claims by where they are anchored. A list of claims has the most telling first."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from greplica_git.store.index.tables import AMONG, TELLING_FIRST, among, under


class Row(NamedTuple):
    """One baseline of a claim's last placement."""

    claim: str
    file: str
    symbol: str | None
    blob: str | None
    placements: int


class Anchors:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def rows(self, *, authored: bool) -> list[Row]:
        """All of them, or those of claims that someone wrote or ruled on."""
        query = f"SELECT {', '.join(Row._fields)} FROM anchors WHERE authored >= ?"
        return list(map(Row._make, self._db.execute(query, [authored])))

    def at(self, paths: Iterable[str], many: int = -1, *, authored: bool = False) -> list[str]:
        """Claims on these very files or folders."""
        return self._claims(f"file {AMONG} AND authored >= ?", many, among(paths), authored)

    def inside(self, path: str, many: int) -> list[str]:
        return self._claims(under("file"), many, path)

    def on_symbols(self, file: str, symbols: Iterable[str], many: int) -> list[str]:
        return self._claims(f"file = ? AND symbol {AMONG}", many, file, among(symbols))

    def over(self, file: str, symbols: Iterable[str], many: int) -> list[str]:
        """Claims on these symbols, and written ones on their classes and their file.

        What history says of a whole class or file is seldom about any one function in it.
        """
        own = set(filter(None, symbols))
        holders = {name[:end] for name in own for end, letter in enumerate(name) if letter == "."}
        symbol = "coalesce(symbol, '')"
        test = f"file = ? AND ({symbol} {AMONG} OR authored AND {symbol} {AMONG})"
        return self._claims(test, many, file, among(own), among(["", *holders]))

    def on_whole(self, file: str, many: int) -> list[str]:
        return self._claims("file = ? AND symbol IS NULL", many, file)

    def unanchored(self, many: int) -> list[str]:
        """The newest written claims that have no anchor."""
        return self._column(
            "SELECT id FROM objects WHERE authored AND status = 'active' AND NOT EXISTS "
            "(SELECT 1 FROM anchors WHERE claim = id) ORDER BY number DESC LIMIT ?",
            many,
        )

    def symbols(self, file: str) -> list[str]:
        return self._column(
            "SELECT DISTINCT symbol FROM anchors WHERE file = ? AND symbol > ''", file
        )

    def files(self) -> list[str]:
        return self._column("SELECT DISTINCT file FROM anchors")

    def files_like(self, folder: str, name: str) -> list[str]:
        """Those in this folder, or of this name."""
        return self._column(
            "SELECT file FROM (SELECT DISTINCT file FROM anchors) "
            f"WHERE {under('file')} OR substr('/' || file, -length(?2)) = ?2",
            folder,
            f"/{name}",
        )

    def files_renamed_to(self, path: str) -> list[str]:
        """Those that history renamed to this file, or into this folder."""
        return self._column(
            "SELECT DISTINCT anchors.file FROM files CROSS JOIN renames ON renames.file = n "
            f"CROSS JOIN anchors ON anchors.file = old WHERE {under('path')}",
            path,
        )

    def namesakes(self, file: str, symbols: list[str], *, authored: bool) -> list[tuple[str, str]]:
        """Some other files in which a claim names one of these symbols, each with its blob then."""
        query = f"SELECT DISTINCT file, blob FROM anchors WHERE file != ? AND symbol {AMONG}"
        test = "claim IN (SELECT id FROM objects WHERE authored)" if authored else "1"
        values = file, among(symbols)
        return list(self._db.execute(f"{query} AND {test} LIMIT 100", values)) if symbols else []

    def _claims(self, test: str, many: int, *values: object) -> list[str]:
        query = f"SELECT id FROM objects WHERE id IN (SELECT claim FROM anchors WHERE {test})"
        return self._column(f"{query} {TELLING_FIRST} LIMIT ?", *values, many)

    def _column(self, query: str, *values: object) -> list[str]:
        return [value for (value,) in self._db.execute(query, values)]
