"""A person's approval or rejection, appended to the ledger."""

from typing import Literal

from greplica_git.claims.apply import find_claims, rule
from greplica_git.errors import GreplicaError
from greplica_git.review.decisions import describe
from greplica_git.review.sync import refresh
from greplica_git.schema.objects import Ruling
from greplica_git.schema.results import Ruled
from greplica_git.workspace import Workspace

MAX_NOTE = 4000


def record(
    ws: Workspace, action: Literal["approve", "reject"], wanted: list[str], note: str | None
) -> Ruled:
    if not wanted:
        raise GreplicaError(f"nothing to {action}; give ids from `greplica review --list`")
    if len(note := (note or "").strip()) > MAX_NOTE:
        raise GreplicaError(f"the note is over the limit of {MAX_NOTE} characters; shorten it")
    found = [claim["id"] for claim in find_claims(ws, wanted)]
    rulings: list[Ruling] = [{"claim": id, "action": action, "by": "person"} for id in found]
    for ruling in rulings if note else ():
        ruling["note"] = note
    subject = found[0] if len(found) == 1 else f"{len(found)} decisions"
    memory_commit = rule(ws, f"{action.capitalize()} {subject}", rulings)
    return {
        "memory_commit": memory_commit,
        "decisions": [describe(claim) for claim in find_claims(ws, found)],
        "synced": refresh(ws),
    }
