"""A few objects and their neighbours, replayed from the index's facts.

Opening Kuzu and planning a first query cost more than all the rest of an answer, so what runs on
every prompt reads here. The graph is made from the same facts by the same replay.
"""

import json
import sqlite3
from collections.abc import Iterable
from typing import cast

from greplica_git.schema.objects import NODE_TYPES, Edge, EdgeKind, Json, StoredClaim
from greplica_git.store.facts import AUDIT, LEDGER, Fact, family
from greplica_git.store.fulltext import AMONG
from greplica_git.store.replay import Node, State, replay

_FACTS = f"SELECT {', '.join(Fact._fields)} FROM facts"


class Lookup:
    """Only active objects are found. Results are sorted by id."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def nodes(self, ids: Iterable[str]) -> dict[str, Node]:
        """Claims, components and flows."""
        active = self._active(ids)
        nodes = replay(self._about(active, (*NODE_TYPES, "ruling"))).nodes
        for id in active:
            if nodes[id].type != "claim":
                del nodes[id].value["status"]
        return {id: nodes[id] for id in sorted(active)}

    def claims(self, ids: Iterable[str]) -> dict[str, StoredClaim]:
        found = self.nodes(ids).items()
        return {id: cast(StoredClaim, node.value) for id, node in found if node.type == "claim"}

    def evidence(self, ids: Iterable[str]) -> dict[str, list[Json]]:
        """For each claim, its sources, each with the edge's `reason` and `quote`."""
        found: dict[str, list[Json]] = {id: [] for id in ids}
        state = self._with_ends(self._about(found, ("evidenced_by",)))
        for edge in _sorted(state):
            if edge["from_id"] in found:
                source, said = state.nodes[edge["to_id"]].value, edge.get("metadata", {})
                found[edge["from_id"]].append(
                    {key: source.get(key) for key in ("id", "kind", "ref", "title")}
                    | {key: said.get(key) for key in ("reason", "quote")}
                )
        return found

    def leaving(self, ids: Iterable[str], *kinds: EdgeKind) -> list[Edge]:
        wanted = set(ids)
        return [e for e in self._edges(self._about(wanted, kinds)) if e["from_id"] in wanted]

    def reaching(self, ids: Iterable[str], *kinds: EdgeKind) -> list[Edge]:
        wanted = set(ids)
        query = f"{_FACTS} WHERE other {AMONG} AND other != '' AND kind {AMONG}"
        facts = self._select(query, _families(wanted), json.dumps(kinds))
        return [edge for edge in self._edges(facts) if edge["to_id"] in wanted]

    def written_about(self, id: str, many: int) -> list[str]:
        """The claims that the ledger last put under a component or a flow."""
        query = (
            f"{_FACTS} WHERE other = ? AND other != '' AND kind = 'about' "
            f"AND record > '{LEDGER}' AND record < '{AUDIT}' ORDER BY record DESC LIMIT ?"
        )
        edges = self._edges(self._select(query, family(id), many))
        return [edge["from_id"] for edge in edges if edge["to_id"] == id]

    def _edges(self, facts: list[Fact]) -> list[Edge]:
        edges = _sorted(self._with_ends(facts))
        active = self._active(id for edge in edges for id in (edge["from_id"], edge["to_id"]))
        return [edge for edge in edges if {edge["from_id"], edge["to_id"]} <= active]

    def _with_ends(self, edges: list[Fact]) -> State:
        ends = {id for fact in edges for id in (fact.subject, fact.other)}
        return replay([*edges, *self._about(ends, NODE_TYPES)])

    def _active(self, ids: Iterable[str]) -> set[str]:
        query = f"SELECT id FROM objects WHERE id {AMONG} AND active"
        return {id for (id,) in self._db.execute(query, (json.dumps(list(ids)),))}

    def _about(self, ids: Iterable[str], kinds: tuple[str, ...]) -> list[Fact]:
        query = f"{_FACTS} WHERE subject {AMONG} AND kind {AMONG}"
        return self._select(query, _families(ids), json.dumps(kinds))

    def _select(self, query: str, *values: object) -> list[Fact]:
        # A shared memory commit is in two folders, and counts once.
        return list(set(map(Fact._make, self._db.execute(query, values))))


def _families(ids: Iterable[str]) -> str:
    return json.dumps(list({family(id) for id in ids}))


def _sorted(state: State) -> list[Edge]:
    edges = (link.edge for link in state.links)
    return sorted(edges, key=lambda edge: (edge["from_id"], edge["to_id"], edge["id"]))
