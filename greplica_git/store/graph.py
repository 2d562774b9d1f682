"""Reading the Kuzu graph. Its tables are in `tables`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import kuzu

from greplica_git.schema.objects import (
    EDGE_ENDS,
    NODE_TYPES,
    Edge,
    EdgeKind,
    Json,
    NodeType,
    Status,
    StoredClaim,
)
from greplica_git.store.tables import NODE_COLUMNS, node_value, table

# One id is found by its key. A list of ids scans the table, once.
_MOST_BY_KEY = 8


@contextmanager
def connect(path: Path, *, read_only: bool) -> Iterator[kuzu.Connection]:
    """Open the file. The caller holds the store's lock."""
    with (
        # Kuzu's default sizes fail under a memory limit, and its writes go wrong on many threads.
        kuzu.Database(
            path,
            read_only=read_only,
            buffer_pool_size=256 << 20,
            max_db_size=1 << 30,
            max_num_threads=1,
        ) as database,
        kuzu.Connection(database) as connection,
    ):
        yield connection


def run(connection: kuzu.Connection, cypher: str, parameters: Json | None = None) -> list[Any]:
    with cast(kuzu.QueryResult, connection.execute(cypher, parameters)) as result:
        return result.get_all()


class Graph:
    """One worktree's view of the graph. Results are sorted by id."""

    def __init__(self, connection: kuzu.Connection, worktree: str) -> None:
        self._connection = connection
        self._worktree = worktree

    def query(self, cypher: str, **parameters: Any) -> list[Any]:
        return run(self._connection, cypher, parameters)

    def claims(
        self, ids: Iterable[str] | None = None, *, status: Status | None = "active"
    ) -> dict[str, StoredClaim]:
        return cast(dict[str, StoredClaim], self.nodes("claim", ids, status=status))

    def authored(self) -> dict[str, StoredClaim]:
        """Claims of any status that a person or an agent wrote or ruled on."""
        rows = self.query("MATCH (c:Claim) WHERE c.authored = 'true' RETURN c.id")
        return self.claims((id for (id,) in rows), status=None)

    def nodes(
        self,
        node_type: NodeType,
        ids: Iterable[str] | None = None,
        *,
        status: Status | None = "active",
    ) -> dict[str, Json]:
        columns = ", ".join(f"n.{name}" for name in NODE_COLUMNS[node_type])
        where = f"WHERE n.status = '{status}'" if status else ""
        rows = self._from(f"n:{table(node_type)}", ids, f"{where} RETURN {columns}")
        return {row[0]: node_value(node_type, row) for row in sorted(rows, key=lambda r: r[0])}

    def identify(self, ids: Iterable[str]) -> dict[str, tuple[NodeType, Status, str]]:
        """The type, status and version of each id that exists."""
        wanted = set(ids)
        return {
            id: (node_type, status, version)
            for node_type in NODE_TYPES
            for id, status, version in self._from(
                f"n:{table(node_type)}", wanted, "RETURN n.id, n.status, n.version"
            )
        }

    def edges(
        self,
        kind: EdgeKind,
        *,
        start: Iterable[str] | None = None,
        end: Iterable[str] | None = None,
        active: bool = True,
    ) -> list[Edge]:
        """Edges that leave `start` and reach `end`; with `active`, only between active nodes.

        A `supersedes` edge needs only its start to be active, since its end never is.
        """
        starts, ends = (None if ids is None else set(ids) for ids in (start, end))
        tests = ["a.status = 'active'"] if active else []
        if active and kind != "supersedes":
            tests.append("b.status = 'active'")
        if kind == "needs_review":
            tests.append(f"e.worktree = '{self._worktree}'")
        rest = "WHERE " + " AND ".join(tests) if tests else ""
        rest += " RETURN e.id, a.id, b.id, e.metadata"
        found: list[Edge] = []
        for start_type, end_type in EDGE_ENDS[kind]:
            a, e, b = f"a:{table(start_type)}", f"[e:`{kind}`]", f"b:{table(end_type)}"
            if starts is None:
                rows = self._from(b, ends, f"<-{e}-({a}) {rest}")
            else:
                rows = self._from(a, starts, f"-{e}->({b}) {rest}")
            for id, from_id, to_id, metadata in rows:
                if ends is None or to_id in ends:
                    edge: Edge = {
                        "id": id,
                        "kind": kind,
                        "from_id": from_id,
                        "from_type": start_type,
                        "to_id": to_id,
                        "to_type": end_type,
                    }
                    if metadata:
                        edge["metadata"] = json.loads(metadata)
                    found.append(edge)
        return sorted(found, key=lambda edge: (edge["from_id"], edge["to_id"], edge["id"]))

    def evidence(self, ids: Iterable[str]) -> dict[str, list[Json]]:
        """For each claim, its sources, each with the edge's `reason` and `quote`."""
        found: dict[str, list[Json]] = {id: [] for id in ids}
        rest = "-[e:evidenced_by]->(s:Source) RETURN c.id, s.id, e.metadata, s.kind, s.ref, s.title"
        rows = sorted(self._from("c:Claim", found, rest), key=lambda row: row[:3])
        for claim, id, metadata, kind, ref, title in rows:
            said = json.loads(metadata)
            source = {"id": id, "kind": kind, "ref": ref, "title": title or None}
            found[claim].append(source | {key: said.get(key) for key in ("reason", "quote")})
        return found

    def _from(self, node: str, ids: Iterable[str] | None, rest: str) -> list[Any]:
        if ids is None:
            return self.query(f"MATCH ({node}) {rest}")
        wanted = list(set(ids))
        if len(wanted) <= _MOST_BY_KEY:
            cypher = f"MATCH ({node} {{id: $id}}) {rest}"
            return [row for id in wanted for row in self.query(cypher, id=id)]
        return self.query(f"UNWIND $ids AS wanted MATCH ({node} {{id: wanted}}) {rest}", ids=wanted)
