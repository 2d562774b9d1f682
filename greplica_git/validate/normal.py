"""A draft's objects in their normal form, each with the path that it was written at."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from greplica_git.schema.objects import EDGE_ENDS, NODE_TYPES, EdgeKind, Json, NodeType, as_written

DEFAULT_REASON = "The proposal gave this source as evidence."


class WrittenNode(NamedTuple):
    path: str
    type: NodeType
    written: Json

    @property
    def id(self) -> str | None:
        return self.written.get("id")

    def normal(self) -> Json:
        """The object without its short forms. A claim's anchors are still to be checked."""
        written = {"origin": "agent"} | {key: value for key, value in self.written.items() if value}
        node: Json = as_written(self.type, written)
        return node


class End(NamedTuple):
    path: str
    id: str
    declared: NodeType | None = None


class WrittenEdge(NamedTuple):
    path: str
    kind: EdgeKind
    start: End
    end: End
    metadata: Json | None
    id: str | None = None


def items(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """The well-formed items of a list, or a lone value, with their paths."""
    if isinstance(value, list):
        yield from ((f"{path}[{n}]", item) for n, item in enumerate(value) if item is not None)
    elif value is not None:
        yield path, value


def nodes(document: Json) -> list[WrittenNode]:
    creates = document.get("creates") or {}
    return [
        WrittenNode(path, node_type, written)
        for node_type in NODE_TYPES
        for path, written in items(creates.get(f"{node_type}s"), f"creates.{node_type}s")
    ]


def edges(document: Json, written_nodes: list[WrittenNode]) -> Iterator[WrittenEdge]:
    """The `edges` list comes first, so that its metadata wins over a short form's default."""
    for path, edge in items((document.get("creates") or {}).get("edges"), "creates.edges"):
        start, end = (_end(path, edge, side) for side in ("from", "to"))
        if start and end and edge.get("kind"):
            yield WrittenEdge(path, edge["kind"], start, end, edge.get("metadata"), edge.get("id"))
    for node in written_nodes:
        for kind in EDGE_ENDS:
            if node.id and kind in node.written:
                metadata = {"reason": DEFAULT_REASON} if kind == "evidenced_by" else None
                start = End(node.path, node.id, node.type)
                for path, target in items(node.written[kind], f"{node.path}.{kind}"):
                    yield WrittenEdge(path, kind, start, End(path, target), metadata)


def _end(path: str, edge: Json, side: str) -> End | None:
    key = f"{side}_id" if f"{side}_id" in edge else side
    return End(f"{path}.{key}", edge[key], edge.get(f"{side}_type")) if edge.get(key) else None
