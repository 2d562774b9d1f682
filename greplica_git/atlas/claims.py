"""The claims of the `graph view` page, each with its lines, commits and modules."""

from typing import TYPE_CHECKING

from greplica_git.audit.verdicts import Judge
from greplica_git.code.tree import Tree
from greplica_git.graph.queries import Graph
from greplica_git.retrieve.results import located, served_place, worth
from greplica_git.review import overview
from greplica_git.schema.objects import StoredClaim
from greplica_git.schema.results import Audit, Evidence, ServedPlace
from greplica_git.text.reasons import has_reason
from greplica_git.workspace import Workspace

if TYPE_CHECKING:
    from greplica_git.atlas.code import Code
    from greplica_git.atlas.modules import Groups


class Placed(overview.Card):
    """A claim's card, with where its code is now and its weight for ordering."""

    places: list[ServedPlace]
    weight: float
    about: list[str]  # Modules and flows.
    commits: list[int]  # The one that it dates from is first.


def placed(ws: Workspace, graph: Graph, report: Audit) -> list[Placed]:
    """Return the claims to show: stale ones in audit order, then authored, then the newest."""
    ages = graph.ages()
    claims = sorted(graph.claims(), key=lambda claim: ages.get(claim["id"], len(ages)))
    cards = overview.cards(claims, graph.histories(), graph.evidence(), report)
    with ws.store.read() as index:
        stored = index.objects.claims(card["id"] for card in cards)
    judge, found = Judge(ws.tree), {}
    # In the order of their files, so that each is read once.
    for card in sorted(cards, key=lambda card: [anchor["file"] for anchor in card["code_anchors"]]):
        if not (claim := stored.get(card["id"])):
            continue  # It was retired meanwhile.
        verdicts = judge.claim(claim).verdicts
        moves = {v.anchor["file"]: v.now["file"] for v in verdicts if v.now}
        evidence = [_relocated(ws.tree, source, moves) for source in card["evidence"]]
        evidence.sort(key=lambda source: (bool(source["quote"]), source["date"] or ""))
        found[card["id"]] = Placed(
            **card,
            places=[served_place(judge, verdict) for verdict in verdicts],
            about=[],
            commits=[],
            weight=_weight(claim),
        )
        found[card["id"]]["evidence"] = evidence[::-1]
    return [found[card["id"]] for card in cards if card["id"] in found]


def _relocated(tree: Tree, source: Evidence, moves: dict[str, str]) -> Evidence:
    """Return the evidence with the line that holds its quote now, or with no line."""
    asked, found = source.copy(), source.copy()
    asked.pop("commit", None)
    found.pop("line", None)
    return found | (located(tree, asked, moves) or found)


def _weight(claim: StoredClaim) -> float:
    """Return a claim's display weight, raised if it gives a reason, which newcomers need most."""
    plain = worth(claim["kind"], claim["authored"], claim["text"])
    return round(plain * (1.3 if has_reason(claim["text"]) else 1), 2)


def connect(claim: Placed, groups: "Groups", code: "Code") -> None:
    """Fill in a claim's commits (a comment's by blame) and modules (by default its files')."""
    ids = [
        code.owner(source["ref"], source["line"]) if "line" in source else source["ref"]
        for source in claim["evidence"]
        if source["kind"] == "git_history" or ("line" in source and "commit" not in source)
    ]
    claim["commits"] = code.numbers(ids)
    homes = (groups.home(place["file"]) for place in claim["places"])
    claim["about"] = groups.about.get(claim["id"]) or [*dict.fromkeys(filter(None, homes))]
