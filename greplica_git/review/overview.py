"""The memory as a whole, for people to look at."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypedDict

from greplica_git.audit.findings import audit
from greplica_git.review.queue import Review
from greplica_git.schema.objects import (
    Edge,
    Event,
    Json,
    PublicClaim,
    Status,
    component_paths,
    public,
)
from greplica_git.schema.results import Audit, Evidence, Finding, Summary
from greplica_git.text.paths import is_generated, upwards
from greplica_git.workspace import Workspace

SHOWN = 6


class Card(PublicClaim):
    """A claim as the pages show it. Its anchors are where its code is now."""

    history: list[Event]
    evidence: list[Evidence]
    findings: list[Finding]
    about: list[str]  # Components and flows.
    status: Status


class Heading(TypedDict):
    name: str
    branch: str | None
    head: str | None


class Overview(Heading):
    claims: list[Card]
    components: list[Json]  # Each with its `parent` and its `Activity`.
    flows: list[Json]  # Each with its `parent`, and the components that it `touches`.


def summary(ws: Workspace) -> Summary:
    """One line of the board. A repository with no memory is left without a store."""
    from greplica_git import graph

    if not ws.store.exists():
        return {**heading(ws), "claims": 0, "stale": 0, "waiting": 0, "blocking": 0}
    stale = {finding["claim_id"] for finding in audit(ws, record=False)["stale"]}
    with graph.read(ws.store) as opened:
        claims = opened.sizes()["claims"]
    state = Review(ws, None).gate()
    waiting, blocking = state["waiting"], len(state["blocking"])
    return {
        **heading(ws),
        "claims": claims,
        "stale": len(stale),
        "waiting": waiting,
        "blocking": blocking,
    }


def stale_cards(ws: Workspace, report: Audit, others: Iterable[str]) -> list[Card]:
    """The stale claims and then some others, from the index, since the workbench asks often."""
    ids = dict.fromkeys([*(finding["claim_id"] for finding in report["stale"]), *others])
    with ws.store.read() as index:
        claims, evidence = index.objects.claims(ids, active=False), index.objects.evidence(ids)
    histories = {id: [e for e in claim["history"] if "time" in e] for id, claim in claims.items()}
    cards = _cards([public(claims[id]) for id in ids if id in claims], histories, evidence, report)
    for card in cards:
        card["status"] = claims[card["id"]]["status"]
    return cards


def overview(ws: Workspace) -> Overview:
    """Stale claims come first, in the audit's order, then authored ones, then the newest."""
    from greplica_git import graph

    report = audit(ws, record=False, diff=True)
    with graph.read(ws.store) as opened:
        ages = opened.ages()
        claims = sorted(opened.claims(), key=lambda claim: ages.get(claim["id"], len(ages)))
        cards = _cards(claims, opened.histories(), opened.evidence(), report)
        components, flows = opened.nodes("component"), opened.nodes("flow")
        contains, touches = opened.edges("contains"), opened.edges("touches")
        subjects = opened.edges("about")
    with ws.store.read() as index:
        commits = index.history.commits_by_live_file() if components else {}
    homes, about, touched = defaultdict(list), defaultdict(list), defaultdict(list)
    for component in components:
        for path in component_paths(component):
            homes[path].append(component["id"])
    for edge in subjects:
        about[edge["from_id"]].append(edge["to_id"])
    for edge in touches:
        touched[edge["from_id"]].append(edge.get("metadata", {}) | {"id": edge["to_id"]})
    for card in cards:
        # A claim that names no component is drawn in those that hold its code.
        holders = (
            [homes[p][-1] for p in upwards(a["file"]) if p in homes] for a in card["code_anchors"]
        )
        card["about"] = about[card["id"]] or [found[0] for found in holders if found]
    parents = _parents(contains)
    busy = activity(commits, homes, {each["id"]: parents.get(each["id"]) for each in components})
    return {
        **heading(ws),
        "claims": cards,
        "components": [c | {"parent": parents.get(c["id"]), **busy[c["id"]]} for c in components],
        "flows": [f | {"parent": parents.get(f["id"]), "touches": touched[f["id"]]} for f in flows],
    }


def heading(ws: Workspace) -> Heading:
    return {"name": ws.repo.root.name, "branch": ws.repo.branch(), "head": ws.repo.head()}


def _cards(
    claims: list[PublicClaim],
    histories: Mapping[str, list[Event]],
    evidence: Mapping[str, list[Evidence]],
    report: Audit,
) -> list[Card]:
    findings = defaultdict(list)
    for finding in report["stale"]:
        findings[finding["claim_id"]].append(finding)
    moves = {(m["claim_id"], m["file"], m["symbol"]): m["now"] for m in report["moved"]}
    elsewhere = {entry["claim_id"] for entry in report["other_branch"]}
    cards: list[Card] = []
    for claim in claims:
        if (id := claim["id"]) not in elsewhere:
            for anchor in claim["code_anchors"]:
                if now := moves.get((id, anchor["file"], anchor.get("symbol"))):
                    anchor["file"] = now["file"]
            told, cited = histories.get(id, []), evidence.get(id, [])
            cards.append(
                {
                    **claim,
                    "status": "active",
                    "about": [],
                    "history": told,
                    "evidence": cited,
                    "findings": findings.get(id, []),
                }
            )
    places = {id: place for place, id in enumerate(findings)}
    cards.sort(key=lambda card: (places.get(card["id"], len(places)), card["origin"] == "mined"))
    return cards


def _parents(contains: list[Edge]) -> dict[str, str]:
    """One parent each and no cycle, which merged ledgers could make."""
    parents: dict[str, str] = {}
    for edge in contains:
        top = edge["from_id"]
        while top in parents:
            top = parents[top]
        if top != edge["to_id"]:
            parents.setdefault(edge["to_id"], edge["from_id"])
    return parents


class Activity(TypedDict):
    commits: int
    hotspots: list[dict[str, object]]  # Each has a `file` and its `commits`.
    partners: list[dict[str, object]]  # Each has a component's `id`, and the `commits` of both.


def activity(
    commits_of: dict[str, list[int]], homes: dict[str, list[str]], parents: dict[str, str | None]
) -> dict[str, Activity]:
    """By component id. A component counts its children's files, and is no partner of theirs.

    `homes` gives the components at each path, and `parents` has every component.
    """
    lines = {id: _line(id, parents) for id in parents}
    hotspots: dict[str, Counter[str]] = defaultdict(Counter)
    changed: dict[int, set[str]] = defaultdict(set)
    for path, commits in sorted(commits_of.items()):
        home = next((homes[place] for place in (*upwards(path), ".") if place in homes), [])
        for owner in () if is_generated(path) else home:
            for id in lines[owner]:
                hotspots[id][path] = len(commits)
            for commit in commits:
                changed[commit].add(owner)
    totals: Counter[str] = Counter()
    partners: dict[str, Counter[str]] = defaultdict(Counter)
    for owners in changed.values():
        for id in {id for owner in owners for id in lines[owner]}:
            totals[id] += 1
            partners[id].update(
                o for o in sorted(owners) if id not in lines[o] and o not in lines[id]
            )
    return {
        id: {
            "commits": totals[id],
            "hotspots": [{"file": f, "commits": n} for f, n in hotspots[id].most_common(SHOWN)],
            "partners": [{"id": p, "commits": n} for p, n in partners[id].most_common(SHOWN)],
        }
        for id in parents
    }


def _line(id: str | None, parents: dict[str, str | None]) -> list[str]:
    """A component and those that contain it."""
    line = []
    while id:
        line.append(id)
        id = parents[id]
    return line
