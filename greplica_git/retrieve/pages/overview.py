"""Summaries of a repository's memory for the pages: counts, next steps and claim cards."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TypedDict

from greplica_git.audit.anchor_audit import audit
from greplica_git.code.workspace import Workspace
from greplica_git.decisions.queue import BranchReview
from greplica_git.schema import results
from greplica_git.schema.objects import ClaimEvent, PublicClaim, Status, to_public_claim
from greplica_git.schema.results import AuditResult, Evidence, MemorySummary, SuggestedStep
from greplica_git.text.counts import counted

_INIT_STEP: SuggestedStep = {"text": "No memory yet. Fill it", "command": "init"}


class ClaimCard(PublicClaim):
    """A claim as the pages show it. Its anchors are where its code is now."""

    history: list[ClaimEvent]
    evidence: list[Evidence]
    findings: list[results.StaleFinding]
    status: Status


class RepoHeading(TypedDict):
    """The repository's name, branch and HEAD, as a page's header shows them."""

    name: str
    branch: str | None
    head: str | None


def summary(ws: Workspace) -> MemorySummary:
    """Return the repository's row on the board, without creating a store if it has none."""
    if not ws.store.exists():
        return MemorySummary(
            **heading(ws), claims=0, stale=0, waiting=0, blocking=0, next=[_INIT_STEP]
        )
    report = audit(ws, record=False)
    with ws.store.read() as index:
        active = index.objects.count_active_claims()
    return summarise_audit(ws, report, active)


def summarise_audit(ws: Workspace, report: AuditResult, active: int) -> MemorySummary:
    """Return the counts and next steps for the pages, leaving out other branches' claims."""
    state = BranchReview(ws, None).gate()
    waiting, blocking = state["waiting"], len(state["blocking"])
    stale = {finding["claim_id"] for finding in report["stale"]}
    claims = active - len({entry["claim_id"] for entry in report["other_branch"]})
    steps = list(_steps(report, waiting, blocking))
    return {
        **heading(ws),
        "claims": claims,
        "stale": len(stale),
        "waiting": waiting,
        "blocking": blocking,
        "next": steps if steps or claims else [_INIT_STEP],
    }


def _steps(report: AuditResult, waiting: int, blocking: int) -> Iterator[SuggestedStep]:
    """Yield the suggested next steps, most urgent first."""
    stale = {finding["claim_id"]: finding for finding in report["stale"]}.values()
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


def stale_cards(ws: Workspace, report: AuditResult, others: Iterable[str]) -> list[ClaimCard]:
    """Return cards for stale claims, then `others`. It is called often, so it reads the index."""
    ids = dict.fromkeys([*(finding["claim_id"] for finding in report["stale"]), *others])
    with ws.store.read() as index:
        claims, evidence = index.objects.claims(ids, active=False), index.objects.evidence(ids)
    histories = {id: [e for e in claim["history"] if "time" in e] for id, claim in claims.items()}
    public = [to_public_claim(claims[id]) for id in ids if id in claims]
    found = cards(public, histories, evidence, report)
    for card in found:
        card["status"] = claims[card["id"]]["status"]
    return found


def heading(ws: Workspace) -> RepoHeading:
    return {"name": ws.repo.root.name, "branch": ws.repo.branch(), "head": ws.repo.head()}


def cards(
    claims: list[PublicClaim],
    histories: Mapping[str, list[ClaimEvent]],
    evidence: Mapping[str, list[Evidence]],
    report: AuditResult,
) -> list[ClaimCard]:
    """Return cards for this branch's claims: stale first, then written, then mined."""
    findings = defaultdict(list)
    for finding in report["stale"]:
        findings[finding["claim_id"]].append(finding)
    moves = {(m["claim_id"], m["file"], m["symbol"]): m["now"] for m in report["moved"]}
    elsewhere = {entry["claim_id"] for entry in report["other_branch"]}
    found: list[ClaimCard] = []
    for claim in claims:
        if (id := claim["id"]) not in elsewhere:
            for anchor in claim["code_anchors"]:
                if now := moves.get((id, anchor["file"], anchor.get("symbol"))):
                    anchor["file"] = now["file"]
            card: ClaimCard = {
                **claim,
                "status": "active",
                "history": histories.get(id, []),
                "evidence": evidence.get(id, []),
                "findings": findings.get(id, []),
            }
            found.append(card)
    places = {id: place for place, id in enumerate(findings)}
    found.sort(key=lambda card: (places.get(card["id"], len(places)), card["origin"] == "mined"))
    return found
