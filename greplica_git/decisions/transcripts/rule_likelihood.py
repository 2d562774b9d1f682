"""A score of how likely a decision is to be approved as a rule, used to rank decisions.

A rule speaks of a kind of thing and of every occasion. A one-off order points at the case at hand.
"""

import re
from collections.abc import Collection

from greplica_git.decisions.transcripts import phrases as says
from greplica_git.text.words import plain

MIN_CLEAR_RULE_SCORE = 4
_ORDER = r"^(?:please |lets |(?:we|you) (?:should |must )?)?"
_POINTER = r"\b(?:its?|this|that|these|those|they|them|t?here|both)\b(?! (?:repo|project|codebase))"
_REASON_START = rf"{says.REASON.pattern}| [-–—] | as (?:that|it|they) "
# The points of each sign, in a `plain` statement without its reason.
_SCORED_PATTERNS = (
    (3, re.compile(_ORDER + says.ALWAYS_OR_NEVER)),
    (2, says.GENERAL),
    (2, says.WORKFLOW),
    (2, re.compile(_ORDER + r"(?:dont|do not|not|never|no|avoid|prefer|use|keep|stop \w+ing)\b")),
    (1, re.compile(r"^we (?:dont |do not |never |always |only )(?!need|want)|\b(?:must|should)")),
    # First-person wishes are usually temporary, but "ask me" or "unless I" makes a lasting rule.
    (-3, re.compile(r"(?<!without )(?<!until )(?<!unless )(?<!ask )\b(?:i|im|id|ive|my|me)\b")),
    (-3, re.compile(_POINTER)),
    (-2, re.compile(r"^(?:\S+ ){1,3}the\b")),
    (-2, re.compile(r'"|\b\d|\.\.|\bif you\b')),
    (-2, re.compile(r"^(?:\w+ )?(?:remove|delete|rename|replace|change|move|revert|put|split)\b")),
    (-3, says.TEMPORARY),
    (-3, says.DOUBT),
    (-3, says.CONTEXT_DEPENDENT),
    (-4, re.compile(r"\?")),
)
_MIN_RULE_WORDS, _MAX_RULE_WORDS = 4, 25


def rule_score(what: str, tags: Collection[str], sessions: int) -> int:
    """Return a score that is higher the more a decision reads like a lasting rule."""
    rule, *reason = re.split(_REASON_START, plain(what), maxsplit=1)
    words = len(rule.split())
    return (
        sum(points for points, sign in _SCORED_PATTERNS if sign.search(rule))
        + 4 * ("request" in tags)
        + 2 * min(max(sessions - 1, 0), 2)
        + bool(reason)
        - 2 * (words < _MIN_RULE_WORDS)
        - 3 * (words > _MAX_RULE_WORDS)
    )
