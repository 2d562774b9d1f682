"""Summaries of a repository's memory for the pages: counts, next steps and claim cards."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TypedDict

from greplica_git.audit.findings import audit
from greplica_git.review.queue import Review
from greplica_git.schema.objects import Event, PublicClaim, Status, public
from greplica_git.schema.results import Audit, Evidence, Finding, Step, Summary
from greplica_git.text.counts import counted
from greplica_git.workspace import Workspace

_START: Step = {"text": "No memory yet. Fill it", "command": "init"}


class Card(PublicClaim):
    """A claim as the pages show it. Its anchors are where its code is now."""

    history: list[Event]
    evidence: list[Evidence]
    findings: list[Finding]
    status: Status


class Heading(TypedDict):
    """The repository's name, branch and HEAD, as a page's header shows them."""

    name: str
    branch: str | None
    head: str | None


def summary(ws: Workspace) -> Summary:
    """Return the repository's row on the board, without creating a store if it has none."""
    from greplica_git import graph

    if not ws.store.exists():
        return {
            **heading(ws),
            "claims": 0,
            "stale": 0,
            "waiting": 0,
            "blocking": 0,
            "next": [_START],
        }
    report = audit(ws, record=False)
    with graph.read(ws.store) as opened:
        active = opened.sizes()["claims"]
    return standing(ws, report, active)


def standing(ws: Workspace, report: Audit, active: int) -> Summary:
    """Return the counts and next steps for the pages, leaving out other branches' claims."""
    state = Review(ws, None).gate()
    waiting, blocking = state["waiting"], len(state["blocking"])
    stale = {finding["claim_id"]: finding for finding in report["stale"]}
    claims = active - len({entry["claim_id"] for entry in report["other_branch"]})
    steps = list(_steps(list(stale.values()), waiting, blocking))
    return {
        **heading(ws),
        "claims": claims,
        "stale": len(stale),
        "waiting": waiting,
        "blocking": blocking,
        "next": steps if steps or claims else [_START],
    }


def _steps(stale: list[Finding], waiting: int, blocking: int) -> Iterator[Step]:
    """Yield the suggested next steps, most urgent first."""
    written = sum(finding["authored"] for finding in stale)
    edited = sum(finding["uncommitted"] and not finding["authored"] for finding in stale)
    for count, noun, text, command in (
        (blocking, "silent decision", "Unblock the gate: rule on {}", "review"),
        (written, "stale claim", "Confirm or retire {} that someone wrote", "review"),
        (waiting - blocking, "waiting decision", "Rule on {}", "review"),
        (len(stale) - written - edited, "stale claim", "Bring {} up to date", "git ingest"),
        (edited, "claim", "Check the uncommitted edits against {}", "git risk"),
    ):
        if count > 0:
            yield {"text": text.format(counted(count, noun)), "command": command}


def stale_cards(ws: Workspace, report: Audit, others: Iterable[str]) -> list[Card]:
    """Return cards for stale claims, then `others`. It is called often, so it reads the index."""
    ids = dict.fromkeys([*(finding["claim_id"] for finding in report["stale"]), *others])
    with ws.store.read() as index:
        claims, evidence = index.objects.claims(ids, active=False), index.objects.evidence(ids)
    histories = {id: [e for e in claim["history"] if "time" in e] for id, claim in claims.items()}
    found = cards([public(claims[id]) for id in ids if id in claims], histories, evidence, report)
    for card in found:
        card["status"] = claims[card["id"]]["status"]
    return found


def heading(ws: Workspace) -> Heading:
    return {"name": ws.repo.root.name, "branch": ws.repo.branch(), "head": ws.repo.head()}


def cards(
    claims: list[PublicClaim],
    histories: Mapping[str, list[Event]],
    evidence: Mapping[str, list[Evidence]],
    report: Audit,
) -> list[Card]:
    """Return cards for this branch's claims: stale first, then written, then mined."""
    findings = defaultdict(list)
    for finding in report["stale"]:
        findings[finding["claim_id"]].append(finding)
    moves = {(m["claim_id"], m["file"], m["symbol"]): m["now"] for m in report["moved"]}
    elsewhere = {entry["claim_id"] for entry in report["other_branch"]}
    found: list[Card] = []
    for claim in claims:
        if (id := claim["id"]) not in elsewhere:
            for anchor in claim["code_anchors"]:
                if now := moves.get((id, anchor["file"], anchor.get("symbol"))):
                    anchor["file"] = now["file"]
            told, cited = histories.get(id, []), evidence.get(id, [])
            found.append(
                {
                    **claim,
                    "status": "active",
                    "history": told,
                    "evidence": cited,
                    "findings": findings.get(id, []),
                }
            )
    places = {id: place for place, id in enumerate(findings)}
    found.sort(key=lambda card: (places.get(card["id"], len(places)), card["origin"] == "mined"))
    return found
