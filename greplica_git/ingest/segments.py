"""Writing an ingest's results to the mined layer, as an increment or as a new compacted base."""

from collections import Counter
from functools import reduce
from typing import cast

from greplica_git.ingest.history_walk import chain_renames
from greplica_git.ingest.mined_erasure import forget
from greplica_git.ingest.mined_results import MinedResults
from greplica_git.ingest.miner_state import TrackedClaim
from greplica_git.schema.objects import (
    CommitRecord,
    Creates,
    Json,
    Ruling,
    Runs,
    Segment,
    canonical,
    digest,
    is_replaced_edge,
)
from greplica_git.store.mined import MinedLayer

# A layer of this many files is folded into one.
MAX_SEGMENT_FILES = 64
_MAX_OTHER_VERSIONS = 2


def write(layer: MinedLayer, found: MinedResults, forgotten: list[Ruling]) -> str:
    """Store the results as a segment, with the miner's state, and return the segment's id."""
    files = found.notes.files
    before = files[-1].name if files else ""
    stamp = digest(before, canonical(found.progress), *found.commits, *found.claims, length=16)
    base = (
        found.restructured
        or bool(found.dropped)
        or found.retraced
        or len(files) >= MAX_SEGMENT_FILES
    )
    claims = found.all_claims() if base else found.claims
    segment: Segment = {
        "id": f"mined.{stamp}",
        "proposal": found.proposal(),
        "placements": {id: tracked["placements"] for id, tracked in claims.items()},
        "set_aside": [id for id, tracked in claims.items() if _is_aside_everywhere(tracked)],
        "commits": list(found.records.values()),
        "renames": found.renames,
        "files": found.symbols,
        "gone": [path for path, blob in found.blobs.items() if not blob],
    }
    commits, blobs, lines, fixes = found.commits, found.blobs, found.lines, found.fixes
    if base:
        _compact(segment, found)
        commits = {c: key for c, key in found.notes.commits.items() if c not in found.dropped}
        commits, blobs = commits | found.commits, found.notes.blobs | blobs
        lines = _all_lines(found)
        fixes = {id: fix for id, fix in (found.notes.fixes | fixes).items() if id in commits}
        for tracked in claims.values():
            tracked["commits"] = [c for c in tracked["commits"] if c not in found.dropped]
    tables = {"commits": commits, "blobs": blobs, "renames": segment["renames"], "claims": claims}
    parts = {"progress": found.progress, "lines": lines, "fixes": fixes, **tables}
    if pulls := (found.notes.pulls if base else {}) | found.pulls:
        parts["pulls"] = pulls
    forget({"segment": segment, **parts}, forgotten)
    layer.add(segment, parts, base=base)
    return segment["id"]


def all_commits(found: MinedResults) -> list[CommitRecord]:
    """Return the commits of this and earlier ingests, oldest first, with paths as at HEAD."""
    records, renames = list(found.records.values()), found.renames
    for segment in reversed(found.notes.segments):
        kept = [record for record in segment["commits"] if record["id"] not in found.dropped]
        records[:0] = (_renamed(record, renames) for record in kept) if renames else kept
        renames = chain_renames(segment["renames"], renames)
    return sorted(records, key=lambda record: record["time"])


def _all_lines(found: MinedResults) -> dict[str, Runs]:
    """Return the blame to keep: a few other versions, for other branches, and then HEAD's files."""
    earlier = {} if found.retraced else found.notes.lines
    at_head, others, versions = {}, {}, Counter[str]()
    for key, runs in reversed((earlier | found.lines).items()):
        blob, _, path = key.partition(" ")
        if blob == found.tree.blob(path):
            at_head[key] = runs
        elif found.tree.blob(path) and found.dropped.isdisjoint(commit for commit, _ in runs):
            versions[path] += 1
            if versions[path] <= _MAX_OTHER_VERSIONS:
                others[key] = runs
    return dict(reversed(others.items())) | at_head


def _is_aside_everywhere(tracked: TrackedClaim) -> bool:
    return tracked.get("aside", False) and "aside_on" not in tracked


def _renamed(record: CommitRecord, renames: dict[str, str]) -> CommitRecord:
    files = [(renames.get(path, path), added, removed) for path, added, removed in record["files"]]
    return record | {"files": files}


def _compact(last: Segment, found: MinedResults) -> None:
    """Merge all earlier segments into `last`, leaving out what was dropped."""
    segments = [*found.notes.segments, last]
    tables: dict[str, dict[str, Json]] = {name: {} for name in last["proposal"]["creates"]}
    for segment in segments:
        creates = cast(dict[str, list[Json]], segment["proposal"]["creates"])
        if restated := {claim["id"] for claim in creates["claims"]} & tables["claims"].keys():
            tables["edges"] = {
                id: edge
                for id, edge in tables["edges"].items()
                if edge["from_id"] not in restated
                or not is_replaced_edge(edge["kind"], edge["to_id"])
            }
        dropped = set() if segment is last else found.dropped
        for name, items in creates.items():
            kept = (i for i in items if dropped.isdisjoint(map(i.get, ("id", "from_id", "to_id"))))
            tables[name] |= {item["id"]: item for item in kept}
    ids = {id for table in tables.values() for id in table}
    whole = {name: list(table.values()) for name, table in tables.items()}
    whole["edges"] = [edge for edge in whole["edges"] if {edge["from_id"], edge["to_id"]} <= ids]
    cited = {edge["to_id"] for edge in whole["edges"]}
    whole["sources"] = [s for s in whole["sources"] if s["kind"] != "document" or s["id"] in cited]
    files = {p: names for s in segments for p, names in s["files"].items() if found.tree.blob(p)}
    renames = reduce(chain_renames, (segment["renames"] for segment in segments))
    last["proposal"]["creates"] = cast(Creates, whole)
    last["renames"] = {old: new for old, new in renames.items() if old not in files}
    last["commits"], last["files"], last["gone"] = all_commits(found), files, []
