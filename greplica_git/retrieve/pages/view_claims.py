"""The claims of the `graph view` page, each with its lines, commits and modules."""

from typing import TYPE_CHECKING

from greplica_git.audit.verdicts import ClaimJudge
from greplica_git.code.tree import Tree
from greplica_git.code.workspace import Workspace
from greplica_git.graph.graph_queries import GraphReader
from greplica_git.retrieve.pages import overview
from greplica_git.retrieve.served_objects import claim_worth, locate_quote, served_place
from greplica_git.schema.results import AuditResult, Evidence, ServedPlace
from greplica_git.schema.ruling_state import is_served

if TYPE_CHECKING:
    from greplica_git.retrieve.pages.view_code import ViewCode
    from greplica_git.retrieve.pages.view_modules import ModuleTree


class ViewClaim(overview.ClaimCard):
    """A claim's card, with where its code is now and its weight for ordering."""

    places: list[ServedPlace]
    weight: float  # 0 if it explains nothing, and so is no highlight.
    about: list[str]  # Modules and flows.
    commits: list[int]  # The one that it dates from is first.


def place_claims(ws: Workspace, graph: GraphReader, report: AuditResult) -> list[ViewClaim]:
    """Return the claims to show: stale ones in audit order, then authored, then the newest."""
    ages = graph.ages()
    claims = sorted(graph.claims(), key=lambda claim: ages.get(claim["id"], len(ages)))
    cards = overview.cards(claims, graph.histories(), graph.evidence(), report)
    with ws.store.read() as index:
        stored = index.objects.claims(card["id"] for card in cards)
    judge, found = ClaimJudge(ws.tree), {}
    # In the order of their files, so that each is read once.
    for card in sorted(cards, key=lambda card: [anchor["file"] for anchor in card["code_anchors"]]):
        if not (claim := stored.get(card["id"])):
            continue  # It was retired meanwhile.
        verdicts = judge.claim(claim).verdicts
        moves = {v.anchor["file"]: v.now["file"] for v in verdicts if v.now}
        evidence = [_relocated(ws.tree, source, moves) for source in card["evidence"]]
        evidence.sort(key=lambda source: (bool(source["quote"]), source["date"] or ""))
        card["evidence"] = evidence[::-1]
        places = [served_place(judge, verdict) for verdict in verdicts]
        weight = round(claim_worth(claim), 2) if is_served(claim) else 0
        found[card["id"]] = ViewClaim(**card, places=places, about=[], commits=[], weight=weight)
    return [found[card["id"]] for card in cards if card["id"] in found]


def _relocated(tree: Tree, source: Evidence, moves: dict[str, str]) -> Evidence:
    """Return the evidence with the line that holds its quote now, or with no line."""
    asked, found = source.copy(), source.copy()
    asked.pop("commit", None)
    found.pop("line", None)
    return found | (locate_quote(tree, asked, moves) or found)


def link_claim(claim: ViewClaim, groups: "ModuleTree", code: "ViewCode") -> None:
    """Fill in a claim's commits (a comment's by blame) and modules (by default its files')."""
    ids = [
        code.blame_line(source["ref"], source["line"]) if "line" in source else source["ref"]
        for source in claim["evidence"]
        if source["kind"] == "git_history" or ("line" in source and "commit" not in source)
    ]
    claim["commits"] = code.commit_indexes(ids)
    homes = (groups.module_of(place["file"]) for place in claim["places"])
    claim["about"] = groups.about.get(claim["id"]) or [*dict.fromkeys(filter(None, homes))]
