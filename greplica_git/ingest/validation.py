"""Passing what was mined through the one validator, which gives each claim its baselines."""

from greplica_git.errors import GreplicaError
from greplica_git.git.branches import local_branches
from greplica_git.ingest.findings import Findings
from greplica_git.ingest.notes import taken_at
from greplica_git.schema.objects import Creates, NodeType, nodes_of, source_id
from greplica_git.validate.checks import Known, check


def validate(found: Findings) -> None:
    """Place each claim that is not set aside at HEAD."""
    proposal = found.proposal()
    creates = proposal["creates"]
    creates["claims"] = [t["claim"] for t in found.claims.values() if not t.get("aside")]
    checked = check(proposal, _known(found, creates), found.tree)
    if checked.errors:
        first = checked.errors[0]
        raise GreplicaError(
            f"mining gave an invalid proposal ({first['path']}: {first['message']}); "
            "report this, and try `greplica git ingest --full`"
        )
    placed_before = any(found.claims[id]["placements"] for id in checked.placements)
    branches = local_branches(found.tree.repo) if placed_before else set()
    for id, placement in checked.placements.items():
        # Keep the latest of each branch. This branch's serves those that left it before today.
        earlier = found.claims[id]["placements"]
        latest = {
            taken_at(p, "branch"): p
            for p in earlier
            if taken_at(p, "branch") in branches and taken_at(p, "commit") not in found.dropped
        }
        found.claims[id]["placements"] = [*(p for p in earlier if p in latest.values()), placement]


def _known(found: Findings, creates: Creates) -> Known:
    """The objects of earlier ingests that these refer to."""
    there: dict[str, NodeType] = {c["id"]: "component" for c in found.progress["components"]}
    there |= dict.fromkeys([*found.notes.claims, *found.claims], "claim")
    there |= dict.fromkeys(map(source_id, found.notes.commits), "source")
    ends = {id for edge in creates["edges"] for id in (edge["from_id"], edge["to_id"])}
    ends -= {node["id"] for _, node in nodes_of(creates)}
    return Known({id: there[id] for id in ends if id in there})
