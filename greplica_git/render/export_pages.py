"""Export of the active graph as linked Markdown pages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from greplica_git.schema import objects
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import Component, Edge, EdgeKind, Flow, NodeType, PublicClaim
from greplica_git.schema.results import ActiveGraph, ExportResult
from greplica_git.system.files import remove
from greplica_git.text.escaping import code, escape, link, shorten

_PAGE_TYPES: tuple[NodeType, ...] = ("component", "flow", "claim")
# The heading of an edge's list on the page of its start, and on the page of its end.
_EDGE_HEADINGS: dict[EdgeKind, tuple[str, str]] = {
    "contains": ("Contains", "Part of"),
    "touches": ("Components", "Flows"),
    "about": ("About", "Claims"),
}
_INDEX = "index.md"


def export(graph: ActiveGraph, dates: dict[str, str], folder: Path) -> ExportResult:
    """Write the pages. `dates` has the day of each commit."""
    texts = _ExportPages(graph, dates).pages()
    pages = {name: f"{text}\n\n{_footer(name)}".encode() for name, text in texts}
    ours = _exported_pages(folder, pages)
    for name, data in pages.items():
        if ours.get(name) != data:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    gone = ours.keys() - pages.keys()
    for name in gone:
        remove(folder / name)
    return {"folder": str(folder), "pages": len(pages), "removed": len(gone)}


def _footer(name: str) -> str:
    """Return a page's footer. It names the page, so a renamed copy counts as the user's file."""
    return f"<!-- {name} is written by `greplica graph export`, which replaces any edit. -->\n"


def _exported_pages(folder: Path, pages: dict[str, bytes]) -> dict[str, bytes]:
    """Return the pages of earlier exports. Raise if another file is in a new page's way."""
    subfolders = [folder / f"{type}s" for type in _PAGE_TYPES]
    taken = [path for path in (folder, *subfolders) if path.exists() and not path.is_dir()]
    taken += filter(Path.is_symlink, subfolders)
    ours = {}
    for path in [folder / _INDEX, *(path for sub in subfolders for path in sub.glob("*.md"))]:
        name = path.relative_to(folder).as_posix()
        data = path.read_bytes() if path.is_file() and not path.is_symlink() else None
        # A write that was cut short leaves the start of its page.
        cut_short = data is not None and name in pages and pages[name].startswith(data)
        if data is not None and (cut_short or _footer(name).strip().encode() in data):
            ours[name] = data
        elif name in pages and (path.exists() or path.is_symlink()):
            taken.append(path)
    if taken:
        raise GreplicaError(f"{taken[0]} is not from an export; move it, or choose another folder")
    return ours


class _ExportPages:
    """The pages of an export: an index, and one for each component, flow and claim."""

    def __init__(self, graph: ActiveGraph, dates: dict[str, str]) -> None:
        self._dates = dates
        self._nodes: dict[str, dict[str, Any]] = {type: {} for type in objects.NODE_TYPES}
        for type, node in objects.nodes_of(graph):
            self._nodes[type][node["id"]] = node
        self._lists: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for kind, (forward, backward) in _EDGE_HEADINGS.items():
            for edge in (edge for edge in graph["edges"] if edge["kind"] == kind):
                start, end = (edge["from_type"], edge["from_id"]), (edge["to_type"], edge["to_id"])
                self._lists[start[1]][forward].append(self._entry(*end, "../"))
                self._lists[end[1]][backward].append(self._entry(*start, "../"))
        for edge in (edge for edge in graph["edges"] if edge["kind"] == "evidenced_by"):
            self._lists[edge["from_id"]]["Evidence"].append(self._evidence(edge))

    def pages(self) -> Iterator[tuple[str, str]]:
        yield _INDEX, self._index()
        for type in _PAGE_TYPES:
            for id, node in self._nodes[type].items():
                opening = _claim_header(node) if type == "claim" else _group_header(type, node)
                parts = [*opening, *_sections(self._lists[id]), link("Index", f"../{_INDEX}")]
                yield _page_name(type, id), "\n\n".join(parts)

    def _index(self) -> str:
        loose = [id for id in self._nodes["claim"] if "About" not in self._lists[id]]
        lists = {
            "Components": sorted(self._entry("component", id) for id in self._nodes["component"]),
            "Flows": sorted(self._entry("flow", id) for id in self._nodes["flow"]),
            "Claims about no component or flow": [self._entry("claim", id) for id in loose],
        }
        counts = ", ".join(f"{type}s: {len(self._nodes[type])}" for type in _PAGE_TYPES)
        return "\n\n".join(["# Repository memory", f"{counts.capitalize()}.", *_sections(lists)])

    def _entry(self, type: NodeType, id: str, up: str = "") -> str:
        node = self._nodes[type][id]
        label = link(shorten(node.get("name") or node["text"], 160), up + _page_name(type, id))
        return f"- {node['kind']}: {label}" if type == "claim" else f"- {label}"

    def _evidence(self, edge: Edge) -> str:
        source, metadata = self._nodes["source"][edge["to_id"]], edge.get("metadata", {})
        lines = [f"- {source['kind'].replace('_', ' ')} {code(source['ref'])}"]
        lines[0] += f", line {escape(str(metadata['line']))}" if "line" in metadata else ""
        details = self._dates.get(source["ref"]), source.get("title"), metadata.get("reason")
        lines += [escape(str(detail)) for detail in details if detail]
        quote = f"\n  > {escape(str(metadata['quote']))}" if metadata.get("quote") else ""
        return " · ".join(lines) + quote


def _page_name(type: NodeType, id: str) -> str:
    """Return a portable path, distinct even for ids that differ only in case or punctuation."""
    slug = "-".join(re.findall("[a-z0-9]+", id.lower().removeprefix(type)))[:60]
    return f"{type}s/{slug or type}-{objects.digest(id, length=10)}.md"


def _claim_header(claim: PublicClaim) -> list[str]:
    fields = [key for key in ("truth", "intent", "origin", "ruling") if key in claim]
    facts = [f"- {key}: {claim.get(key)}" for key in fields]
    facts += [f"- anchor: {code(objects.anchor_text(anchor))}" for anchor in claim["code_anchors"]]
    text = ("> " if claim["origin"] in ("mined", "session") else "") + escape(claim["text"])
    return [f"# {claim['kind'].capitalize()} {code(claim['id'])}", text, "\n".join(facts)]


def _group_header(type: NodeType, node: Component | Flow) -> list[str]:
    paths = ", ".join(map(code, objects.component_paths(node)))
    summary = f"{type.capitalize()} {code(node['id'])}" + (f" in {paths}" if paths else "")
    sentence = [f"> {escape(str(node.get('summary')))}"] if node.get("summary") else []
    return [f"# {escape(node['name'])}", summary, *sentence]


def _sections(lists: dict[str, list[str]]) -> list[str]:
    return ["\n".join([f"## {name}", "", *entries]) for name, entries in lists.items() if entries]
