"""How likely a user's words are to be a rule: by their shape, their cues and how they were said."""

from collections.abc import Collection

from greplica_git.decisions.transcripts import phrases as says
from greplica_git.text.rule_chance import chance_with_cues
from greplica_git.text.words import plain

# The prompt hook does without these, which are slow to load.
_CUES = {
    "context_dependent": says.CONTEXT_DEPENDENT,
    "everywhere": says.EVERYWHERE,
    "norm": says.NORM,
    "order": says.ORDER,
    "prohibition": says.PROHIBITION,
    "standing": says.STANDING,
    "workflow": says.WORKFLOW,
}
# What each adds to the log of the odds.
_ASKED_TO_KEEP = 2.5
_EACH_REPEAT = 0.5
_MAX_REPEATS = 2


def cues_in(what: str) -> dict[str, float]:
    said = plain(what)
    return {name: 1 for name, cue in _CUES.items() if cue.search(said)}


def rule_score(what: str, tags: Collection[str] = (), sessions: int = 1) -> float:
    """Return a chance from 0 to 1. A request to remember raises it, and so do later sessions."""
    repeats = min(max(sessions - 1, 0), _MAX_REPEATS)
    more_odds = _ASKED_TO_KEEP * ("request" in tags) + _EACH_REPEAT * repeats
    return chance_with_cues(what, cues_in(what), more_odds)
