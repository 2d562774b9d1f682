"""Stored records, cut into facts that each concern one object.

An object's state depends only on the facts that name it, so a new or removed file needs only
those objects replayed, and the order in which files arrive cannot matter.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from greplica_git.schema.objects import (
    Edge,
    Json,
    MemoryCommit,
    NodeType,
    Segment,
    canonical,
    digest,
    nodes_of,
)

MINED, LEDGER, AUDIT = "0", "1", "2"
_RIVAL = re.compile(r"~[0-9a-f]{8}$")


class Fact(NamedTuple):
    """Facts sort into replay order."""

    record: str  # Its layer, then the record's place in that layer.
    position: int
    kind: str  # A node type, an edge kind, or "ruling".
    subject: str  # The object's id; for an edge, its start.
    other: str  # An edge's end.
    body: str

    @property
    def layer(self) -> str:
        return self.record[0]


def family(id: str) -> str:
    """The id that an object was written with. See `rival_id`."""
    return _RIVAL.sub("", id) if "~" in id else id


def rival_id(id: str, version: str) -> str:
    """Where an object lives when another with different content took its id first."""
    return f"{id}~{version}"


def version_of(node_type: NodeType, node: Json) -> str:
    """Equal for two objects of one id when they say the same."""
    if node.get("origin") == "mined":
        said: object = "mined"  # Its id comes from its commit; clones may anchor it differently.
    elif node.get("origin") == "session":
        said = node["text"]
    else:
        said = {key: value for key, value in node.items() if key != "id"}
    return digest(node_type, canonical(said), length=8)


def of_segment(name: str, segment: Segment) -> Iterator[Fact]:
    record, creates = MINED + name, segment["proposal"]["creates"]
    set_aside = set(segment["set_aside"])
    event = {"action": "create", "memory_commit": segment["id"]}
    for node_type, node in nodes_of(creates):
        body: Json = {"node": node}
        if node_type == "claim":
            body["event"] = event
            body["placements"] = segment["placements"].get(node["id"], [])
            body["set_aside"] = node["id"] in set_aside
        yield Fact(record, 0, node_type, node["id"], "", json.dumps(body))
    for edge in creates["edges"]:
        yield _of_edge(record, edge, {})


def of_commit(commit: MemoryCommit) -> Iterator[Fact]:
    record, creates = f"{LEDGER}{commit['time']}{commit['id']}", commit["proposal"]["creates"]
    fields: Json = dict(commit)
    event: Json = {key: fields[key] for key in ("time", "author", "branch") if key in fields}
    event["memory_commit"] = commit["id"]
    meant = dict(commit["meant"])
    for node_type, node in nodes_of(creates):
        id = node["id"]
        meant[id] = version_of(node_type, node)
        body: Json = {"node": node | {"id": family(id)}}
        if node_type == "claim":
            body["event"] = event | {"action": "create"}
            body["placements"] = [commit["placements"][id]] if id in commit["placements"] else []
            body["decision"] = commit["decisions"].get(id)
        yield Fact(record, 0, node_type, family(id), "", json.dumps(body))
    for edge in creates["edges"]:
        yield _of_edge(record, edge, meant)
    for position, ruling in enumerate(commit["rulings"], 1):
        body = {"ruling": ruling, "event": event, "meant": meant.get(ruling["claim"])}
        yield Fact(record, position, "ruling", family(ruling["claim"]), "", json.dumps(body))


def of_findings(worktree: str, edges: list[Edge]) -> Iterator[Fact]:
    for edge in edges:
        yield _of_edge(AUDIT + worktree, edge, {})


def _of_edge(record: str, edge: Edge, meant: dict[str, str]) -> Fact:
    start, end = edge["from_id"], edge["to_id"]
    body = json.dumps({"edge": edge, "meant": [meant.get(start), meant.get(end)]})
    return Fact(record, 0, edge["kind"], family(start), family(end), body)
