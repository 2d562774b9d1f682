"""The graph's table definitions. Those of objects and edges are derived from their types."""

from collections.abc import Iterator
from typing import get_origin, get_type_hints

from greplica_git.schema.objects import EDGE_ENDS, NODES, EdgeKind, NodeType

Columns = dict[str, str]  # By name, the type.

# An object's own fields. Its anchors are relationships, and most of the others are text.
FIELDS: dict[NodeType, list[str]] = {
    node_type: [name for name, hint in get_type_hints(node).items() if get_origin(hint) is not list]
    for node_type, node in NODES.items()
}
# The columns that are derived, or are not text.
_TYPED: dict[NodeType, Columns] = {
    "component": {"paths": "STRING[]"},
    "claim": {"explains": "BOOLEAN", "authored": "BOOLEAN", "ruling": "STRING"},
    "source": {"time": "TIMESTAMP", "fix": "BOOLEAN"},  # A commit's.
}
# Metadata that has a column. Other keys, and values of another type, are JSON text in `extra`.
METADATA: dict[EdgeKind, dict[str, type]] = {kind: {} for kind in EDGE_ENDS} | {
    "touches": {"support": int, "confidence": float, "lift": float},
    "evidenced_by": {"reason": str, "quote": str, "line": int},
    "needs_review": {"reason": str, "file": str, "symbol": str, "commit": str},
}
_TYPES = {str: "STRING", int: "INT64", float: "DOUBLE"}


def table(node_type: NodeType) -> str:
    return node_type.capitalize()


# The first column is the key.
NODE_TABLES: dict[str, Columns] = {
    **{
        table(node_type): dict.fromkeys([*names, "status"], "STRING") | _TYPED.get(node_type, {})
        for node_type, names in FIELDS.items()
    },
    # One that only a claim's anchor names, such as a folder, has no role, kind or lines.
    "File": {"path": "STRING", "role": "STRING", "language": "STRING"},
    "Symbol": {"id": "INT64", "file": "STRING", "name": "STRING", "kind": "STRING"}
    | {"line": "INT64", "last_line": "INT64"},
    "Fix": {"commit": "STRING", "text": "STRING", "time": "TIMESTAMP", "security": "BOOLEAN"}
    | {"status": "STRING"},
    "MemoryCommit": {"id": "STRING", "time": "TIMESTAMP", "author": "STRING", "branch": "STRING"},
}
_FILE_TO_FILE = [("File", "File")]
_CODE_TO_SYMBOL = [("Symbol", "Symbol"), ("File", "Symbol")]
_CLAIM_TO_CODE = [("Claim", "Symbol"), ("Claim", "File")]
# The pairs of tables that each joins, and its columns.
RELATIONSHIPS: dict[str, tuple[list[tuple[str, str]], Columns]] = {
    **{
        kind: (
            [(table(start), table(end)) for start, end in ends],
            {"id": "STRING", "extra": "STRING"} | {k: _TYPES[t] for k, t in METADATA[kind].items()},
        )
        for kind, ends in EDGE_ENDS.items()
    },
    # `written` is the symbol as the claim spells it, which may be the end of its name.
    "anchored_to": (_CLAIM_TO_CODE, {"position": "INT64", "written": "STRING"}),
    "defines": ([("File", "Symbol")], {}),
    "imports": (_FILE_TO_FILE, {}),
    # One for each pair. `line` is the first of its `sites`.
    "calls": (_CODE_TO_SYMBOL, {"line": "INT64", "sites": "INT64", "sure": "BOOLEAN"}),
    "uses": (_CODE_TO_SYMBOL, {"line": "INT64"}),
    "overrides": ([("Symbol", "Symbol")], {}),
    "changes_with": (_FILE_TO_FILE, {"support": "INT64", "confidence": "DOUBLE", "lift": "DOUBLE"}),
    "protects": ([("Fix", "Symbol"), ("Fix", "File")], {}),
    "guarded_by": ([("Fix", "Symbol"), ("Fix", "File")], {}),
    # A claim's history in the ledger.
    "recorded_in": (
        [("Claim", "MemoryCommit")],
        {"position": "INT64", "action": "STRING", "by": "STRING", "note": "STRING"},
    ),
}


def _statements() -> Iterator[str]:
    def declared(columns: Columns) -> list[str]:
        return [f"`{name}` {type}" for name, type in columns.items()]

    for name, columns in NODE_TABLES.items():
        parts = [*declared(columns), f"PRIMARY KEY ({next(iter(columns))})"]
        yield f"CREATE NODE TABLE {name}({', '.join(parts)})"
    for name, (pairs, columns) in RELATIONSHIPS.items():
        parts = [*(f"FROM {start} TO {end}" for start, end in pairs), *declared(columns)]
        yield f"CREATE REL TABLE `{name}`({', '.join(parts)})"


SCHEMA = ";".join(_statements())
