"""One ranking of claims, components and flows: BM25, then spread along the graph's edges."""

import heapq
import json
from collections import defaultdict
from typing import NamedTuple

from greplica_git.retrieve.query import Query, Tables
from greplica_git.schema.objects import NodeType
from greplica_git.store.fulltext import AMONG
from greplica_git.store.store import View

Key = tuple[NodeType, str]
Ranking = dict[Key, float]

_AUTHORED = 1.3  # Someone took the trouble to write it.
_GROUP = 0.8  # The few words of a component or a flow match easily.
_MOST_SEEDS = 8
_MOST_MEMBERS = 12  # A larger group's claims have too little in common to be served unasked.
_TO_GROUP, _TO_CLAIM, _TO_NEIGHBOUR = 0.45, 0.45, 0.4

_ABOUT = """
    UNWIND $ids AS wanted MATCH (a:Claim {id: wanted})-[:about]->(b)
    WHERE b.status = 'active' RETURN a.id, label(b), b.id
"""
_MEMBERS = """
    MATCH (a:Claim)-[:about]->(b) WHERE b.id IN $ids
    WITH b, count(*) AS size WHERE size <= $most
    MATCH (a:Claim)-[:about]->(b) WHERE a.status = 'active' RETURN a.id, label(b), b.id
"""
_NEIGHBOURS = """
    MATCH (a:Component:Flow)-[:touches|`contains`]-(b:Component:Flow)
    WHERE a.id IN $ids AND b.status = 'active' RETURN label(a), a.id, label(b), b.id
"""


class Hits(NamedTuple):
    scores: Ranking
    most_in_one: int  # Telling words, in the object that has most of them.


def search(view: View, tables: Tables, query: Query, many: int) -> Hits:
    """The active objects that have enough of the query's words."""
    weights = {term: w * tables.objects.rarity(term) for term, w in query.weights.items()}
    telling = {*query.telling, *query.names}
    matches = tables.objects.match(list(weights))
    # Among many mined claims, some have a stray word of any query.
    heaviest = sorted((weights[word] for word in query.telling if word in weights), reverse=True)
    enough = 0.3 * tables.bulk * sum(heaviest[:5])
    scores: Ranking = {}
    most_in_one = 0
    for number, type, id, authored in view.index.execute(
        f"SELECT number, type, id, authored FROM objects WHERE number {AMONG} AND active",
        (json.dumps([row for row, terms in matches.items() if telling & terms.keys()]),),
    ):
        terms = matches[number]
        if authored or sum(map(weights.__getitem__, terms)) >= enough:
            score = sum(weights[term] * strength for term, strength in terms.items())
            scores[type, id] = score * (_AUTHORED if authored else 1 if type == "claim" else _GROUP)
            most_in_one = max(most_in_one, len(terms.keys() & query.telling))
    return Hits(best(scores, many), most_in_one)


def spread(view: View, hits: Ranking) -> Ranking:
    """Each object gains a share of its best neighbour's score."""
    gains: Ranking = defaultdict(float)

    def lend(taker: Key, score: float) -> None:
        gains[taker] = max(gains[taker], score)

    claims = [id for type, id in hits if type == "claim"]
    about = view.graph.query(_ABOUT, ids=claims) if claims else []
    named = best({key: score for key, score in hits.items() if key[0] != "claim"}, _MOST_SEEDS)
    if named:
        about += view.graph.query(_MEMBERS, ids=[id for _, id in named], most=_MOST_MEMBERS)
    for id, label, group_id in about:
        claim: Key = ("claim", id)
        group = _key(label, group_id)
        lend(group, _TO_GROUP * hits.get(claim, 0))
        lend(claim, _TO_CLAIM * hits.get(group, 0))

    groups = {key: hits.get(key, 0) + gains[key] for key in [*named, *gains] if key[0] != "claim"}
    if seeds := best(groups, _MOST_SEEDS):
        neighbours = defaultdict(list)
        for *seed, label, id in view.graph.query(_NEIGHBOURS, ids=[id for _, id in seeds]):
            neighbours[_key(*seed)].append(_key(label, id))
        for key, others in neighbours.items():
            for other in others:  # A hub says less about each of its neighbours.
                lend(other, _TO_NEIGHBOUR * seeds[key] * min(1, 4 / len(others)))
    return {key: hits.get(key, 0) + gains.get(key, 0) for key in hits.keys() | gains.keys()}


def best(scores: Ranking, many: int) -> Ranking:
    """The highest scores, in order."""
    return dict(heapq.nsmallest(many, scores.items(), key=lambda item: (-item[1], item[0])))


def _key(label: str, id: str) -> Key:
    return "flow" if label == "Flow" else "component", id
