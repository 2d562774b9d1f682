"""The claims that may concern some code, found in the index without judging any."""

import json
import os
import posixpath
import sqlite3
from pathlib import PurePosixPath

from greplica_git.code.tree import Tree
from greplica_git.retrieve.target import Target, component_paths
from greplica_git.store.fulltext import AMONG, phrase, words
from greplica_git.store.store import View

_MOST_STRAY_FILES = 12
_MOST_OF_STRAY_FILE = 40
_MOST_UNANCHORED = 2000
# The order in which claims are taken when code has more than can be weighed.
_TELLING_FIRST = "ORDER BY authored DESC, kind = 'fact', kind = 'insight', number DESC"


def anchored(db: sqlite3.Connection, target: Target, many: int) -> list[str]:
    """Claims anchored at the target or inside it, and written ones on a folder above it."""
    path = target.path
    above = json.dumps([str(folder) for folder in PurePosixPath(path).parents])
    found = _claims(db, f"file {AMONG} AND authored", (above,), many)
    if not target.symbol:
        return found + _claims(db, _under("file"), (path,), many)
    symbols = db.execute("SELECT DISTINCT symbol FROM anchors WHERE file = ?", (path,))
    close = [
        name for (name,) in symbols if name and target.closeness({"file": path, "symbol": name})
    ]
    found += _claims(db, f"file = ? AND symbol {AMONG}", (path, json.dumps(close)), many)
    return found + _claims(db, "file = ? AND symbol IS NULL", (path,), many)


def arrivals(db: sqlite3.Connection, tree: Tree, target: Target) -> list[str]:
    """Claims anchored elsewhere whose code may have moved to the target."""
    gone, edited = _former_files(db, tree, target.path), _former_homes(db, tree, target)

    def unlikeness(file: str) -> tuple[bool, bool, bool, str]:
        (folder, name), (our_folder, our_name) = map(posixpath.split, (file, target.path))
        return name != our_name, file not in edited, folder != our_folder, file

    found = []
    for file in sorted(gone | edited, key=unlikeness)[:_MOST_STRAY_FILES]:
        values = file, file in gone, json.dumps(target.symbols)
        found += _claims(db, f"file = ? AND (? OR symbol {AMONG})", values, _MOST_OF_STRAY_FILE)
    return found


def mentions(db: sqlite3.Connection, target: Target, many: int) -> list[str]:
    """Claims that are not anchored in the target's file, but have the words of its path."""
    rows = db.execute(
        "SELECT id FROM object_words CROSS JOIN objects ON number = object_words.rowid "
        "WHERE object_words MATCH ? AND type = 'claim' "
        f"AND id NOT IN (SELECT claim FROM anchors WHERE file = ?) {_TELLING_FIRST} LIMIT ?",
        (phrase(" ".join(words(target.path))), target.path, many),
    )
    return [id for (id,) in rows]


def of_components(view: View, target: Target, many: int) -> list[str]:
    """Written claims that have no anchor, but are about a component that holds the target."""
    rows = view.index.execute(
        "SELECT id FROM objects WHERE authored AND active AND NOT EXISTS "
        f"(SELECT 1 FROM anchors WHERE claim = id) ORDER BY number DESC LIMIT {_MOST_UNANCHORED}"
    )
    edges = view.lookup.leaving((id for (id,) in rows), "about")
    components = view.lookup.nodes(
        edge["to_id"] for edge in edges if edge["to_type"] == "component"
    )
    holding = {
        id
        for id, component in components.items()
        if any(target.closeness({"file": path}) for path in component_paths(component.value))
    }
    return [edge["from_id"] for edge in edges if edge["to_id"] in holding][:many]


def _former_files(db: sqlite3.Connection, tree: Tree, path: str) -> set[str]:
    """Anchors' files that history renamed to the path. If it is new since, those that are gone."""
    if db.execute(f"SELECT 1 FROM files WHERE alive AND {_under('path')}", (path,)).fetchone():
        rows = db.execute(
            "SELECT DISTINCT anchors.file FROM files CROSS JOIN renames ON renames.file = n "
            f"CROSS JOIN anchors ON anchors.file = old WHERE {_under('path')}",
            (path,),
        )
    elif tree.is_dir(path):
        rows = db.execute("SELECT DISTINCT file FROM anchors")
    else:
        # One that changed both its name and its folder is found by its symbols.
        folder, name = posixpath.split(path)
        rows = db.execute(
            "SELECT file FROM (SELECT DISTINCT file FROM anchors) "
            f"WHERE {_under('file')} OR substr('/' || file, -length(?2)) = ?2",
            (folder or ".", f"/{name}"),
        )
    return {file for (file,) in rows if not os.path.lexists(f"{tree.repo.root}/{file}")}


def _former_homes(db: sqlite3.Connection, tree: Tree, target: Target) -> set[str]:
    """Other files, changed since, in which a claim names a symbol that the target's file has."""
    known = db.execute("SELECT symbols FROM files WHERE path = ? AND alive", (target.path,))
    ingested = {name for (symbols,) in known for name in (symbols or "").split("\n")}
    # Ingest takes mined claims along, so they matter only for symbols that are new since.
    new = [name for name in target.symbols if name not in ingested]
    written = "claim IN (SELECT id FROM objects WHERE authored)"
    query = f"SELECT DISTINCT file, blob FROM anchors WHERE file != ? AND symbol {AMONG}"
    rows: list[tuple[str, str]] = []
    for test, names in (("1", new), (written, target.symbols)):
        if names:
            rows += db.execute(f"{query} AND {test} LIMIT 100", (target.path, json.dumps(names)))
    return {file for file, blob in rows if tree.blob(file) != blob}


def _under(column: str) -> str:
    """A test that the column is the path `?1`, or lies inside it. "0" comes next after "/"."""
    start = "iif(?1 = '.', '', ?1 || '/')"
    end = "iif(?1 = '.', char(1114111), ?1 || '0')"
    return f"({column} = ?1 OR {column} >= {start} AND {column} < {end})"


def _claims(db: sqlite3.Connection, test: str, values: tuple[object, ...], many: int) -> list[str]:
    rows = db.execute(
        f"SELECT id FROM objects WHERE id IN (SELECT claim FROM anchors WHERE {test}) "
        f"{_TELLING_FIRST} LIMIT ?",
        (*values, many),
    )
    return [id for (id,) in rows]
