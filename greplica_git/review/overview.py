"""The memory as a whole, for people to look at."""

from collections import defaultdict

from greplica_git.audit.findings import audit
from greplica_git.retrieve.target import component_paths
from greplica_git.review.activity import activity
from greplica_git.review.queue import gate
from greplica_git.schema.objects import Json, StoredClaim, anchor_text, public
from greplica_git.store.active import sizes
from greplica_git.store.graph import Graph
from greplica_git.text.paths import upwards
from greplica_git.workspace import Workspace


def summary(ws: Workspace) -> Json:
    """One line of the board. A repository with no memory is left without a store."""
    if not ws.store.exists():
        return _heading(ws) | {"claims": 0, "stale": 0, "waiting": 0, "blocking": 0}
    stale = {finding["claim_id"] for finding in audit(ws, record=False)["stale"]}
    with ws.store.read() as view:
        claims = sizes(view.graph)["claims"]
    state = gate(ws, None)
    counts = {"claims": claims, "stale": len(stale), "waiting": state["waiting"]}
    return _heading(ws) | counts | {"blocking": len(state["blocking"])}


def overview(ws: Workspace, *, stale_only: bool) -> Json:
    """Stale claims come first, in the audit's order, then authored ones, then the newest."""
    report = audit(ws, record=False, diff=True)
    findings: dict[str, list[Json]] = defaultdict(list)
    for finding in report["stale"]:
        findings[finding["claim_id"]].append(finding)
    moves = {(move["claim_id"], anchor_text(move)): move["now"] for move in report["moved"]}
    elsewhere = {entry["claim_id"] for entry in report["other_branch"]}
    with ws.store.read() as view:
        stored = view.graph.claims(findings if stale_only else None)
        about = _targets(view.graph, stored)
        evidence = view.graph.evidence(stored)
        components, flows = ([], []) if stale_only else _structure(view.graph)
        busy = activity(view.index, components)
        times = dict(view.index.execute("SELECT id, time FROM commits"))
    # A claim that names no component is drawn in those that hold its code.
    owners = {path: each["id"] for each in components for path in component_paths(each)}
    for id in stored.keys() - about.keys():
        for anchor in stored[id]["code_anchors"]:
            about[id] += [owners[path] for path in upwards(anchor["file"]) if path in owners][:1]
    for source in (source for sources in evidence.values() for source in sources):
        source["time"] = times.get(source["ref"])
    claims: list[Json] = [
        _claim(claim, moves)
        | {"about": about[id], "evidence": evidence[id], "findings": findings.get(id, [])}
        for id, claim in stored.items()
        if id not in elsewhere
    ]
    places = {id: place for place, id in enumerate(findings)}
    claims.sort(
        key=lambda claim: (
            places.get(claim["id"], len(places)),
            claim["origin"] == "mined",
            -max((source["time"] or 0 for source in claim["evidence"]), default=0),
        )
    )
    return _heading(ws) | {
        "claims": claims,
        "components": [component | busy[component["id"]] for component in components],
        "flows": flows,
    }


def _heading(ws: Workspace) -> Json:
    repo = ws.repo
    return {"name": repo.root.name, "branch": repo.branch(), "head": repo.head()}


def _claim(claim: StoredClaim, moves: dict[tuple[str, str], Json]) -> Json:
    anchors = [moves.get((claim["id"], anchor_text(a)), a) for a in claim["code_anchors"]]
    history = [event for event in claim["history"] if "time" in event]
    return public(claim) | {"code_anchors": anchors, "history": history}


def _targets(graph: Graph, claims: dict[str, StoredClaim]) -> dict[str, list[str]]:
    about = defaultdict(list)
    for edge in graph.edges("about", start=claims):
        about[edge["from_id"]].append(edge["to_id"])
    return about


def _structure(graph: Graph) -> tuple[list[Json], list[Json]]:
    """Components and flows, each with one parent and no cycle, which merged ledgers could make."""
    components, flows = graph.nodes("component"), graph.nodes("flow")
    parents: dict[str, str] = {}
    for edge in graph.edges("contains"):
        top = edge["from_id"]
        while top in parents:
            top = parents[top]
        if top != edge["to_id"]:
            parents.setdefault(edge["to_id"], edge["from_id"])
    for id, node in (components | flows).items():
        node["parent"] = parents.get(id)
    for flow in flows.values():
        flow["touches"] = []
    for edge in graph.edges("touches"):
        flows[edge["from_id"]]["touches"].append(edge.get("metadata", {}) | {"id": edge["to_id"]})
    return list(components.values()), list(flows.values())
