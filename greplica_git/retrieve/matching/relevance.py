"""The relevance filter for a task's search hits. In a long history, most are false positives."""

import math
from collections.abc import Collection
from typing import NamedTuple

from greplica_git.retrieve.matching import ranking
from greplica_git.retrieve.matching.places import RankedPlaces
from greplica_git.retrieve.matching.ranking import Ranking, SearchHits
from greplica_git.retrieve.served_objects import CitedClaim, claim_worth
from greplica_git.schema.objects import Component, Flow, StoredClaim, component_paths
from greplica_git.text.paths import is_within

_LIKELY_FILE_BONUS = 0.3  # For a written claim that is anchored in the best file.
_MIN_FILE_SHARE = 0.3  # Of the best file's chance.
_MIN_CLOSE_SCORE, _MIN_SYMBOL_SHARE = 0.8, 0.3
_MAX_MINED_GROUPS = 2
# The chance of being useful that a mined claim needs to follow another, and for a hook to show it.
_MIN_EXTRA_CHANCE, _MIN_SURE_CHANCE = 0.2, 0.42
_MIN_TERM_SHARE = 0.75


class TaskMatches(NamedTuple):
    """The claims, components and flows that match a task, with their search scores."""

    scores: Ranking  # Relative to the best match, which scores 1.
    hits: SearchHits
    claims: dict[str, CitedClaim]
    groups: dict[str, Component | Flow]
    mined: Collection[str]
    size_factor: float


class RelevantMatches:
    """A task's relevant matches: `scores`, best first, of which hooks omit the `unsure` claims."""

    def __init__(self, matches: TaskMatches, places: RankedPlaces, max_mined: int) -> None:
        self._matches = matches
        best = max(places.files.values(), default=1)
        self._files = {path: chance / best for path, chance in places.files.items()}
        self._symbols = {(at.file, at.chunk.name): each for at, each in places.symbols.items()}
        written: Ranking = {}
        groups: Ranking = {}
        claims: Ranking = {}
        for key, score in matches.scores.items():
            is_claim, is_mined = key[0] == "claim", key[1] in matches.mined
            if is_claim and is_mined:
                claims[key] = score
            elif is_claim:
                chance = self._file_chance(matches.claims[key[1]].claim)
                written[key] = score * (1 + _LIKELY_FILE_BONUS * chance)
            elif not is_mined:
                written[key] = score
            elif self._holds_a_likely_file(matches.groups[key[1]]):
                groups[key] = score
        self.unsure: set[str] = set()
        mined = ranking.best(groups, _MAX_MINED_GROUPS) | self._select_mined(claims, max_mined)
        self.scores = ranking.best(written | mined, len(matches.scores))

    def _select_mined(self, scores: Ranking, most: int) -> Ranking:
        """Select and rescore mined claims. A small memory has few chance hits, so is laxer."""
        hits, strictness = self._matches.hits, self._matches.size_factor**2
        best_symbol = max(self._symbols.values(), default=1)
        found: Ranking = {}
        chances = {}
        for key, score in scores.items():
            claim = self._matches.claims[key[1]].claim
            places = ((at["file"], at.get("symbol", "")) for at in claim["code_anchors"])
            symbol = max((self._symbols.get(place, 0) for place in places), default=0)
            chances[key] = _chance_useful(hits.amounts.get(key, 0), hits.terms, score, symbol)
            file, symbol = self._file_chance(claim), symbol / best_symbol
            is_close = score >= _MIN_CLOSE_SCORE or symbol >= _MIN_SYMBOL_SHARE
            if (is_close and file >= _MIN_FILE_SHARE) or chances[key] >= _MIN_SURE_CHANCE:
                worth = claim_worth(claim["kind"], False, claim["text"])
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
        self.unsure = {key[1] for key in chosen if chances[key] < _MIN_SURE_CHANCE * strictness}
        return {key: found[key] for key in chosen}

    def _file_chance(self, claim: StoredClaim) -> float:
        """Return the relative chance of the claim's best file; 0.5 if it has no anchor."""
        return max((self._files.get(at["file"], 0) for at in claim["code_anchors"]), default=0.5)

    def _holds_a_likely_file(self, group: Component | Flow) -> bool:
        likely = [path for path, chance in self._files.items() if chance >= _MIN_FILE_SHARE]
        paths = component_paths(group)
        return not paths or any(p == own or is_within(p, own) for own in paths for p in likely)


def _chance_useful(amount: float, terms: int, score: float, symbol: float) -> float:
    """Return a mined claim's chance of being useful, as fitted in `docs/benchmarks.md`."""
    odds = 2.1 * math.log(amount + 0.3) - 0.4 * math.log(terms or 1) + 2 * score + 1.2 * symbol**0.5
    return 1 / (1 + math.exp(4.66 - odds))
