"""Why some code is as it is."""

from collections.abc import Collection

from greplica_git.audit.verdicts import Judge
from greplica_git.code.tree import Tree, Unresolved
from greplica_git.retrieve import candidates, packet, results
from greplica_git.retrieve.files import MAX_FILES
from greplica_git.retrieve.results import Found
from greplica_git.retrieve.target import Target
from greplica_git.schema.objects import Anchor, ClaimKind, StoredClaim, anchor_text
from greplica_git.schema.results import Context
from greplica_git.text.markdown import code, escape
from greplica_git.workspace import Workspace

_KINDS: dict[ClaimKind, float] = {
    "requirement": 1,
    "decision": 1,
    "risk": 1,
    "insight": 0.95,
    "question": 0.7,
    "task": 0.7,
    "fact": 0.65,
}
_MINED = 0.6  # Beside a claim that someone wrote or ruled on.
_BY_MENTION, _BY_COMPONENT = 0.9, 0.6  # The closeness of a claim that is not anchored here.
_AGE = 0.2  # What the oldest claim loses beside the newest.
_SPARE = 100  # Claims that are weighed, beyond the limit.


def why(ws: Workspace, asked: str, limit: int, budget: int, skip: Collection[str]) -> Context:
    target = Target.parse(ws.tree, asked)
    if not ws.tree.blob(target.path) and not ws.tree.is_dir(target.path):
        target = _renamed(ws, target)
    many = limit + len(skip) + _SPARE
    with ws.store.read() as index:
        arrivals = set(candidates.arrivals(index, ws.tree, target))
        general = set(candidates.of_components(index, target, many))
        ids = arrivals | general | set(candidates.anchored(index, target, many))
        ids.update(index.search.mentioning(target.path, limit))
        found = results.load(index, ids.difference(skip))

    judge = Judge(ws.tree)
    scores = {}
    for id, worth in _worth(found).items():
        anchors = _full_anchors(found[id].claim)
        if id in arrivals:
            standing = judge.claim(found[id].claim)
            anchors = anchors + [verdict.now for verdict in standing.verdicts if verdict.now]
        if closeness := max(
            _closeness(target, found[id], anchors), _BY_COMPONENT * (id in general)
        ):
            scores[id] = worth * closeness
    best_first = sorted(scores, key=lambda id: (-scores[id], id))
    served = (results.served(judge, found[id], scores[id]) for id in best_first)
    ranked = results.top(filter(None, served), limit)
    if not ranked:
        return {"ranked_results": [], "files": [], "markdown": _nothing(ws.tree, target)}
    paths = dict.fromkeys([target.path, *results.paths_of(ranked)])
    title = f"Why {code(anchor_text(target.anchor))}"
    more = len(scores) - limit if len(ranked) == limit else 0
    return {
        "ranked_results": ranked,
        "files": [path for path in paths if ws.tree.blob(path)][:MAX_FILES],
        "markdown": packet.write(title, ranked, [], budget, more),
    }


def _renamed(ws: Workspace, target: Target) -> Target:
    """Code that is asked about by an old path is looked up by its present one."""
    with ws.store.read() as index:
        _, path = index.history.file(target.path)
    return Target.of(ws.tree, path, target.symbol)


def _worth(found: dict[str, Found]) -> dict[str, float]:
    """How much each claim explains, wherever it is anchored."""
    dates = {id: max((e["date"] or "" for e in f.evidence), default="") for id, f in found.items()}
    newest_first = sorted(set(dates.values()) - {""}, reverse=True)
    ages = {date: place / len(newest_first) for place, date in enumerate(newest_first)}
    return {
        id: _KINDS[claim["kind"]]
        * (1 if claim["authored"] else _MINED * _fullness(claim["text"]))
        * (1 - _AGE * ages.get(dates[id], 0))
        for id, (claim, _) in found.items()
    }


def _fullness(text: str) -> float:
    """A bare subject line explains least, and a dead end is what a reader most needs to know."""
    return 1.3 if "reverted" in text.lower() else min(0.75 + len(text) / 800, 1)


def _full_anchors(claim: StoredClaim) -> list[Anchor]:
    """An anchor may give part of a name, where its baselines have all of it."""
    return [
        {"file": at["file"], "symbol": at["symbol"]} if "symbol" in at else {"file": at["file"]}
        for placement in claim["placements"][-1:]
        for baselines in placement["baselines"]
        for at in baselines
    ]


def _closeness(target: Target, found: Found, anchors: list[Anchor]) -> float:
    claim = found.claim
    decided_in = claim["decision"]["files"] if "decision" in claim else []
    if target.is_named_in(claim["text"]) or target.path in decided_in:
        return max([_BY_MENTION / (2 if target.symbol else 1), *map(target.closeness, anchors)])
    return max(map(target.closeness, anchors), default=0)


def _nothing(tree: Tree, target: Target) -> str:
    answer = f"Nothing relevant in memory about {code(anchor_text(target.anchor))}"
    if not target.names and (target.symbol or not tree.blob(target.path)):
        try:
            tree.baseline(target.anchor)
        except Unresolved as error:
            return f"{answer}: {escape(str(error))}"
    return f"{answer}."
