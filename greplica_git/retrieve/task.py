"""Matching a task against memory and then the code, for `context` and the prompt hook."""

from collections.abc import Collection

from greplica_git import semantic
from greplica_git.retrieve import query, ranking, report, results
from greplica_git.retrieve.bearing import Matches
from greplica_git.retrieve.places import Finder, Places
from greplica_git.retrieve.ranking import Hits
from greplica_git.schema.objects import component_paths
from greplica_git.store import code
from greplica_git.store.index import Index
from greplica_git.store.words import Words
from greplica_git.workspace import Workspace

_LEAST_SHARE = 0.3  # Of the best score. Below it, a result is noise.
_SEARCHED, _WEIGHED = 60, 40  # Results beyond the limit, to be filtered for relevance.
_AUTHORED = 25  # A mined claim's commit also votes for its files; a written one has none.


class Task:
    """A task's text, parsed and matched against memory."""

    def __init__(self, ws: Workspace, text: str, limit: int, skip: Collection[str]) -> None:
        """Search memory, leaving out the objects in `skip` and claims from sources in it."""
        self._ws, self._report, close = ws, report.read(text), semantic.closeness(ws, text)
        with ws.store.read() as index:
            tables = index.search.tables
            self.has_memory = any(table.size for table in tables)
            self.has_history = bool(tables.commits.size)
            self._query = asked = query.parse(text, tables)
            hits = ranking.search(index, asked, limit + _SEARCHED)
            is_close = asked.telling and semantic.has_match(close)
            self._is_related = is_close or query.is_related(asked, tables, hits.most_in_one)
            self.matches = _matches(index, hits, close, limit + _WEIGHED, skip)

    def locate(self, words: Words, *, with_tests: bool) -> Places | None:
        """Rank the code that the task concerns; None if it is not about this repository."""
        with self._ws.store.read() as index:
            finder = Finder(index, words, self._report, self._query, self._ws.repo.root)
            if not (self._is_related or finder.is_about_the_code()):
                return None
            with code.as_it_was(self._ws.store) as graph:
                return finder.find(self._claimed(), graph, with_tests=with_tests)

    def _claimed(self) -> dict[str, float]:
        """Return the paths that the matches name, each with its best match's score."""
        claimed: dict[str, float] = {}
        for (type, id), score in self.matches.scores.items():
            if type != "claim":
                paths = component_paths(self.matches.groups[id])
                share = 1 / max(len(paths), 1)
            else:
                claim = self.matches.claims[id].claim
                paths = [anchor["file"] for anchor in claim["code_anchors"]]
                share = _AUTHORED if claim["authored"] else 1
            for path in paths:
                claimed[path] = max(claimed.get(path, 0), share * score)
        return claimed


def _matches(
    index: Index, hits: Hits, close: dict[str, float], many: int, skip: Collection[str]
) -> Matches:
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
