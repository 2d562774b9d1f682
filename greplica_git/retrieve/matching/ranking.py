"""Ranking claims, components and flows by words and embeddings, spread along their edges."""

import heapq
import math
from collections import defaultdict
from typing import NamedTuple

from greplica_git.retrieve.matching.query_terms import Query
from greplica_git.retrieve.semantic import NEAR_MATCH_MARGIN
from greplica_git.schema.objects import Edge, NodeType
from greplica_git.store.index import Index

Key = tuple[NodeType, str]
Ranking = dict[Key, float]

_AUTHORED_WEIGHT = 1.3  # Someone took the trouble to write it.
_GROUP_WEIGHT = 0.8  # The few words of a component or a flow match easily.
_EMBEDDING_WEIGHT = 15  # Words, for a cosine of 1. `benchmarks.rewording` measures a change to it.
_MAX_SEEDS = 8
_MAX_GROUP_CLAIMS = 60
_GROUP_SHARE, _CLAIM_SHARE, _NEIGHBOUR_SHARE = 0.45, 0.45, 0.4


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
            boost = _GROUP_WEIGHT if type != "claim" else _AUTHORED_WEIGHT if authored else 1
            scores[type, id] = score * boost
            most_in_one = max(most_in_one, len(terms.keys() & query.subjects))
    present = [weight for term, weight in weights.items() if tables.objects.count(term)]
    return SearchHits(best(scores, many), most_in_one, amounts, sum(present) / word, len(present))


def blend(index: Index, hits: Ranking, close: dict[str, float]) -> Ranking:
    """Add the claims' embedding similarity to their scores, in units of one unique word."""
    if not close:
        return hits
    tables = index.search.tables
    word = math.log(1 + tables.objects.size / 1.5)
    # In a long history, many claims are nearly close.
    slack = NEAR_MATCH_MARGIN * (1 - tables.size_factor)
    scores = dict(hits)
    for id, found in index.objects.identify(close).items():
        if found.status == "active" and (gain := close[id] + slack) > 0:
            scores["claim", id] = hits.get(("claim", id), 0) + _EMBEDDING_WEIGHT * word * gain
    return scores


def spread(index: Index, hits: Ranking) -> Ranking:
    """Return the scores after each object gains a share of its best neighbour's."""
    gains: Ranking = defaultdict(float)

    def lend(taker: Key, score: float) -> None:
        gains[taker] = max(gains[taker], score)

    for edge in index.objects.edges_from((id for type, id in hits if type == "claim"), "about"):
        claim, group = _endpoints(edge)
        lend(group, _GROUP_SHARE * hits[claim])
        lend(claim, _CLAIM_SHARE * hits.get(group, 0))
    named = best({key: score for key, score in hits.items() if key[0] != "claim"}, _MAX_SEEDS)
    for group in named:
        # Mined claims have their component's words in their paths, so a search has found them.
        for id in index.objects.written_about(group[1], _MAX_GROUP_CLAIMS):
            lend(("claim", id), _CLAIM_SHARE * hits[group])
    reached = {key: hits.get(key, 0) + gains[key] for key in [*named, *gains] if key[0] != "claim"}
    seeds = best(reached, _MAX_SEEDS)
    for group, neighbours in _neighbours(index, seeds).items():
        for neighbour in neighbours:  # A hub says less about each of its neighbours.
            lend(neighbour, _NEIGHBOUR_SHARE * seeds[group] * min(1, 4 / len(neighbours)))
    return {key: hits.get(key, 0) + gains.get(key, 0) for key in hits.keys() | gains.keys()}


def best(scores: Ranking, many: int) -> Ranking:
    """Return the `many` highest scores, in order."""
    return dict(heapq.nsmallest(many, scores.items(), key=lambda item: (-item[1], item[0])))


def _neighbours(index: Index, groups: Ranking) -> dict[Key, list[Key]]:
    """Return the objects that `contains` or `touches` edges join to each group, either way."""
    ids, found = [id for _, id in groups], defaultdict(list)
    for start, end in map(_endpoints, index.objects.edges_from(ids, "contains", "touches")):
        found[start].append(end)
    for start, end in map(_endpoints, index.objects.edges_to(ids, "contains", "touches")):
        found[end].append(start)
    return found


def _endpoints(edge: Edge) -> tuple[Key, Key]:
    return (edge["from_type"], edge["from_id"]), (edge["to_type"], edge["to_id"])
