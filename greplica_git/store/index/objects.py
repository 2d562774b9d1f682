"""Objects by their ids, and the edges between them."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, cast

from greplica_git.schema.objects import (
    Component,
    Edge,
    EdgeKind,
    Flow,
    NodeType,
    Origin,
    Source,
    Status,
    StoredClaim,
)
from greplica_git.schema.results import Evidence
from greplica_git.store.index.tables import AMONG, DATED, among

_ACTIVE = "status = 'active'"
_EDGE_FIELDS = tuple(Edge.__annotations__)
_EDGES = f"SELECT {', '.join(_EDGE_FIELDS)} FROM edges"
_IS_ACTIVE = f"(SELECT {_ACTIVE} FROM objects WHERE objects.id = {{}})"
_BOTH_ACTIVE = f"{_IS_ACTIVE.format('from_id')} AND {_IS_ACTIVE.format('to_id')}"
_FOREIGN = (
    "SELECT id FROM objects WHERE authored AND status != 'active' "
    "AND json_extract(value, '$.decision.earlier') AND json_extract(value, '$.decision.held')"
)


class Identity(NamedTuple):
    type: NodeType
    status: Status
    version: str


class Everything(NamedTuple):
    """The rows that the graph is made from. Values and metadata are still JSON text."""

    objects: list[tuple[NodeType, Status, str]]
    edges: list[tuple[Any, ...]]  # The fields of an `Edge`.
    times: dict[str, str]  # By commit, in UTC.
    fixes: Collection[str] = ()  # Commits.


class Objects:
    """Results are sorted by id. With `active` false, objects of any status are found."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.hides_approvals = False

    def claims(self, ids: Iterable[str], *, active: bool = True) -> dict[str, StoredClaim]:
        test = f"id {AMONG} AND type = 'claim' AND {_ACTIVE if active else 1}"
        return self._values(test, among(ids))

    def groups(self, ids: Iterable[str]) -> dict[str, Component | Flow]:
        """Active components and flows."""
        test = f"id {AMONG} AND type IN ('component', 'flow') AND {_ACTIVE}"
        return self._values(test, among(ids))

    def mined(self, ids: Iterable[str]) -> set[str]:
        """Those that nobody wrote or ruled on."""
        query = f"SELECT id FROM objects WHERE id {AMONG} AND NOT authored"
        return {id for (id,) in self._db.execute(query, [among(ids)])}

    def sources(self, ids: Iterable[str]) -> dict[str, Source]:
        """Of any status, since a source that was superseded is still evidence."""
        return self._values(f"id {AMONG} AND type = 'source'", among(ids))

    def decisions(self) -> list[StoredClaim]:
        """Of any status: the ledger's decisions, and whatever else has a ruling or awaits one."""
        test = "authored AND (kind = 'decision' OR ruled OR status = 'pending')"
        return list(self._values(test).values())

    def written(self) -> list[StoredClaim]:
        """The active claims that someone wrote or ruled on."""
        return list(self._values(f"authored AND type = 'claim' AND {_ACTIVE}").values())

    def written_by(self, origin: Origin) -> dict[str, StoredClaim]:
        """The ledger's claims of one origin, of any status."""
        return self._values("authored AND origin = ?", origin)

    def texts(self) -> dict[str, str]:
        """The text of every claim, of any status."""
        query = "SELECT id, json_extract(value, '$.text') FROM objects WHERE type = 'claim'"
        return dict(self._db.execute(f"{query} ORDER BY id"))

    def identify(self, ids: Iterable[str]) -> dict[str, Identity]:
        """Each id that exists."""
        query = f"SELECT id, type, status, version FROM objects WHERE id {AMONG} ORDER BY id"
        return {id: Identity(*rest) for id, *rest in self._db.execute(query, [among(ids)])}

    def claims_starting(self, start: str, many: int) -> list[str]:
        query = (
            "SELECT id FROM objects WHERE id >= ?1 AND id <= ?1 || char(1114111) "
            "AND type = 'claim' ORDER BY id LIMIT ?2"
        )
        return [id for (id,) in self._db.execute(query, (start, many))]

    def leaving(self, ids: Iterable[str], *kinds: EdgeKind, active: bool = True) -> list[Edge]:
        return self._edges(f"from_id {AMONG} AND kind {AMONG}", active, among(ids), among(kinds))

    def reaching(self, ids: Iterable[str], *kinds: EdgeKind, active: bool = True) -> list[Edge]:
        return self._edges(f"to_id {AMONG} AND kind {AMONG}", active, among(ids), among(kinds))

    def onward(self, ids: Iterable[str], kind: EdgeKind) -> list[Edge]:
        """The edges of every path of one kind that starts at these objects, of any status."""
        reached = (
            "WITH RECURSIVE reached(id) AS (SELECT value FROM json_each(?1) UNION SELECT to_id "
            "FROM reached JOIN edges ON from_id = reached.id AND kind = ?2) SELECT id FROM reached"
        )
        return self._edges(f"from_id IN ({reached}) AND kind = ?2", False, among(ids), kind)

    def evidence(self, ids: Iterable[str]) -> dict[str, list[Evidence]]:
        """For each claim, its sources."""
        found: dict[str, list[Evidence]] = {id: [] for id in ids}
        edges = self.leaving(found, "evidenced_by", active=False)
        sources = self.sources(edge["to_id"] for edge in edges)
        dated = f"SELECT id, date(time, 'unixepoch') FROM commits WHERE id {AMONG} AND {DATED}"
        dates = dict(self._db.execute(dated, [among(source["ref"] for source in sources.values())]))
        for edge in edges:
            source, said = sources[edge["to_id"]], edge.get("metadata", {})
            evidence: Evidence = {
                "id": source["id"],
                "kind": source["kind"],
                "ref": source["ref"],
                "title": source.get("title"),
                "reason": said.get("reason"),
                "quote": said.get("quote"),
                "date": dates.get(source["ref"]),
            }
            if source["kind"] == "document" and type(said.get("line")) is int:
                evidence["line"] = said["line"]
                if isinstance(said.get("commit"), str):
                    evidence["commit"] = said["commit"]
            found[edge["from_id"]].append(evidence)
        return found

    def written_about(self, id: str, many: int) -> list[str]:
        """Of the claims that the ledger last put under a component or a flow, the active ones."""
        latest = (
            "SELECT rowid FROM edges WHERE to_id = ? AND kind = 'about' AND written > '' "
            "ORDER BY written DESC LIMIT ?"
        )
        return [edge["from_id"] for edge in self._edges(f"rowid IN ({latest})", True, id, many)]

    def written_edge_ids(self, ids: Iterable[str]) -> set[str]:
        """Those that the ledger has used, even for an edge whose end is absent."""
        query = (
            "SELECT json_extract(body, '$.id') AS id FROM facts WHERE other != '' "
            f"AND input IN (SELECT rowid FROM inputs WHERE time IS NOT NULL) AND id {AMONG}"
        )
        wanted = list(ids)
        return {id for (id,) in self._db.execute(query, [among(wanted)])} if wanted else set()

    def everything(self) -> Everything:
        """All but what may be another project's words, since any agent can query the graph."""
        objects = f"SELECT type, status, value FROM objects WHERE id NOT IN ({_FOREIGN})"
        edges = f"{_EDGES} WHERE from_id NOT IN ({_FOREIGN}) AND to_id NOT IN ({_FOREIGN})"
        return Everything(
            self._db.execute(objects).fetchall(),
            self._db.execute(edges).fetchall(),
            dict(
                self._db.execute(
                    f"SELECT id, datetime(time, 'unixepoch') FROM commits WHERE {DATED}"
                )
            ),
            {id for (id,) in self._db.execute("SELECT id FROM commits WHERE fix AND NOT noise")},
        )

    def _values(self, test: str, *values: object) -> dict[str, Any]:
        rows = self._db.execute(f"SELECT id, value FROM objects WHERE {test}", values)
        found = {id: json.loads(value) for id, value in sorted(rows)}
        for value in found.values() if self.hides_approvals else ():
            if value.get("ruling") == "approved":
                del value["ruling"]
        return found

    def _edges(self, test: str, active: bool, *values: object) -> list[Edge]:
        query = f"{_EDGES} WHERE {test} AND {_BOTH_ACTIVE if active else 1}"
        found = []
        for *ends, metadata in self._db.execute(f"{query} ORDER BY from_id, to_id, id", values):
            fields = (*ends, json.loads(metadata)) if metadata else ends
            found.append(cast(Edge, dict(zip(_EDGE_FIELDS, fields, strict=False))))
        return found
