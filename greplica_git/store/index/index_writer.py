"""Writing the index: from scratch from all inputs, or in place from those that changed."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from operator import itemgetter
from typing import Any, cast

from pydantic_core import to_json

from greplica_git.schema.objects import Fix, Json, Runs, Segment, StoredClaim, anchor_text
from greplica_git.schema.ruling_state import is_served
from greplica_git.store import facts
from greplica_git.store.facts import Fact, InputRecord, original_id
from greplica_git.store.index.bulk_insert import BulkInserter
from greplica_git.store.index.commit_queries import HistoryQueries
from greplica_git.store.index.index_tables import AMONG, INDEXES, TABLES, among
from greplica_git.store.index.text_queries import to_fts_text
from greplica_git.store.index_inputs import InputFile
from greplica_git.store.replay import ReplayedGraph, ReplayedNode, replay
from greplica_git.text.paths import role

_FactRows = set[tuple[Any, ...]]  # Each is a `Fact` whose body is still JSON text.
_FACTS = f"SELECT {', '.join(Fact._fields)} FROM facts"
_OF_INPUT = "input = (SELECT rowid FROM inputs WHERE key = ?)"
_MAX_BODY_CHARS = 1500


def build(db: sqlite3.Connection, listing: dict[str, InputFile]) -> ReplayedGraph:
    """Fill an empty database from all inputs, and return the replayed objects."""
    db.executescript(TABLES)
    records = {}  # A memory commit that was copied under another name counts once.
    with BulkInserter(db) as bulk:
        for number, (key, found) in enumerate(listing.items(), 1):
            added = _add_input(bulk, number, key, found.stamp, *facts.read_input(key, found, None))
            records[added[0].record if added else ""] = added
        graph = replay(fact for added in records.values() for fact in added)
        _insert(bulk, graph, 1)
        bulk.flush().executescript(INDEXES)
    return graph


def read_applied_inputs(db: sqlite3.Connection) -> dict[str, tuple[str, int]]:
    """Return the stamp and checksum of each input that the index holds."""
    rows = db.execute("SELECT key, stamp, checksum FROM inputs")
    return {key: (stamp, checksum) for key, stamp, checksum in rows}


def update(
    db: sqlite3.Connection,
    gone: Iterable[str],
    read: dict[str, tuple[str, int, InputRecord | None]],
) -> ReplayedGraph:
    """Apply removed and changed inputs. An input without a record gets only a new stamp."""
    new = [key for key, (_, _, record) in read.items() if record]
    had = {row for key in (*gone, *new) for row in _remove_input(db, key)}
    stamps = [(stamp, key) for key, (stamp, _, _) in read.items()]
    db.executemany("UPDATE inputs SET stamp = ? WHERE key = ?", stamps)
    with BulkInserter(db) as bulk:
        for number, key in enumerate(new, _next_rowid(db, "inputs")):
            _add_input(bulk, number, key, *read[key])
        bulk.flush()
        graph = _replay_change(db, had ^ {row for key in new for row in _input_facts(db, key)})
        _insert(bulk, graph, _next_rowid(db, "objects"))
        bulk.flush()
    return graph


def _replay_change(db: sqlite3.Connection, rows: _FactRows) -> ReplayedGraph:
    """Delete the objects that gained or lost these facts, and return them replayed."""
    changed = [Fact(*row) for row in rows]
    touched = {fact.subject for fact in changed}
    # Whether an object is superseded depends on the object that supersedes it.
    own = [Fact(*row) for row in _facts_where(db, "subject", touched)]
    touched |= {fact.other for fact in own + changed if fact.kind == "supersedes"}
    near = _facts_where(db, "subject", touched) | _facts_where(db, "other", touched)
    neighbours = {id for row in near for id in (Fact(*row).subject, Fact(*row).other)}
    near |= _facts_where(db, "subject", neighbours - touched)
    after = replay(Fact._make((*row[:-1], json.loads(row[-1]))) for row in sorted(near))
    nodes = {id: node for id, node in after.nodes.items() if original_id(id) in touched}
    links = [k for k in after.links if k.edge["from_id"] in nodes or k.edge["to_id"] in nodes]
    _delete(db, touched)
    return ReplayedGraph(nodes, links)


def _add_input(
    bulk: BulkInserter, number: int, key: str, stamp: str, checksum: int, record: InputRecord | None
) -> list[Fact]:
    assert record
    if record.segment:
        _add_history(bulk, record.segment)
    if record.blame:
        _add_blame(bulk.flush(), *record.blame)
    time = record.entry.get("time") if record.entry else None
    entry = record.entry and _encode(record.entry)
    bulk.add("inputs", [(number, key, stamp, checksum, time, entry, record.fault)])
    bulk.add("facts", ((number, *fact[:-1], _encode(fact.body)) for fact in record.facts))
    return record.facts


def _encode(value: object) -> str:
    return to_json(value).decode()  # Four times as fast as `json`, for so many small values.


def _next_rowid(db: sqlite3.Connection, table: str) -> int:
    return int(db.execute(f"SELECT coalesce(max(rowid), 0) + 1 FROM {table}").fetchone()[0])


def _remove_input(db: sqlite3.Connection, key: str) -> _FactRows:
    """Remove an input from the index, and return its fact rows."""
    had = _input_facts(db, key)
    db.execute(f"DELETE FROM facts WHERE {_OF_INPUT}", [key])
    db.execute("DELETE FROM inputs WHERE key = ?", [key])
    return had


def _input_facts(db: sqlite3.Connection, key: str) -> _FactRows:
    return set(db.execute(f"{_FACTS} WHERE {_OF_INPUT}", [key]))


def _facts_where(db: sqlite3.Connection, column: str, ids: Collection[str]) -> _FactRows:
    return set(db.execute(f"{_FACTS} WHERE {column} {AMONG} AND {column} != ''", [among(ids)]))


def _delete(db: sqlite3.Connection, families: set[str]) -> None:
    """Delete the objects written with these ids, with their words, edges and anchors."""
    query = """
        SELECT objects.id FROM json_each(?) CROSS JOIN objects
        ON objects.id >= json_each.value AND objects.id < json_each.value || '~g'
        AND (objects.id = json_each.value OR objects.id > json_each.value || '~')
    """
    ids = among(id for (id,) in db.execute(query, [among(families)]) if original_id(id) in families)
    for statement in (
        f"object_words WHERE rowid IN (SELECT number FROM objects WHERE id {AMONG})",
        f"objects WHERE id {AMONG}",
        f"edges WHERE from_id {AMONG}",
        f"edges WHERE to_id {AMONG}",
        f"anchors WHERE claim {AMONG}",
    ):
        db.execute(f"DELETE FROM {statement}", [ids])


def _insert(bulk: BulkInserter, graph: ReplayedGraph, first: int) -> None:
    """Insert replayed objects. Rows that cost SQLite most and Python least go first."""
    nodes = graph.nodes.values()
    bulk.add("objects", (_object_row(number, node) for number, node in enumerate(nodes, first)))
    ends = itemgetter("id", "kind", "from_id", "from_type", "to_id", "to_type")
    edges = (
        (*ends(edge), _encode(edge["metadata"]) if edge.get("metadata") else None, written)
        for edge, written in graph.links
    )
    bulk.add("edges", edges)
    bulk.add("anchors", _anchor_rows(node.value for node in nodes if node.type == "claim"))
    words = (
        (number, *map(to_fts_text, _texts(node)))
        for number, node in enumerate(nodes, first)
        if _is_served(node) and (node.status == "active" or "ruling" in node.value)
    )
    bulk.add("object_words(rowid, text, names)", words)


def _object_row(number: int, node: ReplayedNode) -> tuple[object, ...]:
    value = node.value
    ruled = "ruling" in value or "approved_as" in value
    authored = value.get("authored", node.in_ledger and node.type != "source")
    labels = value.get("kind"), value.get("origin"), authored, ruled
    identity = value["id"], node.type, node.status, node.version
    return number, *identity, *labels, _is_served(node), _encode(value)


def _is_served(node: ReplayedNode) -> bool:
    if node.type == "claim":
        return is_served(cast(StoredClaim, node.value))
    return node.type != "source"


def _texts(node: ReplayedNode) -> tuple[str, str]:
    """Return a node's two searchable columns: its prose, and the code that it names."""
    value = node.value
    own_name = value["id"].removeprefix(node.type)
    if node.type != "claim":
        prose = f"{value['name']} {value.get('summary', '')}"
        return prose, f"{own_name} {value.get('code_anchor', '')}"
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


def _add_history(bulk: BulkInserter, segment: Segment) -> None:
    db, renames, gone = bulk.flush(), segment["renames"], segment["gone"]
    fresh = {commit["id"]: commit for commit in segment["commits"]}
    for (id,) in db.execute(f"SELECT id FROM commits WHERE id {AMONG}", [among(fresh)]):
        del fresh[id]
    db.executemany("UPDATE OR IGNORE files SET path = ?2 WHERE path = ?1", renames.items())
    changed = [*renames.values(), *segment["files"]]
    paths = dict.fromkeys(changed + [path for c in fresh.values() for path, _, _ in c["files"]])
    bulk.add("files(path, alive)", ((path, False) for path in paths))
    files = HistoryQueries(bulk.flush()).numbers(paths)
    moved = [(old, files[new]) for old, new in renames.items()]
    db.executemany("INSERT OR REPLACE INTO renames VALUES (?, ?)", moved)
    db.execute(f"UPDATE files SET alive = 0 WHERE path {AMONG}", [among(gone)])
    alive = [("\n".join(symbols), files[path]) for path, symbols in segment["files"].items()]
    db.executemany("UPDATE files SET alive = 1, symbols = ? WHERE n = ?", alive)
    commits = list(enumerate(fresh.values(), _next_rowid(db, "commits")))
    _index_files(bulk, [*changed, *gone])
    fields = itemgetter("id", "time", "author", "subject", "body", "noise", "fix")
    bulk.add("commits", ((n, *fields(commit), len(commit["files"])) for n, commit in commits))
    bulk.add("changes", ((files[p], n, *lines) for n, c in commits for p, *lines in c["files"]))
    words = (
        (n, to_fts_text(commit["subject"]), to_fts_text(commit["body"][:_MAX_BODY_CHARS]))
        for n, commit in commits
        if commit["files"] and not commit["noise"]
    )
    bulk.add("commit_words(rowid, subject, body)", words)


def _add_blame(db: sqlite3.Connection, lines: dict[str, Runs], fixes: dict[str, Fix]) -> None:
    rows = ((*key.split(" ", 1), _encode(runs)) for key, runs in lines.items())
    db.executemany("INSERT OR REPLACE INTO lines VALUES (?, ?, ?)", rows)
    fields = itemgetter("kind", "text", "note", "removed")
    records = (
        (id, *fields(fix), " ".join(fix["beside"]), fix.get("security"))
        for id, fix in fixes.items()
    )
    db.executemany("INSERT OR REPLACE INTO fixes VALUES (?, ?, ?, ?, ?, ?, ?)", records)


def _index_files(bulk: BulkInserter, paths: Iterable[str]) -> None:
    """Refresh the full-text rows of these files from their current paths and symbols."""
    db = bulk.flush()
    query = f"SELECT n, path, alive, symbols FROM files WHERE path {AMONG} ORDER BY n"
    rows = db.execute(query, [among(paths)]).fetchall()
    for table in ("path_words", "symbol_words"):
        db.execute(f"DELETE FROM {table} WHERE rowid {AMONG}", [among(row[0] for row in rows)])
    for n, path, alive, symbols in rows:
        if not alive or role(path) == "generated":
            continue
        bulk.add("path_words(rowid, path)", [(n, to_fts_text(path))])
        if symbols and role(path) != "other":  # The keys of data files would drown the code's.
            names = " ".join(name.rpartition(".")[2] for name in symbols.split("\n"))
            bulk.add("symbol_words(rowid, symbols)", [(n, to_fts_text(names))])
