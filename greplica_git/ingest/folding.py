"""Folding several segments into one that means the same."""

from collections.abc import Collection, Iterable
from typing import Any, cast

from greplica_git.schema.objects import CommitRecord, Creates, Edge, Segment, no_objects


def fold(segments: Iterable[Segment], last: Segment, dropped: Collection[str]) -> Segment:
    """`dropped` are the ids of objects and commits that only `last` may still bring."""
    whole: Segment = {
        **last,
        "placements": {},
        "commits": [],
        "renames": {},
        "files": {},
        "gone": [],
    }
    tables: dict[str, dict[str, Any]] = {name: {} for name in no_objects()}
    aside: set[str] = set()
    earlier = list(segments)
    for segment in (*earlier, last):
        skipped = () if segment is last else dropped
        _add_objects(tables, segment["proposal"]["creates"], skipped)
        aside.difference_update(claim["id"] for claim in segment["proposal"]["creates"]["claims"])
        aside.update(segment["set_aside"])
        whole["placements"] |= segment["placements"]
        whole["renames"] = chained(whole["renames"], segment["renames"])
        whole["files"] |= segment["files"]
        for path in segment["gone"]:
            whole["files"].pop(path, None)
    whole["renames"] = {
        old: new for old, new in whole["renames"].items() if old not in whole["files"]
    }
    whole["commits"] = records([*earlier, last], dropped)
    claims = tables["claims"]
    whole["placements"] = {id: found for id, found in whole["placements"].items() if id in claims}
    whole["set_aside"] = sorted(aside & claims.keys())
    ids = {id for table in tables.values() for id in table}
    tables["edges"] = {
        id: edge for id, edge in tables["edges"].items() if {edge["from_id"], edge["to_id"]} <= ids
    }
    creates = cast(Creates, {name: list(table.values()) for name, table in tables.items()})
    whole["proposal"] = {**last["proposal"], "creates": creates}
    return whole


def records(segments: list[Segment], dropped: Collection[str]) -> list[CommitRecord]:
    """All commits, oldest first, with their paths as of the last segment."""
    found: list[CommitRecord] = []
    renames: dict[str, str] = {}
    for segment in reversed(segments):
        kept = [record for record in segment["commits"] if record["id"] not in dropped]
        found[:0] = (_renamed(record, renames) for record in kept) if renames else kept
        renames = chained(segment["renames"], renames)
    return sorted(found, key=lambda record: record["time"])


def chained(first: dict[str, str], then: dict[str, str]) -> dict[str, str]:
    """Two sets of renames as one."""
    both = {old: then.get(new, new) for old, new in first.items()} | then
    return {old: new for old, new in both.items() if old != new}


def _renamed(record: CommitRecord, renames: dict[str, str]) -> CommitRecord:
    files = [(renames.get(path, path), added, removed) for path, added, removed in record["files"]]
    return record | {"files": files}


def _add_objects(
    tables: dict[str, dict[str, Any]], creates: Creates, skipped: Collection[str]
) -> None:
    restated = {claim["id"] for claim in creates["claims"]} & tables["claims"].keys()

    def outdated(edge: Edge) -> bool:
        return edge["kind"] == "about" and edge["from_id"] in restated

    if restated:
        tables["edges"] = {id: edge for id, edge in tables["edges"].items() if not outdated(edge)}
    for name, items in cast(dict[str, list[Any]], creates).items():
        for item in items:
            if not any(item.get(key) in skipped for key in ("id", "from_id", "to_id")):
                tables[name][item["id"]] = item
