"""The graph's tables, and how objects become rows."""

import json

from greplica_git.schema.objects import EDGE_ENDS, Json, NodeType
from greplica_git.store.replay import Link, Node

_COMMON = ("status", "version")
# Every column is a STRING; `code_anchors`, `authored`, `detail` and `metadata` hold JSON text.
NODE_COLUMNS: dict[NodeType, tuple[str, ...]] = {
    "component": ("id", "name", "code_anchor", *_COMMON),
    "flow": ("id", "name", *_COMMON),
    "claim": (
        "id",
        "kind",
        "text",
        "truth",
        "intent",
        "origin",
        "code_anchors",
        "authored",
        "detail",
        *_COMMON,
    ),
    "source": ("id", "kind", "ref", "title", *_COMMON),
}
EDGE_COLUMNS = ("id", "metadata", "worktree")


def table(node_type: NodeType) -> str:
    return node_type.capitalize()


def _schema() -> list[str]:
    def columns(names: tuple[str, ...]) -> str:
        return ", ".join(f"{name} STRING" for name in names)

    statements = [
        f"CREATE NODE TABLE {table(node_type)}({columns(names)}, PRIMARY KEY (id))"
        for node_type, names in NODE_COLUMNS.items()
    ]
    for kind, ends in EDGE_ENDS.items():
        pairs = ", ".join(f"FROM {table(start)} TO {table(end)}" for start, end in ends)
        statements.append(f"CREATE REL TABLE `{kind}`({pairs}, {columns(EDGE_COLUMNS)})")
    return statements


SCHEMA = ";".join(_schema())


def node_row(node: Node) -> list[str]:
    """A missing value is the empty string, which is also what a CSV file can say."""
    names = NODE_COLUMNS[node.type]
    fields = node.value | {"version": node.version}
    if node.type == "claim":
        fields["detail"] = json.dumps({k: v for k, v in node.value.items() if k not in names})
        fields["authored"] = json.dumps(node.value["authored"])
        fields["code_anchors"] = json.dumps(node.value["code_anchors"])
    return [fields.get(name, "") for name in names]


def node_value(node_type: NodeType, row: list[str | None]) -> Json:
    value: Json = {k: v for k, v in zip(NODE_COLUMNS[node_type], row, strict=True) if v}
    del value["version"]
    if node_type == "claim":
        value["code_anchors"] = json.loads(value["code_anchors"])
        value["authored"] = value["authored"] == "true"
        value |= json.loads(value.pop("detail"))
    else:
        del value["status"]
    return value


def edge_row(link: Link) -> list[str]:
    edge = link.edge
    metadata = json.dumps(edge["metadata"]) if edge.get("metadata") else ""
    return [edge["from_id"], edge["to_id"], edge["id"], metadata, link.worktree]
