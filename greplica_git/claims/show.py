"""The full record of one claim: its verdicts, evidence, links and history."""

from typing import cast

from greplica_git.audit.culprits import culprits
from greplica_git.audit.findings import whereabouts
from greplica_git.audit.verdicts import STALE, Judge, Verdict
from greplica_git.claims.apply import find_claims
from greplica_git.schema.objects import public
from greplica_git.schema.results import AnchorVerdict, ShownClaim, Support
from greplica_git.workspace import Workspace


def show(ws: Workspace, name: str) -> ShownClaim:
    (claim,) = find_claims(ws, [name])
    with ws.store.read() as index:
        objects, ids = index.objects, [claim["id"]]
        cited = objects.leaving(ids, "evidenced_by", active=False)
        sources = objects.sources(edge["to_id"] for edge in cited)
        about = objects.groups(
            edge["to_id"] for edge in objects.leaving(ids, "about", active=False)
        )
        older = objects.leaving(ids, "supersedes", active=False)
        newer = objects.reaching(ids, "supersedes", active=False)
    judge = Judge(ws.tree)
    standing = judge.claim(claim)
    evidence = [edge.get("metadata", {}) | {"source": sources[edge["to_id"]]} for edge in cited]
    return {
        **public(claim),
        "status": claim["status"],
        "state": standing.state,
        "anchors": [_anchor(judge, verdict) for verdict in standing.verdicts],
        "evidence": cast(list[Support], evidence),
        "about": list(about.values()),
        "supersedes": [edge["to_id"] for edge in older],
        "superseded_by": [edge["from_id"] for edge in newer],
        "history": claim["history"],
    }


def _anchor(judge: Judge, verdict: Verdict) -> AnchorVerdict:
    lines = judge.lines(verdict)
    shown: AnchorVerdict = {
        "file": verdict.anchor["file"],
        "symbol": verdict.anchor.get("symbol"),
        "reason": verdict.reason,
        "now": whereabouts(verdict),
        "lines": list(lines) if lines else None,
    }
    if verdict.reason == "other_branch":
        shown["branch"] = verdict.baseline.get("branch")
    elif verdict.reason in STALE:
        shown["commit"], shown["uncommitted"] = culprits(judge, [verdict])[0]
        shown["diff"] = judge.diff(verdict)
    return shown
