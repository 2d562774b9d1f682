"""Scoring claims, components and flows by their words and their embeddings."""

import heapq
import math
from collections.abc import Collection
from typing import NamedTuple

from greplica_git.retrieve.matching.query_terms import Query
from greplica_git.schema.objects import Edge, NodeType
from greplica_git.store.index import Index

Key = tuple[NodeType, str]
Ranking = dict[Key, float]

_AUTHORED_WEIGHT = 1.3  # Someone took the trouble to write it.
_GROUP_WEIGHT = 0.8  # The few words of a mined component or flow match easily.
_EMBEDDING_WEIGHT = 15  # Words, for a cosine of 1.
_SHARE_ALONG_EDGE = 0.45


class SearchHits(NamedTuple):
    """The scores of a full-text search, with statistics of how well the terms matched."""

    scores: Ranking
    most_in_one: int  # The most subject words that any one object has.
    amounts: Ranking  # Each object's matched term weight, in units of one unique word.
    whole: float  # The same, for all the terms that occur in the index.
    terms: int  # How many terms occur in the index.


def search(index: Index, query: Query, many: int) -> SearchHits:
    """Return the best active objects among those that match enough of the query's terms."""
    tables = index.search.tables
    weights = {term: w * tables.objects.rarity(term) for term, w in query.weights.items()}
    specific = {*query.subjects, *query.names}
    matches = tables.objects.match(list(weights))
    # Among many mined claims, some have a stray word of any query.
    heaviest = sorted((weights[word] for word in query.subjects if word in weights), reverse=True)
    enough = 0.3 * tables.size_factor * sum(heaviest[:5])
    scores: Ranking = {}
    amounts: Ranking = {}
    most_in_one, word = 0, math.log(tables.objects.size + 2)
    rows = (row for row, terms in matches.items() if specific & terms.keys())
    for number, type, id, authored in index.search.active(rows):
        terms = matches[number]
        if (amount := sum(map(weights.__getitem__, terms))) >= enough or authored:
            amounts[type, id] = amount / word
            score = sum(weights[term] * strength for term, strength in terms.items())
            boost = _AUTHORED_WEIGHT if authored else 1 if type == "claim" else _GROUP_WEIGHT
            scores[type, id] = score * boost
            most_in_one = max(most_in_one, len(terms.keys() & query.subjects))
    present = [weight for term, weight in weights.items() if tables.objects.count(term)]
    return SearchHits(best(scores, many), most_in_one, amounts, sum(present) / word, len(present))


def unique_word(index: Index) -> float:
    """Return the score of a word that only one object has."""
    return math.log(1 + index.search.tables.objects.size / 1.5)


def blend(index: Index, hits: Ranking, gains: Ranking) -> Ranking:
    """Add the gains from embeddings, which are cosines, to the scores by words."""
    weight = _EMBEDDING_WEIGHT * unique_word(index)
    return hits | {key: hits.get(key, 0) + weight * gain for key, gain in gains.items()}


def spread_mined(index: Index, hits: Ranking, mined: Collection[str]) -> Ranking:
    """Return the mined objects' scores, after claims and their groups lend each other a share."""
    scores = {key: score for key, score in hits.items() if key[1] in mined}
    gains: Ranking = {}
    edges = index.objects.edges_from((id for type, id in scores if type == "claim"), "about")
    for claim, group in map(endpoints, edges):
        gains[group] = max(gains.get(group, 0), scores[claim])
        gains[claim] = max(gains.get(claim, 0), scores.get(group, 0))
    return scores | {key: scores.get(key, 0) + _SHARE_ALONG_EDGE * gains[key] for key in gains}


def best(scores: Ranking, many: int) -> Ranking:
    """Return the `many` highest scores, in order."""
    return dict(heapq.nsmallest(many, scores.items(), key=lambda item: (-item[1], item[0])))


def endpoints(edge: Edge) -> tuple[Key, Key]:
    return (edge["from_type"], edge["from_id"]), (edge["to_type"], edge["to_id"])
