"""Wording a subject as the first sentence of a claim."""

from greplica_git.ingest.messages.sentences import capitalised, finished, lowered
from greplica_git.ingest.messages.subject import Subject
from greplica_git.ingest.messages.vocabulary import PAST, VERBS, in_the_past, verb_of

_LABELS = {"fix": "Fix", "perf": "Optimization", "refactor": "Refactoring"}


def headline(subject: Subject) -> str:
    """`fix(css): keep the order` gives "Fix in css: keep the order."."""
    summary = finished(in_the_past(subject.summary))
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
