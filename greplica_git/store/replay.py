"""Facts in, objects out: the one place that says what the ledger and the mined layer mean."""

import json
from collections.abc import Iterable
from typing import NamedTuple, cast

from greplica_git.schema.objects import NODE_TYPES, Edge, Json, NodeType, Placement
from greplica_git.store.facts import AUDIT, LEDGER, MINED, Fact, family, rival_id, version_of

# What is not accepted replaces nothing.
_UNACCEPTED = ("pending", "rejected")


class Node(NamedTuple):
    type: NodeType
    version: str
    value: Json  # The object, with its `status`. A claim is a StoredClaim.


class Link(NamedTuple):
    edge: Edge
    worktree: str  # For needs_review, the worktree whose audit found it.


class State(NamedTuple):
    nodes: dict[str, Node]
    links: list[Link]


def replay(facts: Iterable[Fact]) -> State:
    """An edge or a ruling whose target is absent has no effect until it appears."""
    nodes: dict[str, Node] = {}
    mined: dict[str, Fact] = {}
    later = []
    for fact in sorted(facts):
        if fact.kind not in NODE_TYPES:
            later.append(fact)
        elif fact.layer == MINED:
            mined[fact.subject] = fact
        else:
            _define(nodes, _node(fact))
    nodes |= {id: _node(fact) for id, fact in mined.items() if id not in nodes}
    links: dict[tuple[str, ...], Link] = {}
    for fact in later:
        body = json.loads(fact.body)
        if fact.kind == "ruling":
            node = _find(nodes, body["ruling"]["claim"], body["meant"])
            if node and node.type == "claim":
                _rule(node.value, body["ruling"], body["event"])
        elif not _outdated(fact, mined) and (edge := _edge(nodes, body)):
            worktree = fact.record[1:] if fact.layer == AUDIT else ""
            key = (edge["id"], edge["kind"], edge["from_id"], edge["to_id"], worktree)
            links.setdefault(key, Link(edge, worktree))
    _settle(nodes, links.values())
    return State(nodes, list(links.values()))


def _node(fact: Fact) -> Node:
    body, node_type = json.loads(fact.body), cast(NodeType, fact.kind)
    value = body["node"] | {"status": "set_aside" if body.get("set_aside") else "active"}
    if node_type == "claim":
        value["authored"] = fact.layer == LEDGER
        value["placements"] = body["placements"]
        value["history"] = [body["event"]]
        if decision := body.get("decision"):
            value["decision"] = decision
            value["status"] = "active" if decision["aware"] else "pending"
    return Node(node_type, version_of(node_type, body["node"]), value)


def _define(nodes: dict[str, Node], node: Node) -> None:
    """The first to use an id keeps it. One that says something else lives on beside it."""
    id = node.value["id"]
    if id in nodes and nodes[id].version != node.version:
        id = node.value["id"] = rival_id(id, node.version)
    kept = nodes.setdefault(id, node)
    if kept is not node:
        for placement in node.value.get("placements", ()):
            _add_baselines(kept.value, placement)


def _find(nodes: dict[str, Node], id: str, version: str | None) -> Node | None:
    if version is None:
        return nodes.get(id)
    return nodes.get(rival_id(family(id), version)) or nodes.get(family(id))


def _rule(claim: Json, ruling: Json, event: Json) -> None:
    action = ruling["action"]
    claim["authored"] = True
    claim["history"].append(event | {k: ruling[k] for k in ("action", "by", "note") if k in ruling})
    if placement := ruling.get("placement"):
        if action == "reanchor" or not _add_baselines(claim, placement):
            claim["placements"].append(placement)
            claim["code_anchors"] = placement["anchors"]
    elif action == "retire":
        claim["status"] = "retired"
    elif action in ("approve", "reject"):
        claim["ruling"] = "approved" if action == "approve" else "rejected"
        claim["status"] = "active" if action == "approve" else "rejected"


def _add_baselines(claim: Json, new: Placement) -> bool:
    """Add to the claim's latest placement that has these anchors, if it has one."""
    for placement in reversed(claim["placements"]):
        if placement["anchors"] == new["anchors"]:
            for known, added in zip(placement["baselines"], new["baselines"], strict=True):
                known.extend([baseline for baseline in added if baseline not in known])
            return True
    return False


def _outdated(fact: Fact, mined: dict[str, Fact]) -> bool:
    """A mined claim that was anchored anew has left what it used to be about."""
    claim = mined.get(fact.subject)
    return fact.kind == "about" and claim is not None and fact.record < claim.record


def _edge(nodes: dict[str, Node], body: Json) -> Edge | None:
    edge: Edge = body["edge"]
    start = _find(nodes, edge["from_id"], body["meant"][0])
    end = _find(nodes, edge["to_id"], body["meant"][1])
    if not start or not end or (start.type, end.type) != (edge["from_type"], edge["to_type"]):
        return None
    if start.value["id"] != family(edge["from_id"]) or end.value["id"] != family(edge["to_id"]):
        edge["id"] += f"~{start.version}{end.version}"
    edge["from_id"], edge["to_id"] = start.value["id"], end.value["id"]
    return edge


def _settle(nodes: dict[str, Node], links: Iterable[Link]) -> None:
    """Take superseded objects out of the active graph."""
    replaced = [
        nodes[link.edge["to_id"]].value
        for link in links
        if link.edge["kind"] == "supersedes"
        and nodes[link.edge["from_id"]].value["status"] not in _UNACCEPTED
    ]
    for value in replaced:
        if value["status"] in ("active", "pending", "set_aside"):
            value["status"] = "superseded"
