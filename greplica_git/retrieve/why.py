"""The `why` query: the claims and commits that explain a file, a symbol or some lines."""

import os
import posixpath
from collections.abc import Collection
from pathlib import PurePosixPath

from greplica_git.audit.verdicts import Judge
from greplica_git.code.tree import Tree, Unresolved
from greplica_git.retrieve import lines, packet, results
from greplica_git.retrieve.files import MAX_FILES
from greplica_git.retrieve.results import Found
from greplica_git.retrieve.target import Target
from greplica_git.schema.objects import Anchor, StoredClaim, component_paths
from greplica_git.schema.results import Ranked, Why
from greplica_git.store.index import Index
from greplica_git.text.markdown import code, escape
from greplica_git.workspace import Workspace

_BY_MENTION, _BY_COMPONENT = 0.9, 0.6  # For a claim that is not anchored here.
_OF_THE_PART = 0.8  # From here up, a claim is about the symbol, not its container.
_OF_THE_FILE = 0.4  # So that a claim on the container follows the symbol's own.
_FIRST = 3  # Enough to put even a stale claim from the lines' blame first.
_AGE = 0.2  # What the oldest claim loses beside the newest.
_SPARE = 100  # Claims that are weighed, beyond the limit.
_MOST_STRAY_FILES = 12
_MOST_OF_STRAY_FILE = 40
_MOST_UNANCHORED = 2000


def why(ws: Workspace, asked: str, limit: int, budget: int, skip: Collection[str]) -> Why:
    target = Target.parse(ws.tree, asked)
    if not ws.tree.blob(target.path) and not ws.tree.is_dir(target.path):
        target = _renamed(ws, target)
    history = lines.History([], [], {})
    if spans := target.spans(ws.tree):
        history = lines.history(ws, target.path, spans)
    ranked, more = claims_on(ws, target, limit, skip, history.claims)
    paths = dict.fromkeys([target.path, *results.paths_of(ranked)] if ranked else [])
    telling = lines.beyond(history, ranked)
    title, told = f"Why {code(target.text)}", lines.described(history, telling)
    return {
        "ranked_results": ranked,
        "files": [path for path in paths if ws.tree.blob(path)][:MAX_FILES],
        "skipped": [],
        "markdown": packet.write(title, telling, [], budget, more, told)
        if ranked or told
        else _nothing(ws.tree, target),
        "lines": history.runs,
        "commits": history.commits,
    }


def claims_on(
    ws: Workspace,
    target: Target,
    limit: int,
    skip: Collection[str],
    behind: dict[str, lines.Behind],
    *,
    authored: bool = False,
) -> tuple[list[Ranked], int]:
    """Return a target's best claims and how many more exist. `behind` has those from its blame."""
    many = limit + len(skip) + _SPARE
    with ws.store.read() as index:
        arrivals = set(_arrivals(index, ws.tree, target))
        general = set(_of_components(index, target, many))
        ids = arrivals | general | set(_anchored(index, target, many)) | set(behind)
        ids.update(index.search.mentioning(target.path, limit))
        found = results.load(index, ids.difference(skip))
    found = {id: one for id, one in found.items() if one.claim["authored"] or not authored}

    judge = Judge(ws.tree)
    scores = {}
    for id, worth in _worth(found).items():
        claim = found[id].claim
        anchors = _full_anchors(claim)
        if id in arrivals:
            anchors = anchors + [v.now for v in judge.claim(claim).verdicts if v.now]
        closeness = max(_closeness(target, found[id], anchors), _BY_COMPONENT * (id in general))
        if id in behind:
            # A commit about something else stays in the history, but its claim is dropped.
            is_about = closeness >= _OF_THE_PART or behind[id].told.guards or claim["authored"]
            score = worth * (1 + behind[id].weight / 2) * is_about
            scores[id] = score + _FIRST if target.lines else score
        elif not target.is_part:
            scores[id] = worth * closeness
        elif claim["authored"]:
            scores[id] = worth * closeness * (1 if closeness >= _OF_THE_PART else _OF_THE_FILE)
        elif closeness >= _OF_THE_PART and not (target.lines and _is_of_other_lines(found[id])):
            scores[id] = worth * closeness
    best_first = sorted((id for id in scores if scores[id]), key=lambda id: (-scores[id], id))
    served = (results.served(judge, found[id], scores[id]) for id in best_first)
    ranked = results.top(filter(None, served), limit)
    return ranked, len(best_first) - limit if len(ranked) == limit else 0


def _is_of_other_lines(found: Found) -> bool:
    """Return whether a claim quotes a commit, and so needs blamed lines. A revert's does not."""
    is_quote = any(source["kind"] == "git_history" for source in found.evidence)
    return is_quote and "reverted" not in found.claim["text"].lower()


def _renamed(ws: Workspace, target: Target) -> Target:
    """Return the target at its present path, if history shows that it was renamed."""
    with ws.store.read() as index:
        _, path = index.history.file(target.path)
    return Target.of(ws.tree, path, target.symbol)


def _worth(found: dict[str, Found]) -> dict[str, float]:
    """Return how informative each claim is, wherever it is anchored. Older ones count less."""
    dates = {id: max((e["date"] or "" for e in f.evidence), default="") for id, f in found.items()}
    newest_first = sorted(set(dates.values()) - {""}, reverse=True)
    ages = {date: place / len(newest_first) for place, date in enumerate(newest_first)}
    return {
        id: results.worth(claim["kind"], claim["authored"], claim["text"])
        * (1 - _AGE * ages.get(dates[id], 0))
        for id, (claim, _) in found.items()
    }


def _full_anchors(claim: StoredClaim) -> list[Anchor]:
    """Return a claim's anchors with their baselines' full symbol names, not partial ones."""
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
        return max([_BY_MENTION / (2 if target.is_part else 1), *map(target.closeness, anchors)])
    return max(map(target.closeness, anchors), default=0)


def _nothing(tree: Tree, target: Target) -> str:
    answer = f"Nothing relevant in memory about {code(target.text)}"
    if not target.names and (target.symbol or not tree.blob(target.path)):
        try:
            tree.baseline(target.anchor)
        except Unresolved as error:
            return f"{answer}: {escape(str(error))}"
    return f"{answer}."


def _anchored(index: Index, target: Target, many: int) -> list[str]:
    """Return the claims anchored at or inside the target, and written ones on its folders."""
    anchors, path = index.anchors, target.path
    found = anchors.at(map(str, PurePosixPath(path).parents), many, authored=True)
    if not target.is_part:
        return found + anchors.inside(path, many)
    close = [s for s in anchors.symbols(path) if target.closeness({"file": path, "symbol": s})]
    return found + anchors.on_symbols(path, close, many) + anchors.on_whole(path, many)


def _arrivals(index: Index, tree: Tree, target: Target) -> list[str]:
    """Return the claims anchored elsewhere whose code may have moved to the target."""
    gone, edited = _former_files(index, tree, target.path), _former_homes(index, tree, target)

    def unlikeness(file: str) -> tuple[bool, bool, bool, str]:
        (folder, name), (our_folder, our_name) = map(posixpath.split, (file, target.path))
        return name != our_name, file not in edited, folder != our_folder, file

    found = []
    for file in sorted(gone | edited, key=unlikeness)[:_MOST_STRAY_FILES]:
        if file in gone:
            found += index.anchors.at([file], _MOST_OF_STRAY_FILE)
        else:
            found += index.anchors.on_symbols(file, target.symbols, _MOST_OF_STRAY_FILE)
    return found


def _of_components(index: Index, target: Target, many: int) -> list[str]:
    """Return the written claims with no anchor about a component that holds the target."""
    edges = index.objects.leaving(index.anchors.unanchored(_MOST_UNANCHORED), "about")
    holding = {
        id
        for id, group in index.objects.groups(edge["to_id"] for edge in edges).items()
        if any(target.closeness({"file": path}) for path in component_paths(group))
    }
    return [edge["from_id"] for edge in edges if edge["to_id"] in holding][:many]


def _former_files(index: Index, tree: Tree, path: str) -> set[str]:
    """Return missing anchored files that were renamed to `path`, or may have been if it is new."""
    if index.history.live_inside(path, 1):
        files = index.anchors.files_renamed_to(path)
    elif tree.is_dir(path):
        files = index.anchors.files()
    else:
        # One that changed both its name and its folder is found by its symbols.
        folder, name = posixpath.split(path)
        files = index.anchors.files_like(folder or ".", name)
    return {file for file in files if not os.path.lexists(f"{tree.repo.root}/{file}")}


def _former_homes(index: Index, tree: Tree, target: Target) -> set[str]:
    """Return other, since changed files where a claim names a symbol of the target's file."""
    ingested = set(index.history.symbols([target.path], alive=True).get(target.path, ()))
    # Ingest takes mined claims along, so they matter only for symbols that are new since.
    new = [name for name in target.symbols if name not in ingested]
    homes = index.anchors.namesakes(target.path, new, authored=False)
    homes += index.anchors.namesakes(target.path, target.symbols, authored=True)
    return {file for file, blob in homes if tree.blob(file) != blob}
