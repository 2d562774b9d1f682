"""Structural validation of an untrusted memory commit, such as a teammate's shared file."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import reduce
from operator import or_
from types import UnionType
from typing import Any, NotRequired, Union, cast, get_args, get_origin, is_typeddict

import typing_extensions
from pydantic import TypeAdapter, ValidationError

from greplica_git.schema.anchor_paths import repository_path
from greplica_git.schema.objects import EDGE_ENDS, MAX_ANCHORS, MemoryCommit, Placement, nodes_of


def to_pydantic_type(hint: Any) -> Any:
    """Rebuild a type with the slow-loading `TypedDict` backport that pydantic needs on 3.11."""
    if is_typeddict(hint):
        fields = {key: to_pydantic_type(each) for key, each in hint.__annotations__.items()}
        return cast(Any, typing_extensions.TypedDict)(hint.__name__, fields, total=hint.__total__)
    origin: Any = get_origin(hint)
    if origin is UnionType or origin is Union:
        return reduce(or_, map(to_pydantic_type, get_args(hint)))
    is_rebuilt = origin in (list, dict, NotRequired)
    parts = tuple(map(to_pydantic_type, get_args(hint))) if is_rebuilt else ()
    return origin[parts if parts[1:] else parts[0]] if parts else hint


_SHAPE: TypeAdapter[MemoryCommit] = TypeAdapter(to_pydantic_type(MemoryCommit))
_TIME = re.compile(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}\+00:00")
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_COMMIT_ID = re.compile(r"[0-9a-f]{16}")
# These names reach git's command line.
_BRANCH = re.compile(r"[^-\x00-\x20][^\x00-\x20]*")


def check_structure(data: bytes) -> None:
    """Raise ValueError for a memory commit's first fault. Anchors are not resolved."""
    try:
        commit = _SHAPE.validate_json(data, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    datetime.fromisoformat(commit["time"])
    if fault := next(_faults(commit), None):
        raise ValueError(fault)


def _faults(commit: MemoryCommit) -> Iterator[str]:
    creates = commit["proposal"]["creates"]
    if not _TIME.fullmatch(commit["time"]):
        yield "its time is not in UTC with microseconds"
    if "branch" in commit and not _BRANCH.fullmatch(commit["branch"]):
        yield "its branch is no branch name"
    if "unshared" in commit or any(ruling["action"] == "forget" for ruling in commit["rulings"]):
        yield "it is of a kind that is never shared"
    if not _COMMIT_ID.fullmatch(commit.get("was", commit["id"])):
        yield "its id is malformed"
    for old in commit.get("old_code", ()):
        if repository_path(old["file"]) != old["file"]:
            yield f"the path {old['file']!r} is not in its plain form"
    for node_type, node in nodes_of(creates):
        if not all(node[key] for key in ("id", "name", "text", "ref") if key in node):
            yield f"a {node_type} has an empty field"
    for edge in creates["edges"]:
        ends = (edge["from_type"], edge["to_type"])
        if edge["kind"] == "needs_review" or ends not in EDGE_ENDS[edge["kind"]] or not edge["id"]:
            yield f"the edge {edge['id']!r} is not allowed"
        reason = edge.get("metadata", {}).get("reason")
        if edge["kind"] == "evidenced_by" and not isinstance(reason, str):
            yield f"the edge {edge['id']!r} has no reason"
    for claim in creates["claims"]:
        placement = commit["placements"].get(claim["id"], {"anchors": [], "baselines": []})
        if placement["anchors"] != claim["code_anchors"]:
            yield f"the claim {claim['id']!r} lacks its baselines"
        yield from _placement_faults(placement)
    for ruling in commit["rulings"]:
        is_blank = "text" in ruling and not ruling["text"].strip()
        if is_blank or (ruling["action"] == "undo") != ("undoes" in ruling):
            yield f"the ruling on {ruling['claim']!r} is malformed"
        if "placement" in ruling:
            yield from _placement_faults(ruling["placement"])


def _placement_faults(placement: Placement) -> Iterator[str]:
    anchors, baselines = placement["anchors"], placement["baselines"]
    if len(anchors) > MAX_ANCHORS or len(anchors) != len(baselines) or not all(baselines):
        yield "anchors and baselines do not pair up"
    taken = [baseline for group in baselines for baseline in group]
    for file in [anchor["file"] for anchor in anchors] + [baseline["file"] for baseline in taken]:
        if repository_path(file) != file:
            yield f"the path {file!r} is not in its plain form"
    for baseline in taken:
        ids = [value for value in (baseline.get("blob"), baseline.get("commit")) if value]
        if not all(map(_OBJECT_ID.fullmatch, ids)):
            yield "a baseline has a malformed git id"
        if "branch" in baseline and not _BRANCH.fullmatch(baseline["branch"]):
            yield "a baseline has a malformed branch name"
