"""Removing secrets and forgotten claims from the parts of a mined file."""

from functools import cache

from greplica_git.schema.objects import FORGOTTEN, Creates, Json, Ruling, source_id
from greplica_git.store.redaction import redacted, reword

_TEXT_KEYS = {"text", "title", "quote", "subject", "body", "note", "summary", "names", "needs"}


def redact_again(parts: Json) -> None:
    """Redact a mined file with today's secret patterns. Ids stay, so rulings keep their claims."""
    segment = parts["segment"]
    tables = [parts.get(name, {}) for name in ("claims", "fixes", "pulls")]
    worded = [segment["proposal"], segment["commits"], *tables]
    reword(worded, _TEXT_KEYS, cache(redacted))  # A commit's text is stored in several places.


def forget(parts: Json, rulings: list[Ruling]) -> None:
    """Drop forgotten claims and their commits' messages from a mined file. Fixes stay guarded."""
    if not rulings:
        return
    segment, sources = parts["segment"], _sources(rulings)
    forget_in_proposal(segment["proposal"]["creates"], rulings)
    for ruling in rulings:
        segment["placements"].pop(ruling["claim"], None)
        parts["claims"].pop(ruling["claim"], None)
    for source in sources:
        parts.get("pulls", {}).pop(source, None)
    for record in segment["commits"]:
        if source_id(record["id"]) in sources:
            record |= {"subject": FORGOTTEN, "body": ""}
    for commit, fix in parts.get("fixes", {}).items():
        if source_id(commit) in sources:
            fix |= {"text": FORGOTTEN, "note": ""}


def forget_in_proposal(creates: Creates, rulings: list[Ruling]) -> None:
    """Drop forgotten claims from a proposal, with their edges and the titles of their sources."""
    ids, sources = {ruling["claim"] for ruling in rulings}, _sources(rulings)
    creates["claims"] = [claim for claim in creates["claims"] if claim["id"] not in ids]
    creates["edges"] = [e for e in creates["edges"] if ids.isdisjoint((e["from_id"], e["to_id"]))]
    for source in creates["sources"]:
        if source["id"] in sources:
            source.pop("title", None)


def _sources(rulings: list[Ruling]) -> set[str]:
    return {mark for ruling in rulings for mark in ruling.get("marks", ())}
