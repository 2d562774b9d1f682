"""The full-text index of claims, components and flows."""

import sqlite3
from collections.abc import Iterable

from greplica_git.schema.objects import Json, NodeType, anchor_text
from greplica_git.store.fulltext import TOKENIZER, phrase, spelled, words
from greplica_git.text.words import STOP_WORDS

SCHEMA = f"""
CREATE TABLE objects(
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, type TEXT, kind TEXT,
    active INTEGER, authored INTEGER, ruled INTEGER
);
CREATE INDEX authored_objects ON objects(number) WHERE authored;
CREATE VIRTUAL TABLE object_words USING fts5(text, names, {TOKENIZER});
"""


def update(
    db: sqlite3.Connection, dropped: Iterable[str], nodes: Iterable[tuple[NodeType, Json]]
) -> None:
    """Remove the ids in `dropped`, then add the nodes. A claim may have any status."""
    gone = [(id,) for id in dropped]
    db.executemany(
        "DELETE FROM object_words WHERE rowid = (SELECT number FROM objects WHERE id = ?)", gone
    )
    db.executemany("DELETE FROM objects WHERE id = ?", gone)
    (last,) = db.execute("SELECT coalesce(max(number), 0) FROM objects").fetchone()
    rows, texts = [], []
    for number, (type, node) in enumerate(nodes, last + 1):
        active, ruled = node.get("status", "active") == "active", "ruling" in node
        if active or ruled:
            flags = active, node.get("authored", False), ruled
            rows.append((number, node["id"], type, node.get("kind"), *flags))
            texts.append((number, *map(spelled, _texts(type, node))))
    db.executemany("INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    db.executemany("INSERT INTO object_words(rowid, text, names) VALUES (?, ?, ?)", texts)


def ruled(db: sqlite3.Connection, query: str) -> list[str]:
    """The ids of approved and rejected claims that have any word of the query, best first."""
    asked = list(dict.fromkeys(words(query)))
    terms = [word for word in asked if word not in STOP_WORDS] or asked
    if not terms:
        return []
    rows = db.execute(
        "SELECT id FROM object_words JOIN objects ON number = object_words.rowid "
        "WHERE object_words MATCH ? AND ruled ORDER BY rank",
        (" OR ".join(map(phrase, terms[:32])),),
    )
    return [id for (id,) in rows]


def _texts(type: NodeType, node: Json) -> tuple[str, str]:
    """What a node says, and the code that it names."""
    own_name = node["id"].removeprefix(type)
    if type != "claim":
        return node["name"], f"{own_name} {node.get('code_anchor', '')}"
    text, names = [node["text"]], [anchor_text(anchor) for anchor in node["code_anchors"]]
    if decision := node.get("decision"):
        text += [decision["quote"], decision.get("why", ""), *decision.get("alternatives", ())]
        text += [event.get("note", "") for event in node["history"]]
        names += [*decision["files"], *decision["tags"]]
    if node["origin"] == "agent":  # Other ids are digests.
        names.append(own_name)
    return " ".join(text), " ".join(names)
