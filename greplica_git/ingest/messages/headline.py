"""Wording a subject as the first sentence of a claim."""

import re

from greplica_git.ingest.messages.sentences import capitalised, finished, lowered
from greplica_git.ingest.messages.subject import Subject
from greplica_git.ingest.messages.vocabulary import PAST, VERBS, verb_of

_LABELS = {"fix": "Fix", "perf": "Optimization", "refactor": "Refactoring"}
_CONDITION = re.compile(r"\b(?:if|when|unless|whenever|before|after)\b")
_NEXT_DEED = re.compile(r"(?:(?<=, )|(?<= and )|(?<=; ))(add|fix|remove|improve|rename|make)(?= )")


def headline(subject: Subject) -> str:
    """`fix(css): keep the order` gives "Fix in css: keep the order."."""
    summary = finished(_in_the_past(subject.summary))
    first = summary.partition(" ")[0].lower()
    label = _LABELS.get(subject.type or "")
    if subject.breaking:
        label = "Breaking change"
    elif label and verb_of(first) == subject.type:
        label = None
    elif subject.type == "fix" and first not in VERBS and first not in PAST.values():
        label = "Fixed"  # What follows may describe the bug.
    lead = " in ".join(filter(None, (label, subject.scope)))
    return f"{lead}: {lowered(summary)}" if lead else capitalised(summary)


def is_conditional(summary: str) -> bool:
    """Whether it says what the code does at times ("drop the entry if..."), not a deed."""
    return bool(_CONDITION.search(summary))


def _in_the_past(summary: str) -> str:
    first, _, rest = summary.partition(" ")
    verb = verb_of(first.lower())
    if verb not in PAST or not (first.islower() or first.istitle()):
        return summary
    if verb not in ("fix", "solve", "add") and is_conditional(summary):
        return summary
    return f"{PAST[verb]} {_NEXT_DEED.sub(lambda match: PAST[match[1]], rest)}"
