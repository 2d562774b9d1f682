"""Checking a proposal against this worktree and its memory."""

from greplica_git.audit.verdicts import ClaimJudge
from greplica_git.code.workspace import Workspace
from greplica_git.schema.objects import ACYCLIC, StoredClaim, anchor_text
from greplica_git.schema.ruling_state import is_rule
from greplica_git.validate import duplicates, shape
from greplica_git.validate.checks import CheckedProposal, KnownObjects, check
from greplica_git.validate.shape import Document


def validate(ws: Workspace, document: Document, *, mining: bool = False) -> CheckedProposal:
    """Validate a proposal. With `mining`, stale claims may gain evidence and duplicates pass."""
    draft = shape.parse_draft(document)
    nodes = shape.nodes(draft.document)
    edges = list(shape.edges(draft.document, nodes))
    claims = [] if mining else [node for node in nodes if node.type == "claim"]
    named = {end.id for edge in edges for end in (edge.start, edge.end)}
    must_be_fresh = {e.start.id for e in edges if not (mining and e.kind == "evidenced_by")}
    must_be_fresh |= {edge.end.id for edge in edges if edge.kind != "supersedes"}
    edge_ids = {edge.id for edge in edges if edge.id}
    with ws.store.read() as index:
        found = index.objects.identify(named | edge_ids | {node.id for node in nodes if node.id})
        referenced = index.objects.claims(must_be_fresh, active=False)
        ends = {kind: [edge.end.id for edge in edges if edge.kind == kind] for kind in ACYCLIC}
        replaced = index.objects.claims(ends["supersedes"], active=False)
        links = [e for kind in ACYCLIC for e in index.objects.transitive_edges(ends[kind], kind)]
        taken = index.objects.written_edge_ids(() if mining else edge_ids)
        similar = duplicates.candidates(index, claims)
    known = KnownObjects(
        types={id: one.type for id, one in found.items()},
        inactive={id: one.status for id, one in found.items() if one.status != "active"},
        stale=_stale(ws, referenced),
        edges=links,
        edge_ids=taken,
        rules={id for id, claim in replaced.items() if is_rule(claim)},
    )
    checked = check(draft, known, ws.tree)
    others = {id: text for id, text in similar.items() if id not in replaced}
    checked.warnings.extend(duplicates.near_duplicates(claims, others))
    return checked


def _stale(ws: Workspace, claims: dict[str, StoredClaim]) -> dict[str, str]:
    """Return why each stale one among `claims` is stale, by id."""
    judge, reasons = ClaimJudge(ws.tree), {}
    for id, claim in claims.items():
        if (standing := judge.claim(claim)).state == "stale":
            failed = (each for each in standing.verdicts if each.reason not in ("fresh", "moved"))
            reasons[id] = "; ".join(f"{anchor_text(each.anchor)}: {each.reason}" for each in failed)
    return reasons
