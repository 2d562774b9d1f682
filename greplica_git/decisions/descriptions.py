"""Decision claims: their review status, and the form in which results show them."""

from collections.abc import Mapping
from typing import Any

from greplica_git.audit.verdicts import ClaimJudge
from greplica_git.code.workspace import Workspace
from greplica_git.decisions.branch_scope import branch_of
from greplica_git.schema import results
from greplica_git.schema.objects import ClaimEvent, RuleCheck, StoredClaim, anchor_text, digest
from greplica_git.schema.ruling_state import awaits_ruling


def status(claim: StoredClaim) -> results.DecisionStatus:
    if claim["status"] == "rejected":
        return "rejected"
    if awaits_ruling(claim):
        return "pending"
    ending = _last_event(claim, "retire", "withdraw")
    if claim["status"] == "retired" and ending and ending["action"] == "withdraw":
        return "withdrawn"
    if claim["status"] in ("superseded", "retired"):
        return claim["status"]
    return claim.get("ruling", "unreviewed")


def _last_event(claim: StoredClaim, *actions: str) -> ClaimEvent | None:
    return next((event for event in reversed(claim["history"]) if event["action"] in actions), None)


def is_waiting(claim: StoredClaim) -> bool:
    """Return whether a claim is a decision that waits for a person's ruling."""
    proposed = claim["kind"] == "decision" and claim["origin"] in ("session", "agent")
    return status(claim) == "pending" or (proposed and status(claim) == "unreviewed")


def last_ruling(claim: StoredClaim) -> results.StandingRuling | None:
    if not (event := _last_event(claim, "approve", "reject", "withdraw")):
        return None
    return {"author": event.get("author"), "time": event.get("time"), "note": event.get("note")}


def ruled_at(claim: StoredClaim) -> str:
    return (ruling["time"] or "") if (ruling := last_ruling(claim)) else ""


def version(claim: StoredClaim) -> str:
    """Return a hash that changes with the claim's status, text or history."""
    events = (event.get("time", "") for event in claim["history"])
    return digest(claim["status"], claim["text"], *events)


def check_of(claim: StoredClaim) -> RuleCheck | None:
    """Return the check that an approval gave a claim, or else the one that its agent drafted."""
    drafted = claim["decision"].get("check") if "decision" in claim else None
    return claim.get("check", drafted) or None


def describe(claim: StoredClaim) -> results.DescribedDecision:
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
        "check": check_of(claim),
        "seen": version(claim),
    }


def describe_checked(ws: Workspace, claims: list[StoredClaim]) -> list[results.CheckedDecision]:
    """Describe the claims, each with its evidence and whether it is stale."""
    with ws.store.read() as index:
        evidence = index.objects.evidence(claim["id"] for claim in claims)
    judge = ClaimJudge(ws.tree)
    return [
        {**describe(c), "evidence": evidence[c["id"]], "stale": judge.claim(c).state == "stale"}
        for c in claims
    ]
