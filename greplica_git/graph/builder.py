"""Building of a new Kuzu database: a CSV file for each table, loaded with `COPY`."""

import csv
import glob
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, cast

from greplica_git.graph.build_process import loader
from greplica_git.graph.graph_tables import FIELDS, METADATA, NODE_TABLES, SCHEMA, table
from greplica_git.schema.objects import EdgeKind, StoredClaim, component_paths
from greplica_git.store.index.object_queries import ProjectionRows

# By node table, or by relationship and the two tables that it joins. None and "" become NULL.
Rows = defaultdict[tuple[str, ...], list[Sequence[object]]]
End = str | tuple[str, str]


class FixRow(NamedTuple):
    """A live fix, with the code that has its lines and the tests that guard it."""

    commit: str
    text: str
    security: bool
    status: str
    protects: Iterable[End]
    guarded_by: Iterable[End]


class CodeRows(NamedTuple):
    """The code graph as table rows. A relationship's end is a path, or a file and a name."""

    files: Iterable[tuple[str, str, str | None]] = ()
    symbols: Iterable[tuple[str, str, str, int, int]] = ()
    relationships: Iterable[tuple[str, End, End, Sequence[object]]] = ()
    fixes: Iterable[FixRow] = ()


def build(folder: Path, stored: ProjectionRows, code: CodeRows | None = None) -> Path:
    """Build a graph database in an empty folder, and return its path."""
    path = folder / "graph.kuzu"
    # Kuzu loads each table on the other core, while the next is being written.
    with loader(path) as load:
        for statement in SCHEMA.split(";"):
            load(statement)
        files = (folder / f"{number}.csv" for number in count())
        for convert in (partial(_object_rows, code=code or CodeRows()), _edge_rows):
            rows = convert(stored)
            for target in sorted(rows, key=len):  # Nodes first.
                load(_copy(next(files), target, rows.pop(target)))
    return path


def _copy(file: Path, target: tuple[str, ...], rows: Iterable[Sequence[object]]) -> str:
    """Write rows to a CSV file, and return the `COPY` statement that loads them."""
    # Kuzu drops one byte order mark, which must not be an id's own.
    with file.open("w", encoding="utf-8-sig", errors="replace", newline="") as stream:
        csv.writer(stream).writerows(rows)  # To Ladybug, a NULL in quotes would be text.
    # Kuzu takes the path as a pattern.
    literal = glob.escape(file.as_posix()).replace("\\", "\\\\").replace("'", "\\'")
    name, *ends = target
    source = f"'{literal}' (header=false, auto_detect=false, parallel=false"
    columns = NODE_TABLES.get(name, {})
    if "STRING[]" not in columns.values():
        tables = ", from='{}', to='{}'".format(*ends) if ends else ""
        return f"COPY `{name}` FROM {source}{tables})"
    # Kuzu's own syntax for a list in a CSV file cannot hold every path.
    text = ", ".join(f"{column} STRING" for column in columns)
    typed = ", ".join(f"string_split({c}, ',')" if t != "STRING" else c for c, t in columns.items())
    return f"COPY {name} FROM (LOAD WITH HEADERS ({text}) FROM {source}) RETURN {typed})"


def _object_rows(stored: ProjectionRows, code: CodeRows) -> Rows:
    from pydantic_core import from_json

    rows: Rows = defaultdict(list)
    code_rows = _CodeRowBuilder(rows, code)
    for fix in code.fixes:
        code_rows.fix(fix, stored.times.get(fix.commit))
    commits: dict[str, Sequence[object]] = {}
    for node_type, status, text in stored.objects:
        node = from_json(text)
        row = [*map(node.get, FIELDS[node_type]), status]
        if node_type == "component":
            row.append(",".join(component_paths(node)))
        elif node_type == "source":
            row += stored.times.get(node["ref"]), node["ref"] in stored.fixes
        elif node_type == "claim":
            row += node["authored"], node.get("ruling")
            code_rows.anchor(node)
            for position, event in enumerate(e for e in node["history"] if "time" in e):
                id = event["memory_commit"]
                commits[id] = id, event["time"], event.get("author"), event.get("branch")
                link = node["id"], id, position, *map(event.get, ("action", "by", "note"))
                rows["recorded_in", "Claim", "MemoryCommit"].append(link)
        rows[table(node_type),].append(row)
    if commits:
        rows["MemoryCommit",] = list(commits.values())
    return rows


def _edge_rows(stored: ProjectionRows) -> Rows:
    from pydantic_core import from_json

    rows: Rows = defaultdict(list)
    for id, kind, start, start_type, end, end_type, metadata in stored.edges:
        row = [start, end, id, *_metadata_columns(kind, from_json(metadata) if metadata else {})]
        rows[kind, table(start_type), table(end_type)].append(row)
    return rows


def _metadata_columns(kind: EdgeKind, metadata: dict[str, Any]) -> list[object]:
    """Split an edge's metadata into its `extra` JSON, followed by its typed columns."""
    columns = METADATA[kind].items()
    typed = [metadata.pop(key) if _fits(metadata.get(key), type) else None for key, type in columns]
    return [json.dumps(metadata) if metadata else None, *typed]


def _fits(value: Any, column: type) -> bool:
    """Return whether a column of this type would store the value unchanged."""
    if type(value) is not column:
        return False
    return bool(value) if isinstance(value, str) else -(1 << 63) < cast(float, value) < 1 << 63


class _CodeRowBuilder:
    """A builder of the `File` and `Symbol` rows for the code graph and for claims' anchors."""

    def __init__(self, rows: Rows, code: CodeRows) -> None:
        self._rows = rows
        self._files: set[str] = set()
        self._symbols: dict[tuple[str, str], int] = {}
        for file in code.files:
            self._file(*file)
        for symbol in code.symbols:
            self._symbol(*symbol)
        for name, start, end, columns in code.relationships:
            (table_a, a), (table_b, b) = self._end(start), self._end(end)
            rows[name, table_a, table_b].append((a, b, *columns))

    def _end(self, end: End) -> tuple[str, object]:
        return ("File", self._file(end)) if isinstance(end, str) else ("Symbol", self._symbol(*end))

    def fix(self, fix: FixRow, time: object) -> None:
        self._rows["Fix",].append((fix.commit, fix.text, time, fix.security, fix.status))
        for name, ends in (("protects", fix.protects), ("guarded_by", fix.guarded_by)):
            for end_table, end in map(self._end, ends):
                self._rows[name, "Fix", end_table].append((fix.commit, end))

    def anchor(self, claim: StoredClaim) -> None:
        # An anchor may give part of a symbol's name, and its baseline has the whole.
        whole_names = {
            (anchor["file"], anchor.get("symbol")): baselines[0].get("symbol")
            for placement in claim["placements"][-1:]
            for anchor, baselines in zip(placement["anchors"], placement["baselines"], strict=True)
        }
        for position, anchor in enumerate(claim["code_anchors"]):
            file, written = self._file(anchor["file"]), anchor.get("symbol")
            end: object = file
            if written:
                end = self._symbol(file, whole_names.get((file, written)) or written)
            target = "anchored_to", "Claim", "Symbol" if written else "File"
            self._rows[target].append((claim["id"], end, position, written))

    def _file(self, path: str, *columns: object) -> str:
        if path not in self._files:
            self._files.add(path)
            self._rows["File",].append((path, *(columns or [None] * 2)))
        return path

    def _symbol(self, file: str, name: str, *columns: object) -> int:
        if (file, name) not in self._symbols:
            id = self._symbols[file, name] = len(self._symbols)
            self._rows["Symbol",].append((id, file, name, *(columns or [None] * 3)))
            self._rows["defines", "File", "Symbol"].append((self._file(file), id))
        return self._symbols[file, name]
