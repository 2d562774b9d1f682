"""Which files a task concerns, by history, paths, symbols, claims and co-change."""

import heapq
import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable

from greplica_git.retrieve.query import Query, Tables
from greplica_git.store.fulltext import AMONG, FullText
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
_SHORTLIST = 400


def rank(
    db: sqlite3.Connection, tables: Tables, query: Query, claimed: dict[str, float]
) -> dict[str, float]:
    """Paths with their scores, best first. `claimed` scores those of the best results."""
    total: Scores = defaultdict(float)
    for weight, scores in (
        (_MESSAGES, _by_messages(db, tables.commits, query)),
        (_PATH, _by_words(tables.paths, tables.commits, _with_stems(query, tables.paths))),
        (_SYMBOLS, _by_words(tables.symbols, tables.commits, query.weights)),
        (_ACTIVITY, _by_activity(db)),
        (_CLAIMS, _by_path(db, claimed)),
    ):
        for file, score in scores.items():
            total[file] += weight * score
    rows = db.execute(
        f"SELECT n, path FROM files WHERE n {AMONG} AND alive",
        (json.dumps(_best(total, _SHORTLIST)),),
    )
    paths: dict[int, str] = dict(rows)
    asked_for = {kind for kind, words in _ROLE_WORDS.items() if words & query.weights.keys()}
    for file, path in paths.items():
        total[file] += _ROLES[role(path)] / (2 if role(path) in asked_for else 1)
        total[file] += _NAMED * _is_named(path, query.tokens)
    for file, score in _by_co_change(db, {file: total[file] for file in paths}).items():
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


def _by_messages(db: sqlite3.Connection, commits: FullText, query: Query) -> Scores:
    """The commits that best match vote for their files; small and recent ones count most."""
    scores = _sum(commits, {term: w * commits.rarity(term) for term, w in query.weights.items()})
    votes: Scores = defaultdict(float)
    for file, commit, size, age in db.execute(
        "SELECT file, n, size, (SELECT max(n) FROM commits) - n "
        f"FROM commits CROSS JOIN changes ON commit_n = n WHERE n {AMONG}",
        (json.dumps(_best(scores, _VOTING_COMMITS)),),
    ):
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


def _by_activity(db: sqlite3.Connection) -> Scores:
    rows = db.execute(
        "SELECT file, sum(1.0 / (200 + last - n)) FROM (SELECT max(n) AS last FROM commits) "
        "CROSS JOIN commits CROSS JOIN changes ON commit_n = n "
        "WHERE n > last - ? AND NOT noise GROUP BY file",
        (_RECENT_COMMITS,),
    )
    return _scaled(dict(rows), lambda share: math.log(1 + 100 * share))


def _by_path(db: sqlite3.Connection, scores: dict[str, float]) -> Scores:
    rows = db.execute(f"SELECT n, path FROM files WHERE path {AMONG}", (json.dumps(list(scores)),))
    return {file: scores[path] for file, path in rows}


def _by_co_change(db: sqlite3.Connection, total: Scores) -> Scores:
    """The chance that a file changes along with whichever of the leaders does."""
    leaders = _best(total, 3)
    odds = {file: math.exp(total[file] - total[leaders[0]]) for file in leaders}
    chances: Scores = defaultdict(float)
    for leader in leaders:
        together = dict(
            db.execute(
                "SELECT file, count(*) FROM changes WHERE commit_n IN ("
                "SELECT n FROM changes CROSS JOIN commits ON n = commit_n "
                "WHERE file = ? AND NOT noise ORDER BY commit_n DESC LIMIT 60) GROUP BY file",
                (leader,),
            )
        )
        for file, count in together.items():
            chances[file] += odds[leader] / sum(odds.values()) * count / (together[leader] + 2)
    return chances


def _is_named(path: str, tokens: set[str]) -> bool:
    """The query has the path, with its last folder at least."""
    ends = {path[at + 1 :] for at, letter in enumerate(path.rpartition("/")[0]) if letter == "/"}
    return not tokens.isdisjoint({path, f"./{path}", *ends}) and not path.isalpha()
