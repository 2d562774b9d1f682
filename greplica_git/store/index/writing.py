"""Filling the index: whole from all the inputs, or in place from those that changed."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from greplica_git.schema.objects import Json, Segment, anchor_text
from greplica_git.store import facts
from greplica_git.store.facts import Fact, Record, family
from greplica_git.store.index.fulltext import spelled
from greplica_git.store.index.tables import AMONG, INDEXES, TABLES, among
from greplica_git.store.inputs import Input
from greplica_git.store.replay import Node, State, replay
from greplica_git.text.paths import role

_FACT = ", ".join(Fact._fields)
_SEARCHED_BODY = 1500
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def build(db: sqlite3.Connection, listing: dict[str, Input]) -> State:
    """Fill a new file."""
    db.executescript(TABLES)
    records = {}  # A shared memory commit is in two folders, and counts once.
    for key, found in listing.items():
        checksum, record = facts.read(key, found.folder, None)
        assert record
        _learn(db, key, found.stamp, checksum, record)
        records[record.facts[0].record if record.facts else ""] = record.facts
    record = None  # The last may be a segment, whose commits are no longer needed.
    state = replay(fact for said in records.values() for fact in said)
    _insert(db, state)
    db.executescript(INDEXES)
    return state


def applied(db: sqlite3.Connection) -> dict[str, tuple[str, int]]:
    """The stamp and checksum of each input that the index holds."""
    rows = db.execute("SELECT key, stamp, checksum FROM inputs")
    return {key: (stamp, checksum) for key, stamp, checksum in rows}


def update(
    db: sqlite3.Connection, gone: Iterable[str], read: dict[str, tuple[str, int, Record | None]]
) -> State:
    """Replay the objects that these inputs concern. One with no record has only a new stamp."""
    had = {row for key in gone for row in _forget(db, key)}
    has: set[tuple[Any, ...]] = set()
    for key, (stamp, checksum, record) in read.items():
        if record:
            had |= _forget(db, key)
            _learn(db, key, stamp, checksum, record)
            has |= _rows_of(db, key)
        else:
            db.execute("UPDATE inputs SET stamp = ? WHERE key = ?", (stamp, key))
    changed = [Fact(*row) for row in had ^ has]
    touched = {fact.subject for fact in changed}
    # Whether an object is superseded depends on the object that supersedes it.
    own = [Fact(*row) for row in _rows(db, "subject", touched)]
    touched |= {fact.other for fact in own + changed if fact.kind == "supersedes"}
    near = _rows(db, "subject", touched) | _rows(db, "other", touched)
    neighbours = {id for row in near for id in (Fact(*row).subject, Fact(*row).other)}
    near |= _rows(db, "subject", neighbours - touched)
    after = replay(Fact(*row[:-1], json.loads(row[-1])) for row in near)  # type: ignore[call-arg]
    nodes = {id: node for id, node in after.nodes.items() if family(id) in touched}
    links = [k for k in after.links if k.edge["from_id"] in nodes or k.edge["to_id"] in nodes]
    _delete(db, touched)
    _insert(db, state := State(nodes, links))
    return state


def _learn(db: sqlite3.Connection, key: str, stamp: str, checksum: int, record: Record) -> None:
    time = record.entry.get("time") if record.entry else None
    row = (key, stamp, checksum, time, _encode(record.entry))
    number = db.execute("INSERT INTO inputs VALUES (?, ?, ?, ?, ?)", row).lastrowid
    _add(db, "facts", 9, ((number, *fact[:-1], _encode(fact.body)) for fact in record.facts))
    if record.segment:
        _add_history(db, record.segment)


def _forget(db: sqlite3.Connection, key: str) -> set[tuple[Any, ...]]:
    """Remove an input, and return the facts that it had."""
    had = _rows_of(db, key)
    db.execute("DELETE FROM facts WHERE input = (SELECT rowid FROM inputs WHERE key = ?)", [key])
    db.execute("DELETE FROM inputs WHERE key = ?", [key])
    return had


def _rows_of(db: sqlite3.Connection, key: str) -> set[tuple[Any, ...]]:
    query = f"SELECT {_FACT} FROM facts WHERE input = (SELECT rowid FROM inputs WHERE key = ?)"
    return set(db.execute(query, [key]))


def _rows(db: sqlite3.Connection, column: str, ids: Collection[str]) -> set[tuple[Any, ...]]:
    query = f"SELECT {_FACT} FROM facts WHERE {column} {AMONG} AND {column} != ''"
    return set(db.execute(query, [among(ids)]))


def _add(db: sqlite3.Connection, table: str, width: int, rows: Iterable[tuple[Any, ...]]) -> None:
    db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * width)})", rows)


def _delete(db: sqlite3.Connection, families: set[str]) -> None:
    """The objects that were written with these ids, and all that hangs on them."""
    query = """
        SELECT objects.id FROM json_each(?) CROSS JOIN objects
        ON objects.id >= json_each.value AND objects.id < json_each.value || '~g'
        AND (objects.id = json_each.value OR objects.id > json_each.value || '~')
    """
    ids = among(id for (id,) in db.execute(query, [among(families)]) if family(id) in families)
    for statement in (
        f"object_words WHERE rowid IN (SELECT number FROM objects WHERE id {AMONG})",
        f"objects WHERE id {AMONG}",
        f"edges WHERE from_id {AMONG}",
        f"edges WHERE to_id {AMONG}",
        f"anchors WHERE claim {AMONG}",
    ):
        db.execute(f"DELETE FROM {statement}", [ids])


def _insert(db: sqlite3.Connection, state: State) -> None:
    (last,) = db.execute("SELECT coalesce(max(number), 0) FROM objects").fetchone()
    numbered = list(enumerate(state.nodes.values(), last + 1))
    _add(db, "objects", 10, ((number, *_object_row(node)) for number, node in numbered))
    db.executemany(
        "INSERT INTO object_words(rowid, text, names) VALUES (?, ?, ?)",
        (
            (number, *map(spelled, _texts(node)))
            for number, node in numbered
            if node.type != "source" and (node.status == "active" or "ruling" in node.value)
        ),
    )
    _add(db, "anchors", 6, _anchor_rows(node.value for _, node in numbered if node.type == "claim"))
    edges = (
        (
            *(e["id"], e["kind"], e["from_id"], e["from_type"], e["to_id"], e["to_type"]),
            *(_encode(e["metadata"]) if e.get("metadata") else None, written, worktree),
        )
        for e, written, worktree in state.links
    )
    _add(db, "edges", 9, edges)


def _object_row(node: Node) -> tuple[Any, ...]:
    value = node.value
    labels = value.get("kind"), value.get("origin"), value.get("authored", False), "ruling" in value
    return value["id"], node.type, node.status, node.version, *labels, _encode(value)


def _texts(node: Node) -> tuple[str, str]:
    """What a node says, and the code that it names."""
    value = node.value
    own_name = value["id"].removeprefix(node.type)
    if node.type != "claim":
        return value["name"], f"{own_name} {value.get('code_anchor', '')}"
    text, names = [value["text"]], [anchor_text(anchor) for anchor in value["code_anchors"]]
    if decision := value.get("decision"):
        text += [decision["quote"], decision.get("why", ""), *decision.get("alternatives", ())]
        text += [event.get("note", "") for event in value["history"]]
        names += [*decision["files"], *decision["tags"]]
    if value["origin"] == "agent":  # Other ids are digests.
        names.append(own_name)
    return " ".join(text), " ".join(names)


def _anchor_rows(claims: Iterable[Json]) -> Iterator[tuple[object, ...]]:
    for claim in claims:
        if claim["status"] == "active" and claim["placements"]:
            for baselines in claim["placements"][-1]["baselines"]:
                for at in baselines:
                    where = at["file"], at.get("symbol"), at.get("blob")
                    yield claim["id"], *where, claim["authored"], len(claim["placements"])


def _add_history(db: sqlite3.Connection, segment: Segment) -> None:
    """Extend the tables of commits and files by one segment."""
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
