"""The relevance filter for a task's search hits. In a long history, most are false positives."""

from collections.abc import Collection
from typing import NamedTuple

from greplica_git.retrieve.matching import mined_choice, ranking
from greplica_git.retrieve.matching.places import RankedPlaces
from greplica_git.retrieve.matching.ranking import Key, Ranking, SearchHits
from greplica_git.retrieve.served_objects import CitedClaim
from greplica_git.schema.objects import Component, Flow, component_paths
from greplica_git.text.paths import upwards

_LIKELY_FILE_BONUS = 0.3  # For a written object that is anchored in the best file.
_MIN_FILE_SHARE = 0.3  # Of the best file's chance.
_MAX_MINED_GROUPS = 2


class TaskMatches(NamedTuple):
    """The claims, components and flows that match a task, with their search scores."""

    scores: Ranking  # Relative to the best match, which scores 1.
    hits: SearchHits
    claims: dict[str, CitedClaim]
    groups: dict[str, Component | Flow]
    mined: Collection[str]
    size_factor: float
    close: Collection[str]  # The close matches by meaning.

    def is_direct(self, key: Key) -> bool:
        """Return whether a match has a word of the task or is close to it, and not merely near."""
        return key in self.hits.scores or key[1] in self.close

    def paths(self, key: Key) -> list[str]:
        """Return the files and folders that a match is anchored to."""
        if key[0] != "claim":
            return component_paths(self.groups[key[1]])
        return [anchor["file"] for anchor in self.claims[key[1]].claim["code_anchors"]]


class RelevantMatches:
    """A task's relevant matches, as `scores`, best first."""

    def __init__(self, matches: TaskMatches, places: RankedPlaces, max_mined: int) -> None:
        best = max(places.files.values(), default=1)
        self._chances: dict[str, float] = {}  # A file's, or that of a folder's best file.
        for path, chance in reversed(places.files.items()):
            self._chances |= dict.fromkeys([*upwards(path), "."], chance / best)
        written: Ranking = {}
        groups: Ranking = {}
        claims: Ranking = {}
        for key, score in matches.scores.items():
            chance = self._file_chance(matches.paths(key))
            if key[1] not in matches.mined:
                written[key] = score * (1 + _LIKELY_FILE_BONUS * chance)
            elif key[0] == "claim":
                claims[key] = score
            elif chance >= _MIN_FILE_SHARE:
                groups[key] = score
        chosen = mined_choice.choose(
            claims, matches.claims, matches.hits, places, matches.size_factor, max_mined
        )
        mined = ranking.best(groups, _MAX_MINED_GROUPS) | chosen
        self.scores = ranking.best(written | mined, len(matches.scores))

    def _file_chance(self, paths: list[str]) -> float:
        """Return the relative chance of the best file at or under these paths; 0.5 for no path."""
        return max((self._chances.get(path, 0) for path in paths), default=0.5)
