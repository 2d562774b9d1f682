"""The index's tables of commits and the files that they changed."""

import sqlite3
from collections.abc import Iterable

from greplica_git.schema.objects import Segment
from greplica_git.store.fulltext import TOKENIZER, spelled
from greplica_git.text.paths import role

SCHEMA = f"""
CREATE TABLE commits(
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, time INTEGER, author TEXT, subject TEXT, body TEXT,
    noise INTEGER, fix INTEGER, size INTEGER
);
CREATE TABLE files(n INTEGER PRIMARY KEY, path TEXT UNIQUE, alive INTEGER, symbols TEXT);
CREATE TABLE changes(
    file INTEGER, commit_n INTEGER, added INTEGER, deleted INTEGER, PRIMARY KEY (file, commit_n)
) WITHOUT ROWID;
CREATE INDEX changes_by_commit ON changes(commit_n);
CREATE TABLE renames(old TEXT PRIMARY KEY, file INTEGER);
CREATE INDEX renames_by_file ON renames(file);
-- A row of these has the `n` of its commit or its file.
CREATE VIRTUAL TABLE commit_words USING fts5(subject, body, content='', {TOKENIZER});
CREATE VIRTUAL TABLE path_words USING fts5(path, {TOKENIZER});
CREATE VIRTUAL TABLE symbol_words USING fts5(symbols, {TOKENIZER});
"""
_SEARCHED_BODY = 1500


def add(db: sqlite3.Connection, segment: Segment) -> None:
    """Extend the tables by one segment. A file keeps its number across renames."""
    numbers: dict[str, int] = {}

    def number(path: str) -> int:
        if path not in numbers:
            db.execute("INSERT OR IGNORE INTO files(path, alive) VALUES (?, 0)", (path,))
            numbers[path] = db.execute("SELECT n FROM files WHERE path = ?", (path,)).fetchone()[0]
        return numbers[path]

    for old, new in segment["renames"].items():
        db.execute("UPDATE OR IGNORE files SET path = ? WHERE path = ?", (new, old))
    for old, new in segment["renames"].items():
        db.execute("INSERT OR REPLACE INTO renames VALUES (?, ?)", (old, number(new)))
    db.executemany("UPDATE files SET alive = 0 WHERE path = ?", [(p,) for p in segment["gone"]])
    db.executemany(
        "UPDATE files SET alive = 1, symbols = ? WHERE n = ?",
        [("\n".join(symbols), number(path)) for path, symbols in segment["files"].items()],
    )
    _index_files(db, {*numbers, *segment["gone"]})
    for commit in segment["commits"]:
        added = db.execute(
            "INSERT OR IGNORE INTO commits "
            "VALUES (NULL, :id, :time, :author, :subject, :body, :noise, :fix, :size)",
            {**commit, "size": len(commit["files"])},
        )
        if added.rowcount:
            db.executemany(
                "INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?)",
                [(number(path), added.lastrowid, *lines) for path, *lines in commit["files"]],
            )
            if commit["files"] and not commit["noise"]:
                message = spelled(commit["subject"]), spelled(commit["body"][:_SEARCHED_BODY])
                db.execute(
                    "INSERT INTO commit_words(rowid, subject, body) VALUES (?, ?, ?)",
                    (added.lastrowid, *message),
                )


def _index_files(db: sqlite3.Connection, paths: Iterable[str]) -> None:
    """Make the words of these files those of their present path and symbols."""
    query = "SELECT n, path, alive, symbols FROM files WHERE path = ?"
    rows = sorted(row for path in paths for row in db.execute(query, (path,)))
    for table in ("path_words", "symbol_words"):
        db.executemany(f"DELETE FROM {table} WHERE rowid = ?", [row[:1] for row in rows])
    for n, path, alive, symbols in rows:
        if not alive or role(path) == "generated":
            continue
        db.execute("INSERT INTO path_words(rowid, path) VALUES (?, ?)", (n, spelled(path)))
        if symbols and role(path) != "other":  # The keys of data files would drown the code's.
            names = " ".join(name.rpartition(".")[2] for name in symbols.split("\n"))
            db.execute(
                "INSERT INTO symbol_words(rowid, symbols) VALUES (?, ?)", (n, spelled(names))
            )
