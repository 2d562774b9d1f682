"""Signals from git history of which files a task concerns. `PlaceFinder` weighs them."""

import heapq
import math
from collections import defaultdict

from greplica_git.retrieve.matching.query_terms import Query
from greplica_git.store.index import Index
from greplica_git.store.index.commit_queries import HistoryQueries
from greplica_git.store.index.text_queries import FullTextTable

Scores = dict[int, float]

MAX_FILES = 30
_MAX_VOTING_COMMITS = 100
_CO_CHANGE_COMMITS = 60
_FILES_PER_SIGNAL = 60


def history_signals(index: Index, query: Query) -> dict[str, dict[str, float]]:
    """Return the files' commit-message and path-word scores, by signal and then by path."""
    history, tables = index.history, index.search.tables
    signals = {
        "messages": _by_messages(history, tables.commits, query),
        "path_words": _by_words(tables.paths, tables.commits, _with_stems(query, tables.paths)),
    }
    best = (file for scores in signals.values() for file in _best(scores, _FILES_PER_SIGNAL))
    paths = history.live_paths(best)
    return {
        name: {path: scores[file] for file, path in paths.items() if file in scores}
        for name, scores in signals.items()
    }


def co_change_chances(history: HistoryQueries, chances: dict[str, float]) -> dict[str, float]:
    """Return each file's chance of changing along with the files in `chances`."""
    found: dict[str, float] = defaultdict(float)
    for leader, number in history.numbers(chances).items():
        together = history.cochanges(number, _CO_CHANGE_COMMITS)
        for path, tally in together.items():
            found[path] += chances[leader] * tally.commits / (together[leader].commits + 2)
    return dict(found)


def _best(scores: Scores, many: int) -> list[int]:
    return heapq.nlargest(many, scores, key=lambda row: (scores[row], row))


def _score_rows(table: FullTextTable, weights: dict[str, float]) -> Scores:
    """Return each matching row's score: the sum of term weight times match strength."""
    return {
        row: sum(weights[term] * strength for term, strength in terms.items())
        for row, terms in table.match(list(weights)).items()
    }


def _by_messages(history: HistoryQueries, commits: FullTextTable, query: Query) -> Scores:
    """Score files by the votes of the best-matching commits. Small, recent ones count most."""
    weights = {term: weight * commits.rarity(term) for term, weight in query.weights.items()}
    scores = _score_rows(commits, weights)
    votes: Scores = defaultdict(float)
    for file, commit, size, age in history.files_of(_best(scores, _MAX_VOTING_COMMITS)):
        votes[file] += scores[commit] ** 4 / size**0.3 / (1 + age / 1000)
    top = max(votes.values(), default=0)
    return {file: math.sqrt(vote / top) for file, vote in votes.items()}


def _by_words(table: FullTextTable, commits: FullTextTable, weights: dict[str, float]) -> Scores:
    """Score a table's rows, discounting terms that are common in commit messages."""
    rarities = {term: math.sqrt(table.rarity(term) * commits.rarity(term)) for term in weights}
    return _score_rows(table, {term: weight * rarities[term] for term, weight in weights.items()})


def _with_stems(query: Query, paths: FullTextTable) -> dict[str, float]:
    """Add prefix terms to the query's weights, as paths shorten and join words (`config`)."""
    weights = dict(query.weights)
    for word in query.subjects:
        if word in weights and len(word) >= 4 and not paths.count(word):
            prefixes = [word[:length] for length in range(min(len(word) - 1, 8), 3, -1)]
            if found := next(filter(paths.count, [f"{word}*", *prefixes]), None):
                weights.setdefault(found, 0.6 * weights[word])
    return weights
