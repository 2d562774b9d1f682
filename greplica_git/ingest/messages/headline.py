"""Wording a subject as the first sentence of a claim."""

from greplica_git.ingest.messages.sentences import capitalised, finished, lowered
from greplica_git.ingest.messages.subject import Subject
from greplica_git.ingest.messages.vocabulary import (
    FAULTS,
    in_the_past,
    is_command,
    verb_of,
    words_of,
)

_LABELS = {"fix": "Fix", "perf": "Optimization", "refactor": "Refactoring"}


def headline(subject: Subject) -> str:
    """For `fix(css): keep the order`, "Fix in css: keep the order."."""
    summary = finished(in_the_past(subject.summary))
    lead = " in ".join(filter(None, (_label(subject), subject.scope)))
    return f"{lead}: {lowered(summary)}" if lead else capitalised(summary)


def _label(subject: Subject) -> str | None:
    words = words_of(subject.summary)
    if subject.breaking:
        return "Breaking change"
    if is_command(words):
        return None if verb_of(words[0]) == subject.type else _LABELS.get(subject.type or "")
    # What follows may describe the bug, which must not be read as today's behaviour.
    describes_bug = not subject.type and not FAULTS.isdisjoint(words)
    if subject.type == "fix" or describes_bug:
        return None if "fix" in map(verb_of, words) else "Fixed"
    return "New" if subject.type == "feat" else _LABELS.get(subject.type or "")
