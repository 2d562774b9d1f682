"""Earlier commits of the same kind as a task, which show the files that such a change touches.

A precedent's subject says what the task says, apart from one name: "Add a CSV exporter" for "Add a
YAML exporter". The best touched the files that the others did, or that the task points to.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from greplica_git.history.search.history_index import SearchableHistory
from greplica_git.retrieve.past.history_query import QueryHits, TermHits
from greplica_git.store.history_db import IndexedCommit, TermField
from greplica_git.text.paths import is_source

MAX_PRECEDENTS = 2
_MAX_CANDIDATES, _MAX_COMPARED = 60, 8
_MAX_FILES = 20  # A wider commit is no pattern to follow.
_MIN_LIKENESS_TO_COMPARE, _MIN_LIKENESS_TO_SHOW = 0.5, 0.6
_ASKS_FOR_FIX = re.compile(r"(?i)\b(?:fix\w*|bug|crash\w*|regression|fails?|broken)\b")
# Fitted to whether the task touches a commit's files, as `docs/benchmarks.md` says.
_WEIGHTS = {
    "likeness": 2.8,  # Of the subjects.
    "shared": 4.6,  # How many of the like commits touched its files too.
    "likely": 3.2,  # The chance that the task is in one of its files.
}
_MIN_SCORE = 4  # Even odds are at 4.5.


class PrecedentFinder:
    """A task's precedents. After `find`, `signals` holds what was weighed of each candidate."""

    def __init__(self, history: SearchableHistory) -> None:
        self._history = history
        self.signals: dict[IndexedCommit, dict[str, float]] = {}
        self.files: dict[IndexedCommit, list[str]] = {}

    def find(
        self, title: str, hits: QueryHits, chances: Mapping[str, float]
    ) -> list[IndexedCommit]:
        """Return the precedents. `chances` says how likely the task is to change each file."""
        alike = self._alike(title, hits)
        changes = self._history.db.changes(commit.n for commit in alike)
        self.files = {c: self._history.lineage.latest_paths(c, changes[c.n]) for c in alike}
        uses = Counter(path for paths in self.files.values() for path in paths)
        for commit, likeness in alike.items():
            paths = self.files[commit]
            main = [*filter(is_source, paths)] or paths
            self.signals[commit] = {
                "likeness": likeness,
                "shared": sum(uses[path] - 1 for path in main) / len(main) / len(alike),
                "likely": sum(chances.get(path, 0) for path in paths),
            }
        scores = {
            commit: sum(_WEIGHTS[name] * value for name, value in own.items())
            for commit, own in self.signals.items()
            if own["likeness"] >= _MIN_LIKENESS_TO_SHOW
        }
        best = sorted(scores, key=lambda commit: (scores[commit], commit.order), reverse=True)
        return [commit for commit in best[:MAX_PRECEDENTS] if scores[commit] >= _MIN_SCORE]

    def _alike(self, title: str, hits: QueryHits) -> dict[IndexedCommit, float]:
        """Return the standing commits whose subjects are most like the title, with how alike."""
        words = [one for one in hits.terms if one.asked.is_word and one.asked.in_title]
        unknown = [one.weight for one in hits.unknown if one.asked.in_title]
        shared: dict[int, tuple[int, ...]] = {}  # By commit, which of `words` its subject has.
        for place, one in enumerate(words):
            for n in filter(self._history.mask.__getitem__, one.commits([TermField.SUBJECT])):
                shared[n] = (*shared.get(n, ()), place)
        shares = {
            some: _asked_share(some, words, unknown)
            for some in set(shared.values())
            if some[1:] and any(words[place].asked.is_telling for place in some)
        }
        asked = {n: shares[some] for n, some in shared.items() if some in shares}
        likeliest = sorted(asked, key=lambda n: (asked[n], n), reverse=True)[:_MAX_CANDIDATES]
        is_fix, reverted = bool(_ASKS_FOR_FIX.search(title)), self._history.reverts.reverts
        alike = {
            commit: math.sqrt(asked[n] * min(1, len(shared[n]) / max(commit.subject_words - 1, 1)))
            for n, commit in self._history.db.commits(likeliest).items()
            if 0 < commit.files <= _MAX_FILES
            and not (commit.is_noise or commit.type == "revert" or n in reverted)
            and is_fix == (commit.type == "fix")
        }
        best = sorted(alike, key=lambda commit: (alike[commit], commit.order), reverse=True)
        return {
            commit: alike[commit]
            for commit in best[:_MAX_COMPARED]
            if alike[commit] >= _MIN_LIKENESS_TO_COMPARE
        }


def _asked_share(shared: Sequence[int], words: list[TermHits], unknown: list[float]) -> float:
    """Return the share of a title's weight that a subject has, apart from one other word."""
    others = [one.weight for place, one in enumerate(words) if place not in shared] + unknown
    weight = sum(words[place].weight for place in shared)
    return weight / (weight + sum(others) - max(others, default=0))
