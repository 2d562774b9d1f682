"""Passing mined objects through the proposal validator, which gives each claim its baselines."""

from typing import cast

from greplica_git.git.branches import local_branches
from greplica_git.ingest.mined_results import MinedResults
from greplica_git.schema.mined_records import taken_at
from greplica_git.schema.objects import Creates, Json, NodeType, Placement, nodes_of
from greplica_git.schema.results import ProposalProblem
from greplica_git.validate.checks import KnownObjects, check


class InvalidMinedObject(Exception):
    """A mined object that the validator rejects, which is a bug in the miner."""


def validate(mined: MinedResults) -> None:
    """Give each active claim a placement at HEAD. Skip the objects that the validator rejects."""
    placements = _valid_placements(mined)
    named = {taken_at(p, "branch") for id in placements for p in mined.claims[id]["placements"]}
    own = {*filter(None, [mined.tree.branch])}
    branches = local_branches(mined.tree.repo) if named - {None, *own} else own
    for id, placement in placements.items():
        # Keep the latest of each branch. This branch's serves those that left it before today.
        earlier = mined.claims[id]["placements"]
        latest = {
            taken_at(p, "branch"): p
            for p in earlier
            if taken_at(p, "branch") in branches and taken_at(p, "commit") not in mined.dropped
        }
        mined.claims[id]["placements"] = [*(p for p in earlier if p in latest.values()), placement]
        # Two anchors may have moved to one place, which the placement has once.
        mined.claims[id]["claim"]["code_anchors"] = placement["anchors"]
        mined.tree.skips.clear(id, "validating", kind="claim")


def _valid_placements(mined: MinedResults) -> dict[str, Placement]:
    """Validate and discard the rejected objects until none is left. Return the placements."""
    while True:
        proposal = mined.proposal()
        creates = proposal["creates"]
        creates["claims"] = [t["claim"] for t in mined.claims.values() if not t.get("aside")]
        checked = check(proposal, _known(mined, creates), mined.tree)
        if not checked.errors:
            return checked.placements
        for id, problem in _refused(creates, checked.errors).items():
            field = problem["path"].partition("].")[2]
            with mined.tree.skips.guard(id, "validating", kind="claim"):
                raise InvalidMinedObject(f"{field} {problem['message']}")
            mined.discard(id)


def _refused(creates: Creates, problems: list[ProposalProblem]) -> dict[str, ProposalProblem]:
    """Return the id of each object at fault. An edge's fault is that of the object it starts at."""
    ids = {
        f"creates.{name}[{n}]": item.get("from_id") or item["id"]
        for name, items in cast(Json, creates).items()
        for n, item in enumerate(items)
    }
    return {ids[problem["path"].partition("]")[0] + "]"]: problem for problem in reversed(problems)}


def _known(mined: MinedResults, creates: Creates) -> KnownObjects:
    """Return the objects of earlier ingests that the new edges refer to."""
    ends = {id for edge in creates["edges"] for id in (edge["from_id"], edge["to_id"])}
    ends -= {node["id"] for _, node in nodes_of(creates)}
    layer, components = mined.state.layer, (each["id"] for each in mined.progress["components"])
    there: dict[str, NodeType] = dict.fromkeys(ends.intersection(components), "component")
    there |= dict.fromkeys(layer.claims.present(ends) | (mined.claims.keys() & ends), "claim")
    there |= dict.fromkeys(layer.sources.present(ends), "source")
    return KnownObjects(there)
