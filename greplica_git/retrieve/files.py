"""Which files a task concerns, by history, paths, symbols, claims and co-change."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable

from greplica_git.retrieve.query import Query
from greplica_git.store.index import Index
from greplica_git.store.index.history import History
from greplica_git.store.index.search import FullText
from greplica_git.text.paths import role

Scores = dict[int, float]

MAX_FILES = 30
AUTHORED = 5  # A mined claim mostly repeats its commit's vote, and another has only its own.
# A file's score is the sum of each signal times its weight, and reads as a log of odds.
_MESSAGES, _ACTIVITY, _PATH, _SYMBOLS, _CLAIMS, _CO_CHANGE, _NAMED = 3, 0.4, 0.35, 0.2, 1, 1, 20
_ROLES = {"source": 0, "other": -3.5, "test": -3.5, "doc": -4, "generated": -8}
_ROLE_WORDS = {
    "test": {"test", "tests", "testing", "spec", "fixture", "e2e"},
    "doc": {"doc", "docs", "documentation", "readme", "changelog", "guide", "manual"},
}
_VOTING_COMMITS = 100
_RECENT_COMMITS = 1500
_LEADERS_COMMITS = 60
_SHORTLIST = 400


def rank(index: Index, query: Query, claimed: dict[str, float]) -> dict[str, float]:
    """Paths with their scores, best first. `claimed` scores those of the best results."""
    history, tables = index.history, index.search.tables
    total: Scores = defaultdict(float)
    for weight, scores in (
        (_MESSAGES, _by_messages(history, tables.commits, query)),
        (_PATH, _by_words(tables.paths, tables.commits, _with_stems(query, tables.paths))),
        (_SYMBOLS, _by_words(tables.symbols, tables.commits, query.weights)),
        (_ACTIVITY, _scaled(history.activity(_RECENT_COMMITS), lambda n: math.log(1 + 100 * n))),
        (_CLAIMS, {file: claimed[path] for path, file in history.numbers(claimed).items()}),
    ):
        for file, score in scores.items():
            total[file] += weight * score
    paths = history.live_paths(_best(total, _SHORTLIST))
    asked_for = {kind for kind, words in _ROLE_WORDS.items() if words & query.weights.keys()}
    for file, path in paths.items():
        total[file] += _ROLES[role(path)] / (2 if role(path) in asked_for else 1)
        total[file] += _NAMED * _is_named(path, query.tokens)
    for file, score in _by_co_change(history, {file: total[file] for file in paths}).items():
        total[file] += _CO_CHANGE * score
    ranked = {path: total[file] for file, path in paths.items()}
    # An agent's claim may be anchored in a file that no ingest has seen.
    for path in claimed.keys() - ranked.keys():
        ranked[path] = _CLAIMS * claimed[path] + _NAMED * _is_named(path, query.tokens)
    return dict(sorted(ranked.items(), key=lambda item: (-item[1], item[0]))[: 2 * MAX_FILES])


def _best(scores: Scores, many: int) -> list[int]:
    return heapq.nlargest(many, scores, key=lambda row: (scores[row], row))


def _scaled(scores: Scores, shape: Callable[[float], float]) -> Scores:
    top = max(scores.values(), default=0)
    return {file: shape(score / top) for file, score in scores.items()}


def _sum(table: FullText, weights: dict[str, float]) -> Scores:
    return {
        row: sum(weights[term] * strength for term, strength in terms.items())
        for row, terms in table.match(list(weights)).items()
    }


def _by_messages(history: History, commits: FullText, query: Query) -> Scores:
    """The commits that best match vote for their files; small and recent ones count most."""
    scores = _sum(commits, {term: w * commits.rarity(term) for term, w in query.weights.items()})
    votes: Scores = defaultdict(float)
    for file, commit, size, age in history.files_of(_best(scores, _VOTING_COMMITS)):
        votes[file] += scores[commit] ** 4 / size**0.3 / (1 + age / 1000)
    return _scaled(votes, math.sqrt)


def _by_words(table: FullText, commits: FullText, weights: dict[str, float]) -> Scores:
    """A word that is rare among files says little if every commit message has it."""
    rarities = {term: math.sqrt(table.rarity(term) * commits.rarity(term)) for term in weights}
    return _sum(table, {term: weight * rarities[term] for term, weight in weights.items()})


def _with_stems(query: Query, paths: FullText) -> dict[str, float]:
    """File names shorten words and run them together: `config` for configuration, `listpack`."""
    weights = dict(query.weights)
    for word in query.telling:
        if word in weights and len(word) >= 4 and not paths.count(word):
            starts = [
                f"{word}*",
                *(word[:length] for length in range(min(len(word) - 1, 8), 3, -1)),
            ]
            if found := next(filter(paths.count, starts), None):
                weights.setdefault(found, 0.6 * weights[word])
    return weights


def _by_co_change(history: History, total: Scores) -> Scores:
    """The chance that a file changes along with whichever of the leaders does."""
    leaders = _best(total, 3)
    odds = {file: math.exp(total[file] - total[leaders[0]]) for file in leaders}
    chances: Scores = defaultdict(float)
    for leader in leaders:
        together = history.lately_together(leader, _LEADERS_COMMITS)
        for file, count in together.items():
            chances[file] += odds[leader] / sum(odds.values()) * count / (together[leader] + 2)
    return chances


def _is_named(path: str, tokens: set[str]) -> bool:
    """The query has the path, with its last folder at least."""
    ends = {path[at + 1 :] for at, letter in enumerate(path.rpartition("/")[0]) if letter == "/"}
    return not tokens.isdisjoint({path, f"./{path}", *ends}) and not path.isalpha()
