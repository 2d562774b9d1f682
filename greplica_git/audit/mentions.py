"""The names and values in a claim's text that a change to its code touches."""

import re
from collections import Counter

from greplica_git.text.words import STOP_WORDS

MAX_MENTIONS = 5
_TERM = re.compile(r"\d+(?:\.\d+)*|\w+")


def mentioned_changes(claim: str, before: str, now: str) -> list[str]:
    """Terms of the claim that the change adds or takes away, or whose line it gives a new value."""
    old, new = Counter(_TERM.findall(before)), Counter(_TERM.findall(now))
    # An everyday word is touched only by coming or going altogether.
    touched = {t for t in (old - new) + (new - old) if _is_code(t) or not (old[t] and new[t])}
    if lost := {term for term in old - new if term[0].isdigit() or term not in new}:
        # `MAX_TRIES = 3` becoming `MAX_TRIES = 8` touches MAX_TRIES too.
        for line in set(before.splitlines()).difference(now.splitlines()):
            if not lost.isdisjoint(terms := _TERM.findall(line)):
                touched.update(terms)
    touched = {term.lower() for term in touched}
    mentioned = [term for term in _TERM.findall(claim) if term.lower() in touched and _tells(term)]
    return list(dict.fromkeys(mentioned))[:MAX_MENTIONS]


def _is_code(term: str) -> bool:
    return not (term.isalpha() and term[1:].islower())


def _tells(term: str) -> bool:
    return term[0].isdigit() or (len(term) > 2 and term.lower() not in STOP_WORDS)
