"""Judging whether a subject line is specific enough to be a claim."""

import re

from greplica_git.history.messages import vocabulary as cues
from greplica_git.history.messages.chores import EDITING_VERBS
from greplica_git.history.messages.subject import BEHAVIOUR_TYPES, SubjectParts
from greplica_git.history.messages.vocabulary import phrase_set, phrases_of, verb_of, words_of
from greplica_git.text.words import STOP_WORDS, names_in

# A subject with one of these verbs says that code was touched, not what it now does.
_MECHANICAL = phrase_set("""
    adjust change consolidate convert enhance extract improve modify move optimise optimize overhaul
    tweak refactor reimplement rename restructure rework rewrite shorten simplify split unify update
""")
_CONDITIONS = phrase_set("""
    when if unless before after while until during only without not no don't doesn't never always
    can cannot can't should must is are by change+default changed+default defaults+to lazily
""")
_QUALIFIERS = cues.REASON | cues.CHOICE | _CONDITIONS  # These say when, how or why.


def says_enough(subject: SubjectParts, explained: bool) -> bool:
    """Return whether a subject names enough to be kept. Whether it is served is judged apart."""
    words = words_of(subject.summary)
    named = specificity(subject) + bool(subject.scope or names_in(subject.summary))
    if explained:
        return named >= 1
    if "revert" in words or re.search(r'"\w+(?:\([^()]*\))?: |(?i:issue) \d', subject.summary):
        return False  # It is about another change.
    if re.fullmatch(r"(['\"])[^'\"]+\1", subject.summary):
        return False  # It only repeats a report's title.
    if verb_of(words[0]) in _MECHANICAL:
        is_qualified = not _QUALIFIERS.isdisjoint(phrases_of(words))
        return named >= 2 and (is_qualified or subject.type in BEHAVIOUR_TYPES)
    return named >= (1 if subject.type in BEHAVIOUR_TYPES else 2)


def specificity(subject: SubjectParts) -> int:
    """Count the specific things that a subject's summary names, apart from its verb."""
    tokens = [token.strip(".,:;!?'\"()") for token in subject.summary.lower().split()]
    named = {
        token
        for token in tokens[1 if verb_of(tokens[0]) else 0 :]
        if re.search(r"[^\W\d]", token)
        and verb_of(token) not in EDITING_VERBS
        and "n't" not in token
    }
    unspaced = len(re.findall(r"[\u3040-\u9fff]{3}", subject.summary))  # Chinese and Japanese.
    return len(named - STOP_WORDS - cues.GENERIC) + unspaced
