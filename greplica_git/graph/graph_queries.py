"""The Cypher queries that read the graph. They find only active objects, sorted by id."""

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC
from typing import Any, cast

from greplica_git.graph.engine import Query
from greplica_git.graph.graph_tables import FIELDS, METADATA, table
from greplica_git.schema import objects
from greplica_git.schema.objects import Anchor, ClaimEvent, Edge, EdgeKind, NodeType, PublicClaim
from greplica_git.schema.results import ActiveGraph, Evidence
from greplica_git.store.facts import original_id

_ACTIVE = "{status: 'active'}"


class GraphReader:
    """A reader of the active objects and edges in an open graph database."""

    def __init__(self, query: Query) -> None:
        self.query = query

    def sizes(self) -> dict[str, int]:
        counting = f"MATCH (n:%s {_ACTIVE}) RETURN count(n)"
        return {f"{kind}s": self.query(counting % table(kind))[0][0] for kind in objects.NODE_TYPES}

    def active(self) -> ActiveGraph:
        components, flows = self.nodes("component"), self.nodes("flow")
        claims, sources = self.claims(), self.nodes("source")
        ids = {node["id"] for node in (*components, *flows, *claims, *sources)}
        rivals = [id for id in sorted(ids) if original_id(id) != id and original_id(id) in ids]
        return {
            "components": components,
            "flows": flows,
            "claims": claims,
            "sources": sources,
            "edges": [edge for kind in objects.EDGE_ENDS for edge in self.edges(kind)],
            "conflicts": [{"id": original_id(id), "rival": id} for id in rivals],
        }

    def nodes(self, node_type: NodeType, *more: str) -> list[Any]:
        """Return the active objects of a type, each with its own fields and the columns `more`."""
        names = [*FIELDS[node_type], *more]
        rows = self.query(f"MATCH (n:{table(node_type)} {_ACTIVE}) RETURN {_columns('n', names)}")
        return [_non_null(names, row) for row in sorted(rows, key=lambda row: row[0])]

    def claims(self) -> list[PublicClaim]:
        anchors: dict[str, list[Anchor]] = defaultdict(list)
        for id, _, *place in self.query(
            f"MATCH (c:Claim {_ACTIVE})-[a:anchored_to]->(code) RETURN c.id, a.position, "
            "coalesce(code.file, code.path), a.written ORDER BY a.position"
        ):
            anchors[id].append(_non_null(("file", "symbol"), place))
        claims = self.nodes("claim", "ruling")
        return [objects.to_public_claim(c | {"code_anchors": anchors[c["id"]]}) for c in claims]

    def edges(self, kind: EdgeKind) -> list[Edge]:
        found = []
        for start_type, end_type in objects.EDGE_ENDS[kind]:
            for start, end, id, extra, *typed in self.query(
                f"MATCH (a:{table(start_type)} {_ACTIVE})-[e:`{kind}`]->(b:{table(end_type)} "
                f"{_ACTIVE}) RETURN a.id, b.id, {_columns('e', ['id', 'extra', *METADATA[kind]])}"
            ):
                metadata = _non_null(METADATA[kind], typed) | (json.loads(extra) if extra else {})
                fields = id, kind, start, start_type, end, end_type, metadata or None
                found.append(cast(Edge, _non_null(Edge.__annotations__, fields)))
        return sorted(found, key=lambda edge: (edge["from_id"], edge["to_id"], edge["id"]))

    def evidence(self) -> dict[str, list[Evidence]]:
        """Return each active claim's sources, of any status, by claim id."""
        found = defaultdict(list)
        rows = self.query(
            f"MATCH (c:Claim {_ACTIVE})-[e:evidenced_by]->(s:Source) "
            "RETURN c.id, s.id, s.kind, s.ref, s.title, e.reason, e.quote, s.time, e.line, e.extra"
        )
        for claim, *fields, time, line, extra in sorted(rows, key=lambda row: row[:2]):
            fields.append(time and time.date().isoformat())
            source = dict(zip(Evidence.__annotations__, fields, strict=False))
            commit = json.loads(extra or "{}").get("commit")
            place = _non_null(("line", "commit"), (line or None, commit))
            found[claim].append(cast(Evidence, source | place))
        return found

    def ages(self) -> dict[str, int]:
        """Rank the claims that cite a commit by their latest one, with 0 for the newest."""
        rows = self.query(
            f"MATCH (c:Claim {_ACTIVE})-[:evidenced_by]->(s:Source) WHERE s.time IS NOT NULL "
            "RETURN c.id AS id, max(s.time) AS latest ORDER BY latest DESC, id"
        )
        return {id: place for place, (id, _) in enumerate(rows)}

    def histories(self) -> dict[str, list[ClaimEvent]]:
        """Return each active claim's ledger events, by claim id."""
        found = defaultdict(list)
        for claim, _, time, *fields in self.query(
            f"MATCH (c:Claim {_ACTIVE})-[r:recorded_in]->(m:MemoryCommit) RETURN c.id, r.position, "
            "m.time, m.id, m.author, m.branch, r.action, r.`by`, r.note ORDER BY r.position"
        ):
            event = _non_null(("memory_commit", "author", "branch", "action", "by", "note"), fields)
            event["time"] = time.replace(tzinfo=UTC).isoformat(timespec="microseconds")
            found[claim].append(event)
        return found


def _columns(variable: str, names: Iterable[str]) -> str:
    return ", ".join(f"{variable}.`{name}`" for name in names)


def _non_null(names: Iterable[str], values: Iterable[Any]) -> Any:
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}
