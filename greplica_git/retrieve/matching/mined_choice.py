"""Choosing the few mined claims that bear on a task, from those that match its words."""

import math

from greplica_git.retrieve.matching import ranking
from greplica_git.retrieve.matching.places import RankedPlaces
from greplica_git.retrieve.matching.ranking import Ranking, SearchHits
from greplica_git.retrieve.served_objects import CitedClaim, claim_worth
from greplica_git.text.logistic import logistic

_MIN_FILE_SHARE = 0.3  # Of the best file's chance.
_MIN_CLOSE_SCORE, _MIN_SYMBOL_SHARE = 0.8, 0.3
# The chance of being useful that a mined claim needs to follow another, and to stand anywhere.
_MIN_EXTRA_CHANCE, _MIN_SURE_CHANCE = 0.2, 0.42
_MIN_TERM_SHARE = 0.75


def choose(
    scores: Ranking,
    claims: dict[str, CitedClaim],
    hits: SearchHits,
    places: RankedPlaces,
    size_factor: float,
    most: int,
) -> Ranking:
    """Return the chosen claims with new scores. A small memory has few chance hits, so is laxer."""
    strictness = size_factor**2
    symbols = {(at.file, at.chunk.name): each for at, each in places.symbols.items()}
    best_symbol = max(symbols.values(), default=1)
    best_file = max(places.files.values(), default=1)
    found: Ranking = {}
    chances = {}
    for key, score in scores.items():
        claim = claims[key[1]].claim
        anchors = [(at["file"], at.get("symbol", "")) for at in claim["code_anchors"]]
        symbol = max((symbols.get(anchor, 0) for anchor in anchors), default=0)
        chances[key] = _chance_useful(hits.amounts.get(key, 0), hits.terms, score, symbol)
        file = max((places.files.get(path, 0) / best_file for path, _ in anchors), default=0.5)
        symbol /= best_symbol
        is_close = score >= _MIN_CLOSE_SCORE or symbol >= _MIN_SYMBOL_SHARE
        if (is_close and file >= _MIN_FILE_SHARE) or chances[key] >= _MIN_SURE_CHANCE:
            worth = claim_worth(claim)
            found[key] = score * (0.5 + worth) * (0.6 + 0.2 * file + 0.2 * symbol)
    first = ranking.best(found, 1)
    ordered = sorted(found, key=lambda key: (chances[key] < _MIN_SURE_CHANCE, -found[key], key))
    chosen = [
        key
        for key in ordered
        if key in first
        or chances[key] >= _MIN_EXTRA_CHANCE * strictness
        or hits.amounts.get(key, 0) >= _MIN_TERM_SHARE * hits.whole
    ][:most]
    return {key: found[key] for key in chosen}


def _chance_useful(amount: float, terms: int, score: float, symbol: float) -> float:
    """Return a mined claim's chance of being useful, as fitted in `docs/benchmarks.md`."""
    odds = 2.1 * math.log(amount + 0.3) - 0.4 * math.log(terms or 1) + 2 * score + 1.2 * symbol**0.5
    return logistic(odds - 4.66)
