"""The review status of a stored claim, whether it is served, and what a rule says."""

from collections.abc import Mapping
from typing import Any

from greplica_git.schema.objects import StoredClaim


def is_rule(claim: StoredClaim) -> bool:
    """Return whether a claim is active and approved by a person."""
    return claim.get("ruling") == "approved" and claim["status"] == "active"


def is_served(claim: StoredClaim) -> bool:
    """Return whether a claim is offered unasked. A mined one must explain, or be vouched for."""
    is_vouched_for = any(event["action"] != "create" for event in claim["history"])
    return claim["origin"] != "mined" or claim.get("explains", True) or is_vouched_for


def with_reason(rule: StoredClaim) -> str:
    """Return a rule's text, with the reason that was given for it and its approver's note."""
    details: Mapping[str, Any] = {} if "first_text" in rule else rule.get("decision", {})
    approvals = [event for event in rule["history"] if event["action"] == "approve"]
    reasons = (details.get("why"), *(event.get("note") for event in approvals[-1:]))
    new = [" ".join(each.split()) for each in reasons if each and each not in rule["text"]]
    return f"{rule['text'].removesuffix('.')}. Why: {'; '.join(new)}" if new else rule["text"]


def awaits_ruling(claim: StoredClaim) -> bool:
    """Return whether a claim is withheld until a person rules on it."""
    return claim["status"] == "pending" or is_unsettled(claim)


def is_unsettled(claim: StoredClaim) -> bool:
    """Return whether a claim is a silent decision that blocks the gate, even if superseded."""
    details: Mapping[str, Any] = claim.get("decision", {})
    silent = not details.get("aware", True) and not details.get("held")
    return silent and not any(
        event["action"] in ("approve", "reject", "retire") and event.get("by") == "person"
        for event in claim["history"]
    )


def is_unvouched(claim: StoredClaim) -> bool:
    """Return whether a decision predates this clone and no person has approved it."""
    is_earlier = "decision" in claim and claim["decision"].get("earlier", False)
    return is_earlier and claim.get("ruling") != "approved"
