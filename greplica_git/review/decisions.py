"""Decision claims in the shape that review, recall and the gate show."""

from greplica_git.audit.verdicts import Judge
from greplica_git.review.scope import branch_of
from greplica_git.schema.objects import Event, Json, StoredClaim, anchor_text
from greplica_git.store.search import ruled
from greplica_git.workspace import Workspace

RECALLED = 20


def status(claim: StoredClaim) -> str:
    """One of pending, unreviewed, approved, rejected, superseded and retired."""
    if claim["status"] == "rejected":
        return "rejected"
    silent = "decision" in claim and not claim["decision"]["aware"]
    # Only a person settles a silent decision. An agent cannot, by retiring or replacing it.
    settled = any(map(_settles, claim["history"]))
    if silent and not settled:
        return "pending"
    if claim["status"] in ("superseded", "retired"):
        return claim["status"]
    return claim.get("ruling", "unreviewed")


def _settles(event: Event) -> bool:
    return event["action"] in ("approve", "reject", "retire") and event.get("by") == "person"


def is_waiting(claim: StoredClaim) -> bool:
    """Whether this is a decision for a person to rule on."""
    proposed = claim["kind"] == "decision" and claim["origin"] in ("session", "agent")
    return proposed and status(claim) in ("pending", "unreviewed")


def last_ruling(claim: StoredClaim) -> Json:
    """The event of the ruling that stands. Empty if there is none."""
    rulings = [event for event in claim["history"] if event["action"] in ("approve", "reject")]
    return dict(rulings[-1]) if rulings else {}


def describe(claim: StoredClaim) -> Json:
    details: Json = dict(claim.get("decision", {}))
    anchored = [anchor["file"] for anchor in claim["code_anchors"]]
    ruling = last_ruling(claim)
    return {
        "id": claim["id"],
        "what": claim["text"],
        "why": details.get("why"),
        "by": details.get("by", "agent" if claim["origin"] in ("agent", "session") else "user"),
        "aware": details.get("aware", True),
        "files": list(dict.fromkeys([*anchored, *details.get("files", ())])),
        "anchors": [anchor_text(anchor) for anchor in claim["code_anchors"]],
        "status": status(claim),
        "ruling": {key: ruling.get(key) for key in ("author", "time", "note")} if ruling else None,
        "branch": branch_of(claim),
        "time": details.get("time", claim["history"][0].get("time")),
        **{key: details.get(key) for key in ("gate", "quote", "session", "reversibility")},
        **{key: details.get(key, []) for key in ("tags", "alternatives")},
    }


def add_evidence(ws: Workspace, claims: list[StoredClaim], decisions: list[Json]) -> None:
    """Fill in `evidence` and `stale`. `claims` holds at least those of `decisions`."""
    by_id = {claim["id"]: claim for claim in claims}
    with ws.store.read() as view:
        evidence = view.lookup.evidence(decision["id"] for decision in decisions)
    judge = Judge(ws.tree)
    for decision in decisions:
        decision["evidence"] = evidence[decision["id"]]
        decision["stale"] = judge.claim(by_id[decision["id"]]).state == "stale"


def recall(ws: Workspace, term: str) -> Json:
    with ws.store.read() as view:
        ids = ruled(view.index, term)
        found = view.graph.claims(ids, status=None)
    claims = [found[id] for id in ids if status(found[id]) in ("approved", "rejected")][:RECALLED]
    decisions = [describe(claim) for claim in claims]
    add_evidence(ws, claims, decisions)
    return {"decisions": decisions}
