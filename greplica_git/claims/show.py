"""All that memory holds about one claim."""

from greplica_git.audit.culprits import culprits
from greplica_git.audit.findings import whereabouts
from greplica_git.audit.verdicts import STALE, Judge, Verdict
from greplica_git.claims.apply import find_claims
from greplica_git.schema.objects import Json, public
from greplica_git.store.graph import Graph
from greplica_git.workspace import Workspace


def show(ws: Workspace, name: str) -> Json:
    (claim,) = find_claims(ws, [name])
    with ws.store.read() as view:
        neighbours = _neighbours(view.graph, claim["id"])
    judge = Judge(ws.tree)
    standing = judge.claim(claim)
    return public(claim) | {
        "status": claim["status"],
        "state": standing.state,
        "anchors": [_anchor(judge, verdict) for verdict in standing.verdicts],
        **neighbours,
        "history": claim["history"],
    }


def _anchor(judge: Judge, verdict: Verdict) -> Json:
    lines = judge.lines(verdict)
    shown = {
        "file": verdict.anchor["file"],
        "symbol": verdict.anchor.get("symbol"),
        "reason": verdict.reason,
        "now": whereabouts(verdict),
        "lines": list(lines) if lines else None,
    }
    if verdict.reason == "other_branch":
        return shown | {"branch": verdict.baseline.get("branch")}
    if verdict.reason in STALE:
        return shown | culprits(judge, [verdict])[0]._asdict() | {"diff": judge.diff(verdict)}
    return shown


def _neighbours(graph: Graph, id: str) -> Json:
    evidence = graph.edges("evidenced_by", start=[id], active=False)
    sources = graph.nodes("source", (edge["to_id"] for edge in evidence), status=None)
    subjects = [edge["to_id"] for edge in graph.edges("about", start=[id], active=False)]
    about = graph.nodes("component", subjects) | graph.nodes("flow", subjects)
    return {
        "evidence": [
            edge.get("metadata", {}) | {"source": sources[edge["to_id"]]} for edge in evidence
        ],
        "about": list(about.values()),
        "supersedes": [e["to_id"] for e in graph.edges("supersedes", start=[id], active=False)],
        "superseded_by": [e["from_id"] for e in graph.edges("supersedes", end=[id], active=False)],
    }
