"""Decision claims: their review status, their displayed form, and search among ruled ones."""

from collections.abc import Mapping
from typing import Any

from greplica_git import semantic
from greplica_git.audit.verdicts import Judge
from greplica_git.review.scope import branch_of
from greplica_git.schema.objects import StoredClaim, anchor_text, digest
from greplica_git.schema.results import (
    CheckedDecision,
    DecisionStatus,
    DescribedDecision,
    Recalled,
    StandingRuling,
)
from greplica_git.schema.rulings import awaits_ruling
from greplica_git.workspace import Workspace

RECALLED = 20
_BEST_BY_WORDS = 0.1  # What the best match by words is worth, as a cosine.


def status(claim: StoredClaim) -> DecisionStatus:
    if claim["status"] == "rejected":
        return "rejected"
    if awaits_ruling(claim):
        return "pending"
    if claim["status"] == "retired" and _last(claim, ("retire", "withdraw")) == "withdraw":
        return "withdrawn"
    if claim["status"] in ("superseded", "retired"):
        return claim["status"]
    return claim.get("ruling", "unreviewed")


def _last(claim: StoredClaim, actions: tuple[str, ...]) -> str | None:
    return next((e["action"] for e in reversed(claim["history"]) if e["action"] in actions), None)


def is_waiting(claim: StoredClaim) -> bool:
    """Return whether a claim is a decision that waits for a person's ruling."""
    proposed = claim["kind"] == "decision" and claim["origin"] in ("session", "agent")
    return status(claim) == "pending" or (proposed and status(claim) == "unreviewed")


def last_ruling(claim: StoredClaim) -> StandingRuling | None:
    for event in reversed(claim["history"]):
        if event["action"] in ("approve", "reject", "withdraw"):
            return {
                "author": event.get("author"),
                "time": event.get("time"),
                "note": event.get("note"),
            }
    return None


def ruled_at(claim: StoredClaim) -> str:
    return (ruling["time"] or "") if (ruling := last_ruling(claim)) else ""


def version(claim: StoredClaim) -> str:
    """Return a hash that changes with the claim's status, text or history."""
    events = (event.get("time", "") for event in claim["history"])
    return digest(claim["status"], claim["text"], *events)


def describe(claim: StoredClaim) -> DescribedDecision:
    details: Mapping[str, Any] = claim.get("decision", {})
    anchored = [anchor["file"] for anchor in claim["code_anchors"]]
    return {
        "id": claim["id"],
        "what": claim["text"],
        "why": details.get("why"),
        "by": details.get("by", "agent" if claim["origin"] in ("agent", "session") else "user"),
        "aware": details.get("aware", True),
        "files": list(dict.fromkeys([*anchored, *details.get("files", ())])),
        "anchors": [anchor_text(anchor) for anchor in claim["code_anchors"]],
        "status": status(claim),
        "ruling": last_ruling(claim),
        "branch": branch_of(claim),
        "time": details.get("time", claim["history"][0].get("time")),
        "gate": details.get("gate"),
        "quote": details.get("quote"),
        "session": details.get("session"),
        "reversibility": details.get("reversibility"),
        "tags": details.get("tags", []),
        "alternatives": details.get("alternatives", []),
        "seen": version(claim),
    }


def checked(ws: Workspace, claims: list[StoredClaim]) -> list[CheckedDecision]:
    """Describe the claims, each with its evidence and whether it is stale."""
    with ws.store.read() as index:
        evidence = index.objects.evidence(claim["id"] for claim in claims)
    judge = Judge(ws.tree)
    return [
        {**describe(c), "evidence": evidence[c["id"]], "stale": judge.claim(c).state == "stale"}
        for c in claims
    ]


def recall(ws: Workspace, term: str) -> Recalled:
    """Search the approved and rejected decisions, by words and by embedding."""
    close = semantic.closeness(ws, term, ruled=True)
    with ws.store.read() as index:
        ids = _blended(index.search.ruled(term), close)
        found = index.objects.claims(ids, active=False)
    ruled = ("approved", "rejected")
    claims = [found[id] for id in ids if id in found and status(found[id]) in ruled]
    return {"decisions": checked(ws, claims[:RECALLED])}


def _blended(by_words: list[str], close: dict[str, float]) -> list[str]:
    """Merge all the word matches with the close embedding matches, best first."""
    scores = {id: _BEST_BY_WORDS / place for place, id in enumerate(by_words, 1)}
    for id, closeness in close.items():
        if id in scores or closeness > 0:
            scores[id] = scores.get(id, 0) + max(closeness + semantic.NEARLY, 0)
    return sorted(scores, key=lambda id: -scores[id])
