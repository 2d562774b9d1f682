"""The `context` query: the claims relevant to a task, and the code that the task concerns."""

from collections.abc import Collection, Iterator
from itertools import islice

from greplica_git import codegraph
from greplica_git.audit.verdicts import Judge
from greplica_git.codegraph import searching
from greplica_git.retrieve import packet, results
from greplica_git.retrieve.bearing import Bearing, Matches
from greplica_git.retrieve.files import MAX_FILES
from greplica_git.retrieve.ranking import Ranking
from greplica_git.retrieve.task import Task
from greplica_git.schema.results import Ranked, TaskContext
from greplica_git.text.paths import is_source
from greplica_git.workspace import Workspace

_FEW_MINED = 3
_LISTED_FROM_FOLDER = 8


def context(
    ws: Workspace, text: str, limit: int, budget: int, skip: Collection[str]
) -> TaskContext:
    """Return the claims, files, symbols and tests for a task, with their Markdown packet."""
    with codegraph.listing(ws.tree) as listed:
        task = Task(ws, text, limit, skip)
        if not task.has_memory:
            return _nothing(" It is empty; run `greplica git ingest`.")
        with searching.read(ws, ws.tree, listed) as words:
            if not (places := task.locate(words, with_tests=True)):
                return _nothing()

    bearing = Bearing(task.matches, places, max(_FEW_MINED, limit // 4))
    ranked = results.top(_results(Judge(ws.tree), bearing.kept, task.matches), limit)
    to_open = list(islice(_present(ws, places.files, ranked), MAX_FILES))
    if not ranked and not to_open:
        return _nothing()
    tests = list(
        islice(filter(lambda path: (ws.repo.root / path).is_file(), places.tests), MAX_FILES)
    )
    symbols = list(islice((place for place in places.symbols if place.file in to_open), MAX_FILES))
    opening = packet.Opening(to_open, symbols, tests, places.files)
    return {
        "ranked_results": ranked,
        "files": to_open,
        "symbols": [
            {"file": file, "symbol": chunk.name, "lines": [chunk.first, chunk.last]}
            for file, chunk in symbols
        ],
        "tests": tests,
        "markdown": packet.write("Repository memory", ranked, opening.entries(), budget),
        "skipped": [],
    }


def _nothing(hint: str = "") -> TaskContext:
    text = f"Nothing relevant in memory.{hint}"
    return {
        "ranked_results": [],
        "files": [],
        "symbols": [],
        "tests": [],
        "markdown": text,
        "skipped": [],
    }


def _results(judge: Judge, scores: Ranking, matches: Matches) -> Iterator[Ranked]:
    for (type, id), score in scores.items():
        if type in ("component", "flow"):
            yield {"type": type, **results.scored(score), "object": matches.groups[id]}
        elif served := results.served(judge, matches.claims[id], score):
            yield served


def _present(ws: Workspace, paths: Collection[str], ranked: list[Ranked]) -> Iterator[str]:
    """Yield the ranked files that exist in the working tree, a moved one by its new path."""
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
