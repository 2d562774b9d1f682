"""The relevance filter for a task's search hits. In a long history, most are false positives."""

from collections.abc import Collection
from typing import NamedTuple

from greplica_git.retrieve.matching import mined_choice, ranking
from greplica_git.retrieve.matching.places import RankedPlaces
from greplica_git.retrieve.matching.ranking import Ranking, SearchHits
from greplica_git.retrieve.served_objects import CitedClaim
from greplica_git.schema.objects import Component, Flow, StoredClaim, component_paths
from greplica_git.text.paths import is_within

_LIKELY_FILE_BONUS = 0.3  # For a written claim that is anchored in the best file.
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


class RelevantMatches:
    """A task's relevant matches: `scores`, best first, of which hooks omit the `unsure` claims."""

    def __init__(self, matches: TaskMatches, places: RankedPlaces, max_mined: int) -> None:
        best = max(places.files.values(), default=1)
        self._files = {path: chance / best for path, chance in places.files.items()}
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
        chosen, self.unsure = mined_choice.choose(
            claims, matches.claims, matches.hits, places, matches.size_factor, max_mined
        )
        mined = ranking.best(groups, _MAX_MINED_GROUPS) | chosen
        self.scores = ranking.best(written | mined, len(matches.scores))

    def _file_chance(self, claim: StoredClaim) -> float:
        """Return the relative chance of the claim's best file; 0.5 if it has no anchor."""
        return max((self._files.get(at["file"], 0) for at in claim["code_anchors"]), default=0.5)

    def _holds_a_likely_file(self, group: Component | Flow) -> bool:
        likely = [path for path, chance in self._files.items() if chance >= _MIN_FILE_SHARE]
        paths = component_paths(group)
        return not paths or any(p == own or is_within(p, own) for own in paths for p in likely)
