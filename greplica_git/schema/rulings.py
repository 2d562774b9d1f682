"""Where a stored claim stands with the people who rule on it."""

from collections.abc import Mapping
from typing import Any

from greplica_git.schema.objects import StoredClaim


def is_rule(claim: StoredClaim) -> bool:
    """Whether a person's approval of it stands."""
    return claim.get("ruling") == "approved" and claim["status"] == "active"


def awaits_ruling(claim: StoredClaim) -> bool:
    """Whether it is not served until a person rules on it."""
    return claim["status"] == "pending" or is_unsettled(claim)


def is_unsettled(claim: StoredClaim) -> bool:
    """Whether it is a silent decision that blocks the gate. Replacing it does not settle it."""
    details: Mapping[str, Any] = claim.get("decision", {})
    silent = not details.get("aware", True) and not details.get("held")
    return silent and not any(
        event["action"] in ("approve", "reject", "retire") and event.get("by") == "person"
        for event in claim["history"]
    )


def is_unvouched(claim: StoredClaim) -> bool:
    """Whether it was said before this clone existed, and no person has approved it."""
    is_earlier = "decision" in claim and claim["decision"].get("earlier", False)
    return is_earlier and claim.get("ruling") != "approved"
