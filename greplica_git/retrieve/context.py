"""What the memory knows that bears on a task, and where in the code the task belongs."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from greplica_git import codegraph, semantic
from greplica_git.audit.verdicts import Judge
from greplica_git.codegraph import searching
from greplica_git.retrieve import packet, query, ranking, report, results
from greplica_git.retrieve.bearing import Bearing, Matches
from greplica_git.retrieve.files import MAX_FILES
from greplica_git.retrieve.places import Finder
from greplica_git.retrieve.query import is_related
from greplica_git.retrieve.ranking import Hits, Ranking
from greplica_git.schema.objects import component_paths
from greplica_git.schema.results import Ranked, TaskContext
from greplica_git.store.index import Index
from greplica_git.text.paths import is_source
from greplica_git.workspace import Workspace

_LEAST_SHARE = 0.3  # Of the best score. Below it, a result is noise.
_SPARE = 10  # Results beyond the limit, to take the places of stale ones.
_WEIGHED = 40  # Results, of which those that bear on the task are kept.
_AUTHORED = 25  # A mined claim mostly repeats its commit's vote, and another has only its own.
_FEW_MINED = 3
_LISTED_FROM_FOLDER = 8


class Answer(NamedTuple):
    context: TaskContext
    opening: packet.Opening
    unsure: Collection[str]  # Claims that are not worth an interruption.
    is_behind: bool  # The index of the code is, since the caller would not wait for it.


def context(ws: Workspace, task: str, limit: int, budget: int, skip: Collection[str]) -> Answer:
    with codegraph.listing(ws.tree) as listed:
        read, close = report.read(task), semantic.closeness(ws, task)
        with ws.store.read() as index:
            tables = index.search.tables
            if not any(table.size for table in tables):
                return _nothing(" It is empty; run `greplica git ingest`.")
            asked = query.parse(task, tables)
            hits = ranking.search(index, asked, limit + 6 * _SPARE)
            is_close = asked.telling and semantic.has_match(close)
            related = is_close or is_related(asked, tables, hits.most_in_one)
            matches = _matches(index, hits, close, limit + _WEIGHED, skip)
        with searching.read(ws, ws.tree, listed) as words, ws.store.read() as index:
            finder = Finder(index, words, read, asked, ws.tree.read)
            if not (related or finder.is_about_the_code()):
                return _nothing()._replace(is_behind=words.is_behind)
            with codegraph.as_it_was(ws.store) as graph:
                places = finder.find(_claimed(matches), graph)

    bearing = Bearing(matches, places, max(_FEW_MINED, limit // 4))
    ranked = results.top(_results(Judge(ws.tree), bearing.kept, matches), limit)
    to_open = list(islice(_present(ws, places.files, ranked), MAX_FILES))
    if not ranked and not to_open:
        return _nothing()
    tests = list(
        islice(filter(lambda path: (ws.repo.root / path).is_file(), places.tests), MAX_FILES)
    )
    symbols = list(islice((place for place in places.symbols if place.file in to_open), MAX_FILES))
    opening = packet.Opening(to_open, symbols, tests, places.files)
    found: TaskContext = {
        "ranked_results": ranked,
        "files": to_open,
        "symbols": [
            {"file": file, "symbol": chunk.name, "lines": [chunk.first, chunk.last]}
            for file, chunk in symbols
        ],
        "tests": tests,
        "markdown": packet.write("Repository memory", ranked, opening.entries(), budget),
    }
    return Answer(found, opening, bearing.unsure, words.is_behind)


def _nothing(hint: str = "") -> Answer:
    text = f"Nothing relevant in memory.{hint}"
    found: TaskContext = {
        "ranked_results": [],
        "files": [],
        "symbols": [],
        "tests": [],
        "markdown": text,
    }
    return Answer(found, packet.Opening([], [], [], {}), (), False)


def _matches(
    index: Index, hits: Hits, close: dict[str, float], many: int, skip: Collection[str]
) -> Matches:
    """`skip` has objects to leave out, and sources whose claims are."""
    scores = ranking.spread(index, ranking.blend(index, hits.scores, close))
    top = max(scores.values(), default=0)
    strong = {key: score / top for key, score in scores.items() if score >= _LEAST_SHARE * top}
    scores = ranking.best({key: score for key, score in strong.items() if key[1] not in skip}, many)
    claims = results.load(index, (id for type, id in scores if type == "claim"))
    told = {id for id, one in claims.items() if any(e["id"] in skip for e in one.evidence)}
    return Matches(
        {key: score for key, score in scores.items() if key[1] not in told},
        hits,
        claims,
        index.objects.groups(id for type, id in scores if type != "claim"),
        index.objects.mined(id for _, id in scores),
        index.search.tables.bulk,
    )


def _claimed(matches: Matches) -> dict[str, float]:
    """The paths that the results name, each with the score of the best that does."""
    claimed: dict[str, float] = {}
    for key, score in matches.scores.items():
        if key[0] != "claim":
            paths = component_paths(matches.groups[key[1]])
            share = 1 / max(len(paths), 1)
        else:
            claim = matches.claims[key[1]].claim
            paths = [anchor["file"] for anchor in claim["code_anchors"]]
            share = _AUTHORED if claim["authored"] else 1
        for path in paths:
            claimed[path] = max(claimed.get(path, 0), share * score)
    return claimed


def _results(judge: Judge, scores: Ranking, matches: Matches) -> Iterator[Ranked]:
    for (type, id), score in scores.items():
        if type in ("component", "flow"):
            yield {"type": type, **results.scored(score), "object": matches.groups[id]}
        elif served := results.served(judge, matches.claims[id], score):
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
