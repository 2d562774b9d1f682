"""Ranking the claims, components and flows that people and agents wrote.

Each object has odds from its own words and meaning. A group is only a name, so it also has the
odds of its claims; it then passes a share of the sum to its claims and to the groups beside it.
The weights were fitted on `fixtures/graphs/tune/`, and `benchmarks.graphs` measures a change.
"""

import math
from collections import defaultdict
from typing import NamedTuple

from greplica_git.retrieve.matching.ranking import Key, Ranking, best, endpoints
from greplica_git.store.index import Index


class EvidenceWeights(NamedTuple):
    words: float  # Log-odds for the best match by words.
    meaning: float  # Log-odds for a cosine of 1.
    group: float  # A factor on a group's own odds: a few words are seldom close to a sentence.


_WORDS_ALONE = EvidenceWeights(words=4.5, meaning=0, group=1)
_WITH_MODEL = EvidenceWeights(words=1.5, meaning=16, group=2.4)
_GROUP_SHARE, _CLAIM_SHARE, _NEIGHBOUR_SHARE = 0.85, 0.4, 0.3
_MAX_GROUPS, _MAX_GROUP_CLAIMS = 12, 60


def rank_written(index: Index, by_words: Ranking, by_meaning: Ranking | None) -> Ranking:
    """Score written objects and their neighbours, with 1 for the best.

    `by_words` is in units of one unique word, and `by_meaning` is None without the model.
    """
    odds = _own_odds(by_words, by_meaning)
    gathered: Ranking = defaultdict(float)
    for edge in index.objects.edges_from((id for type, id in odds if type == "claim"), "about"):
        claim, group = endpoints(edge)
        gathered[group] += odds[claim]
    reached = {key: odds[key] + gathered[key] for key in [*odds, *gathered] if key[0] != "claim"}
    groups: Ranking = {}
    for group in best(reached, _MAX_GROUPS):
        claims = index.objects.written_about(group[1], _MAX_GROUP_CLAIMS)
        size = math.sqrt(len(claims) or 1)
        groups[group] = odds[group] + _GROUP_SHARE * gathered[group] / size
        for id in claims:
            odds["claim", id] += _CLAIM_SHARE * groups[group] / size
    odds |= groups
    for group, neighbours in _neighbours(index, groups).items():
        for neighbour in neighbours:  # A hub says less about each of its neighbours.
            odds[neighbour] += _NEIGHBOUR_SHARE * groups[group] / len(neighbours)
    top = max(odds.values(), default=0)
    return {key: math.sqrt(each / top) for key, each in odds.items() if each}


def _own_odds(by_words: Ranking, by_meaning: Ranking | None) -> defaultdict[Key, float]:
    """Return each object's odds from its own text, which are 0 with no evidence."""
    weights = _WORDS_ALONE if by_meaning is None else _WITH_MODEL
    near = by_meaning or {}
    top = max(by_words.values(), default=0) + 0.5  # The best of some weak matches is still weak.
    odds = defaultdict[Key, float](float)
    for key in by_words | near:
        evidence = weights.words * by_words.get(key, 0) / top + weights.meaning * near.get(key, 0)
        odds[key] = math.expm1(evidence) * (1 if key[0] == "claim" else weights.group)
    return odds


def _neighbours(index: Index, groups: Ranking) -> dict[Key, list[Key]]:
    """Return the objects that `contains` or `touches` edges join to each group, either way."""
    ids, found = [id for _, id in groups], defaultdict(list)
    for start, end in map(endpoints, index.objects.edges_from(ids, "contains", "touches")):
        found[start].append(end)
    for start, end in map(endpoints, index.objects.edges_to(ids, "contains", "touches")):
        found[end].append(start)
    return found
