"""What the memory knows that bears on a task."""

from collections.abc import Collection, Iterator
from itertools import islice

from greplica_git import semantic
from greplica_git.audit.verdicts import Judge
from greplica_git.retrieve import files, packet, query, ranking, results
from greplica_git.retrieve.query import is_related
from greplica_git.retrieve.ranking import Key, Ranking
from greplica_git.retrieve.results import Found
from greplica_git.schema.objects import Component, Flow, component_paths
from greplica_git.schema.results import Context, Ranked
from greplica_git.text.paths import is_source
from greplica_git.workspace import Workspace

_LEAST_SHARE = 0.3  # Of the best score. Below it, a result is noise.
_SPARE = 10  # Results beyond the limit, to take the places of stale ones.
_IN_LIKELY_FILE = 0.3  # What a claim gains from being anchored in the best file.
_LISTED_FROM_FOLDER = 8


def context(ws: Workspace, task: str, limit: int, budget: int, skip: Collection[str]) -> Context:
    close = semantic.closeness(ws, task)
    with ws.store.read() as index:
        tables = index.search.tables
        asked = query.parse(task, tables)
        hits = ranking.search(index, asked, limit + 6 * _SPARE)
        is_close = asked.telling and semantic.has_match(close)
        if not is_close and not is_related(asked, tables, hits.most_in_one):
            return _nothing(empty=not any(table.size for table in tables))
        found = ranking.blend(index, hits.scores, close)
        scores = _leaders(ranking.spread(index, found), limit + _SPARE, skip)
        claims = results.load(index, (id for type, id in scores if type == "claim"))
        told = {id for id, one in claims.items() if any(e["id"] in skip for e in one.evidence)}
        scores = {key: score for key, score in scores.items() if key[1] not in told}
        groups = index.objects.groups(id for type, id in scores if type != "claim")
        paths = files.rank(index, asked, _claimed(scores, claims, groups))

    scores = ranking.best(_favour_files(scores, claims, list(paths)), len(scores))
    ranked = results.top(_results(Judge(ws.tree), scores, claims, groups), limit)
    to_open = list(islice(_present(ws, paths, ranked), files.MAX_FILES))
    if not ranked and not to_open:
        return _nothing(empty=False)
    markdown = packet.write("Repository memory", ranked, to_open, budget)
    return {"ranked_results": ranked, "files": to_open, "markdown": markdown}


def _nothing(*, empty: bool) -> Context:
    hint = " It is empty; run `greplica git ingest`." if empty else ""
    return {"ranked_results": [], "files": [], "markdown": f"Nothing relevant in memory.{hint}"}


def _leaders(scores: Ranking, many: int, skip: Collection[str]) -> Ranking:
    """The best, scaled so that the first is 1."""
    top = max(scores.values(), default=0)
    strong = {key: score / top for key, score in scores.items() if score >= _LEAST_SHARE * top}
    return ranking.best({key: score for key, score in strong.items() if key[1] not in skip}, many)


def _claimed(
    scores: Ranking, claims: dict[str, Found], groups: dict[str, Component | Flow]
) -> dict[str, float]:
    """The paths that the results name, each with the score of the best that does."""
    claimed: dict[str, float] = {}
    for key, score in scores.items():
        if key[0] != "claim":
            paths = component_paths(groups[key[1]])
            share = 1 / max(len(paths), 1)
        else:
            claim = claims[key[1]].claim
            paths = [anchor["file"] for anchor in claim["code_anchors"]]
            share = files.AUTHORED if claim["authored"] else 1
        for path in paths:
            claimed[path] = max(claimed.get(path, 0), share * score)
    return claimed


def _favour_files(scores: Ranking, claims: dict[str, Found], paths: list[str]) -> Ranking:
    """Of two claims that match alike, the one on a file that the task will change matters more."""
    gains = {path: _IN_LIKELY_FILE / (1 + place / 2) for place, path in enumerate(paths)}

    def gain(key: Key) -> float:
        anchors = claims[key[1]].claim["code_anchors"] if key[0] == "claim" else []
        # A rule that has no anchor holds in every file.
        unplaced = _IN_LIKELY_FILE / 2 if key[0] == "claim" else 0
        return max((gains.get(anchor["file"], 0) for anchor in anchors), default=unplaced)

    return {key: score * (1 + gain(key)) for key, score in scores.items()}


def _results(
    judge: Judge, scores: Ranking, claims: dict[str, Found], groups: dict[str, Component | Flow]
) -> Iterator[Ranked]:
    for (type, id), score in scores.items():
        if type in ("component", "flow"):
            yield {"type": type, **results.scored(score), "object": groups[id]}
        elif served := results.served(judge, claims[id], score):
            yield served


def _present(ws: Workspace, paths: Collection[str], ranked: list[Ranked]) -> Iterator[str]:
    """The ranked files as the working tree has them: a moved one by its new name."""
    moved = {
        anchor["file"]: place["file"]
        for item in ranked
        if item["type"] == "claim"
        for anchor, place in zip(
            item["object"]["code_anchors"], item["object"]["places"], strict=False
        )
    }
    folders, seen = [], set()
    for path in paths:
        now = path if (ws.repo.root / path).exists() else moved.get(path, path)
        if ws.tree.is_dir(now):
            folders.append(f"{now}/")
        elif now not in seen and (ws.repo.root / now).is_file():
            seen.add(now)
            yield now
    # Before any ingest, a component's folder may be all that is known.
    for folder in folders:
        within = [path for path in ws.tree.files() if path.startswith(folder) and is_source(path)]
        for path in [path for path in within if path not in seen][:_LISTED_FROM_FOLDER]:
            seen.add(path)
            yield path
