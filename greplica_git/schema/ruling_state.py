"""Predicates on the review status of a stored claim."""

from collections.abc import Mapping
from typing import Any

from greplica_git.schema.objects import StoredClaim


def is_rule(claim: StoredClaim) -> bool:
    """Return whether a claim is active and approved by a person."""
    return claim.get("ruling") == "approved" and claim["status"] == "active"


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
