"""The full record of one claim: its verdicts, evidence, links and history."""

from typing import cast

from greplica_git.audit.anchor_audit import new_location
from greplica_git.audit.culprits import find_culprits
from greplica_git.audit.verdicts import STALE, ClaimJudge, Verdict
from greplica_git.claims.apply import find_claims
from greplica_git.code.workspace import Workspace
from greplica_git.schema.objects import to_public_claim
from greplica_git.schema.results import AnchorVerdict, CitedSource, ShownClaim


def show(ws: Workspace, name: str) -> ShownClaim:
    (claim,) = find_claims(ws, [name])
    with ws.store.read() as index:
        objects, ids = index.objects, [claim["id"]]
        cited = objects.edges_from(ids, "evidenced_by", active=False)
        sources = objects.sources(edge["to_id"] for edge in cited)
        dates = objects.dates(sources.values())
        links = objects.edges_from(ids, "about", active=False)
        about = objects.groups(edge["to_id"] for edge in links)
        older = objects.edges_from(ids, "supersedes", active=False)
        newer = objects.edges_to(ids, "supersedes", active=False)
    judge = ClaimJudge(ws.tree)
    standing = judge.claim(claim)
    pairs = ((edge.get("metadata", {}), sources[edge["to_id"]]) for edge in cited)
    evidence = [own | {"source": source, "date": dates.get(source["ref"])} for own, source in pairs]
    return {
        **to_public_claim(claim),
        "status": claim["status"],
        "state": standing.state,
        "anchors": [_anchor(judge, verdict) for verdict in standing.verdicts],
        "evidence": cast(list[CitedSource], evidence),
        "about": list(about.values()),
        "supersedes": [edge["to_id"] for edge in older],
        "superseded_by": [edge["from_id"] for edge in newer],
        "history": claim["history"],
    }


def _anchor(judge: ClaimJudge, verdict: Verdict) -> AnchorVerdict:
    lines = judge.lines(verdict)
    shown: AnchorVerdict = {
        "file": verdict.anchor["file"],
        "symbol": verdict.anchor.get("symbol"),
        "reason": verdict.reason,
        "now": new_location(verdict),
        "lines": list(lines) if lines else None,
    }
    if verdict.reason == "other_branch":
        shown["branch"] = verdict.baseline.get("branch")
    elif verdict.reason in STALE:
        shown["commit"], shown["uncommitted"] = find_culprits(judge, [verdict])[0]
        shown["diff"] = judge.diff(verdict)
    return shown
