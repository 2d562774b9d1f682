"""Writing the Kuzu graph, in the ways that avoid its known faults."""

import csv
import glob
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import kuzu

from greplica_git.schema.objects import NODE_TYPES, EdgeKind, NodeType
from greplica_git.store.graph import connect, run
from greplica_git.store.replay import State
from greplica_git.store.tables import (
    EDGE_COLUMNS,
    NODE_COLUMNS,
    SCHEMA,
    edge_row,
    node_row,
    table,
)

Rows = list[list[str]]
# COPY costs more to start than UNWIND, and a tenth as much a row.
_COPY_FROM_ROWS = 1000


def build(path: Path, state: State) -> None:
    """Write a new file."""
    with connect(path, read_only=False) as connection:
        connection.execute(SCHEMA)
        _insert(connection, state, path.with_suffix(".csv"))


def update(path: Path, dropped: Iterable[str], state: State) -> None:
    """Delete nodes with their edges, then insert.

    Nothing is ever SET, and no edge is deleted in the transaction that made it: Kuzu can hit the
    wrong row.
    """
    ids = list(dropped)
    with connect(path, read_only=False) as connection:
        run(connection, "BEGIN TRANSACTION")
        for node_type in NODE_TYPES if ids else ():
            match = f"UNWIND $ids AS wanted MATCH (n:{table(node_type)} {{id: wanted}})"
            run(connection, f"{match} DETACH DELETE n", {"ids": ids})
        _insert(connection, state, None)
        run(connection, "COMMIT")


def _insert(connection: kuzu.Connection, state: State, scratch: Path | None) -> None:
    """COPY is not atomic, so only a new file is given a `scratch` file to copy from."""
    nodes: dict[NodeType, Rows] = defaultdict(list)
    edges: dict[tuple[EdgeKind, str, str], Rows] = defaultdict(list)
    for node in state.nodes.values():
        nodes[node.type].append(node_row(node))
    for link in state.links:
        ends = table(link.edge["from_type"]), table(link.edge["to_type"])
        edges[link.edge["kind"], *ends].append(edge_row(link))

    def load(rows: Rows, name: str, options: str, columns: tuple[str, ...], create: str) -> None:
        if scratch and len(rows) >= _COPY_FROM_ROWS:
            _copy(connection, rows, scratch, name, options)
        else:
            structs = [dict(zip(columns, row, strict=True)) for row in rows]
            run(connection, f"UNWIND $rows AS r {create}", {"rows": structs})

    for node_type, rows in nodes.items():
        name, columns = table(node_type), NODE_COLUMNS[node_type]
        load(rows, name, "", columns, f"CREATE (:{name} {{{_properties(columns)}}})")
    for (kind, start, end), rows in edges.items():
        # Matching both ends in one pattern would plan a cross product.
        create = (
            f"WITH r, r.a AS x, r.b AS y MATCH (a:{start} {{id: x}}) "
            f"WITH r, a, y MATCH (b:{end} {{id: y}}) "
            f"CREATE (a)-[:`{kind}` {{{_properties(EDGE_COLUMNS)}}}]->(b)"
        )
        load(rows, kind, f", from='{start}', to='{end}'", ("a", "b", *EDGE_COLUMNS), create)


def _properties(columns: tuple[str, ...]) -> str:
    return ", ".join(f"{name}: r.{name}" for name in columns)


def _copy(connection: kuzu.Connection, rows: Rows, scratch: Path, name: str, options: str) -> None:
    try:
        with scratch.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
        # Kuzu takes the path as a pattern.
        literal = glob.escape(scratch.as_posix()).replace("\\", "\\\\").replace("'", "\\'")
        options = f"header=false, auto_detect=false, parallel=false{options}"
        run(connection, f"COPY `{name}` FROM '{literal}' ({options})")
    finally:
        scratch.unlink(missing_ok=True)
