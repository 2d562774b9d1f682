"""The SQLite index beside the graph: which files are applied, their facts, and look-up tables."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from greplica_git.schema.objects import Json
from greplica_git.store import history, search
from greplica_git.store.facts import Fact, family
from greplica_git.store.fulltext import AMONG
from greplica_git.store.inputs import Record
from greplica_git.store.replay import State, replay

SCHEMA = f"""
CREATE TABLE inputs(key TEXT PRIMARY KEY, stamp TEXT, checksum INTEGER, time TEXT, entry TEXT);
CREATE TABLE facts(
    input INTEGER, record TEXT, position INTEGER, kind TEXT, subject TEXT, other TEXT, body TEXT
);
CREATE INDEX facts_by_input ON facts(input);
CREATE INDEX facts_by_subject ON facts(subject);
CREATE INDEX facts_by_other ON facts(other, kind, record) WHERE other != '';
-- Where each active claim's last placement has a baseline.
CREATE TABLE anchors(
    claim TEXT, file TEXT, symbol TEXT, blob TEXT, authored INTEGER, placements INTEGER
);
CREATE INDEX anchors_by_claim ON anchors(claim);
CREATE INDEX anchors_by_file ON anchors(file);
CREATE INDEX anchors_by_symbol ON anchors(symbol);
{history.SCHEMA}
{search.SCHEMA}
"""
_FACT = ", ".join(Fact._fields)


def connect(path: Path, *, read_only: bool) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.as_uri()}?mode={'ro' if read_only else 'rwc'}", uri=True)
    if not read_only:
        db.execute("PRAGMA journal_mode = OFF")  # A write that is cut short leads to a rebuild.
    return db


def applied(db: sqlite3.Connection) -> dict[str, tuple[str, int]]:
    """The stamp and checksum of each input that the index holds."""
    rows = db.execute("SELECT key, stamp, checksum FROM inputs")
    return {key: (stamp, checksum) for key, stamp, checksum in rows}


def log(db: sqlite3.Connection) -> list[Json]:
    """Memory commits: the ledger's, newest first, then the mined layer's."""
    rows = db.execute("SELECT entry FROM inputs WHERE entry != 'null' ORDER BY time DESC, key DESC")
    return [json.loads(entry) for (entry,) in dict.fromkeys(rows)]


def latest_time(db: sqlite3.Connection) -> str | None:
    time: str | None = db.execute("SELECT max(time) FROM inputs").fetchone()[0]
    return time


def forget(db: sqlite3.Connection, key: str) -> set[Fact]:
    """Remove an input, and return the facts that it had."""
    where = "WHERE input = (SELECT rowid FROM inputs WHERE key = ?)"
    had = set(map(Fact._make, db.execute(f"SELECT {_FACT} FROM facts {where}", (key,))))
    db.execute(f"DELETE FROM facts {where}", (key,))
    db.execute("DELETE FROM inputs WHERE key = ?", (key,))
    return had


def learn(db: sqlite3.Connection, key: str, stamp: str, checksum: int, record: Record) -> None:
    """Add an input."""
    time = record.entry.get("time") if record.entry else None
    row = (key, stamp, checksum, time, json.dumps(record.entry))
    number = db.execute("INSERT INTO inputs VALUES (?, ?, ?, ?, ?)", row).lastrowid
    db.executemany(f"INSERT INTO facts VALUES ({number}, ?, ?, ?, ?, ?, ?)", record.facts)
    if record.segment:
        history.add(db, record.segment)


def restamp(db: sqlite3.Connection, key: str, stamp: str) -> None:
    db.execute("UPDATE inputs SET stamp = ? WHERE key = ?", (stamp, key))


def _facts(db: sqlite3.Connection, column: str, ids: Collection[str]) -> set[Fact]:
    query = f"SELECT {_FACT} FROM facts WHERE {column} {AMONG} AND {column} != ''"
    return set(map(Fact._make, db.execute(query, (json.dumps(list(ids)),))))


def replay_change(
    db: sqlite3.Connection, came: set[Fact], went: set[Fact]
) -> tuple[set[str], State]:
    """The nodes to drop now that these facts came and went, and what to put in their place."""
    touched = {fact.subject for fact in came | went}
    own = _facts(db, "subject", touched)
    # Whether an object is superseded depends on the object that supersedes it.
    touched |= {fact.other for fact in own | went if fact.kind == "supersedes"}
    near = _facts(db, "subject", touched) | _facts(db, "other", touched)
    neighbours = {id for fact in near for id in (fact.subject, fact.other)} - touched
    near |= _facts(db, "subject", neighbours)
    before = replay(f for f in (near - came) | went if not f.other and f.subject in touched)
    after = replay(near)
    nodes = {id: node for id, node in after.nodes.items() if family(id) in touched}
    links = [k for k in after.links if k.edge["from_id"] in nodes or k.edge["to_id"] in nodes]
    return {*before.nodes, *nodes}, State(nodes, links)


def update(db: sqlite3.Connection, dropped: Collection[str], state: State) -> None:
    """Bring the look-up tables into line with the graph."""
    db.execute(f"DELETE FROM anchors WHERE claim {AMONG}", (json.dumps(list(dropped)),))
    claims = (node.value for node in state.nodes.values() if node.type == "claim")
    db.executemany("INSERT INTO anchors VALUES (?, ?, ?, ?, ?, ?)", _anchor_rows(claims))
    nodes = [(node.type, node.value) for node in state.nodes.values() if node.type != "source"]
    search.update(db, dropped, nodes)


def _anchor_rows(claims: Iterable[Json]) -> Iterator[tuple[object, ...]]:
    for claim in claims:
        if claim["status"] == "active" and claim["placements"]:
            for baselines in claim["placements"][-1]["baselines"]:
                for at in baselines:
                    where = at["file"], at.get("symbol"), at.get("blob")
                    yield claim["id"], *where, claim["authored"], len(claim["placements"])


def ledger_edge_ids(db: sqlite3.Connection) -> set[str]:
    rows = db.execute(
        "SELECT json_extract(body, '$.edge.id') FROM facts WHERE other != '' "
        "AND input IN (SELECT rowid FROM inputs WHERE time IS NOT NULL)"
    )
    return {id for (id,) in rows}
