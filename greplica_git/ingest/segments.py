"""Writing an ingest's results to the mined layer, as an increment or as a new compacted base."""

from collections import Counter
from functools import reduce
from typing import cast

from greplica_git.ingest.history_walk import chain_renames
from greplica_git.ingest.mined_erasure import forget
from greplica_git.ingest.mined_results import MinedResults
from greplica_git.schema import objects
from greplica_git.schema.objects import CommitRecord, Creates, Json, Ruling, Runs, Segment
from greplica_git.store.mined import MinedLayer

# A layer of this many files is folded into one.
MAX_SEGMENT_FILES = 64
_MAX_OTHER_VERSIONS = 2


def write(layer: MinedLayer, mined: MinedResults, forgotten: list[Ruling]) -> str:
    """Store the results as a segment, with the miner's state, and return the segment's id."""
    files = mined.state.files
    before = files[-1].name if files else ""
    stamp = objects.digest(
        before, objects.canonical(mined.progress), *mined.commits, *mined.claims, length=16
    )
    replaces_earlier = mined.restructured or bool(mined.dropped) or mined.retraced
    base = replaces_earlier or len(files) >= MAX_SEGMENT_FILES
    claims = mined.all_claims() if base else mined.claims
    segment: Segment = {
        "id": f"mined.{stamp}",
        "proposal": mined.proposal(),
        "placements": {id: tracked["placements"] for id, tracked in claims.items()},
        "set_aside": [id for id, t in claims.items() if t.get("aside") and "aside_on" not in t],
        "commits": list(mined.records.values()),
        "renames": mined.renames,
        "files": mined.symbols,
        "gone": [path for path, blob in mined.blobs.items() if not blob],
    }
    commits, blobs, lines, fixes = mined.commits, mined.blobs, mined.lines, mined.fixes
    if base:
        _compact(segment, mined)
        commits = {c: key for c, key in mined.state.commits.items() if c not in mined.dropped}
        commits, blobs = commits | mined.commits, mined.state.blobs | blobs
        lines = _all_lines(mined)
        fixes = {id: fix for id, fix in (mined.state.fixes | fixes).items() if id in commits}
        for tracked in claims.values():
            tracked["commits"] = [c for c in tracked["commits"] if c not in mined.dropped]
    tables = {"commits": commits, "blobs": blobs, "renames": segment["renames"], "claims": claims}
    parts = {"progress": mined.progress, "lines": lines, "fixes": fixes, **tables}
    if pulls := (mined.state.pulls if base else {}) | mined.pulls:
        parts["pulls"] = pulls
    forget({"segment": segment, **parts}, forgotten)
    layer.add(segment, parts, base=base)
    return segment["id"]


def all_commits(mined: MinedResults) -> list[CommitRecord]:
    """Return the commits of this and earlier ingests, oldest first, with paths as at HEAD."""
    records, renames = list(mined.records.values()), mined.renames
    for segment in reversed(mined.state.segments):
        live = [record for record in segment["commits"] if record["id"] not in mined.dropped]
        records[:0] = (_renamed(record, renames) for record in live) if renames else live
        renames = chain_renames(segment["renames"], renames)
    return sorted(records, key=lambda record: record["time"])


def _all_lines(mined: MinedResults) -> dict[str, Runs]:
    """Return the blame to keep: a few other versions, for other branches, and then HEAD's files."""
    earlier = {} if mined.retraced else mined.state.lines
    at_head, others, versions = {}, {}, Counter[str]()
    for key, runs in reversed((earlier | mined.lines).items()):
        blob, _, path = key.partition(" ")
        if blob == mined.tree.blob(path):
            at_head[key] = runs
        elif mined.tree.blob(path) and mined.dropped.isdisjoint(commit for commit, _ in runs):
            versions[path] += 1
            if versions[path] <= _MAX_OTHER_VERSIONS:
                others[key] = runs
    return dict(reversed(others.items())) | at_head


def _renamed(record: CommitRecord, renames: dict[str, str]) -> CommitRecord:
    files = [(renames.get(path, path), added, removed) for path, added, removed in record["files"]]
    return record | {"files": files}


def _compact(last: Segment, mined: MinedResults) -> None:
    """Merge all earlier segments into `last`, leaving out what was dropped."""
    segments = [*mined.state.segments, last]
    tables: dict[str, dict[str, Json]] = {name: {} for name in last["proposal"]["creates"]}
    for segment in segments:
        creates = cast(Json, segment["proposal"]["creates"])
        if restated := {claim["id"] for claim in creates["claims"]} & tables["claims"].keys():
            tables["edges"] = {
                id: edge
                for id, edge in tables["edges"].items()
                if edge["from_id"] not in restated
                or not objects.is_replaced_edge(edge["kind"], edge["to_id"])
            }
        dropped = set() if segment is last else mined.dropped
        for name, items in creates.items():
            live = (i for i in items if dropped.isdisjoint(map(i.get, ("id", "from_id", "to_id"))))
            tables[name] |= {item["id"]: item for item in live}
    ids = {id for table in tables.values() for id in table}
    whole = {name: list(table.values()) for name, table in tables.items()}
    whole["edges"] = [edge for edge in whole["edges"] if {edge["from_id"], edge["to_id"]} <= ids]
    cited = {edge["to_id"] for edge in whole["edges"]}
    whole["sources"] = [s for s in whole["sources"] if s["kind"] != "document" or s["id"] in cited]
    files = {p: names for s in segments for p, names in s["files"].items() if mined.tree.blob(p)}
    renames = reduce(chain_renames, (segment["renames"] for segment in segments))
    last["proposal"]["creates"] = cast(Creates, whole)
    last["renames"] = {old: new for old, new in renames.items() if old not in files}
    last["commits"], last["files"], last["gone"] = all_commits(mined), files, []
