"""Judging whether a subject line is specific enough to be a claim."""

import re

from greplica_git.history.messages import vocabulary as cues
from greplica_git.history.messages.chores import EDITING_VERBS, REMOVING_VERBS
from greplica_git.history.messages.subject import BEHAVIOUR_TYPES, SubjectParts
from greplica_git.history.messages.vocabulary import phrase_set, phrases_of, verb_of, words_of
from greplica_git.text.paths import role
from greplica_git.text.words import STOP_WORDS, names_in

_NEEDLESS = phrase_set("unneeded unnecessary redundant needless extra duplicate duplicated old")
# A subject with one of these verbs says that code was touched, not what it now does.
_MECHANICAL = phrase_set("""
    adjust change consolidate convert enhance extract improve modify move optimise optimize overhaul
    tweak refactor reimplement rename restructure rework rewrite shorten simplify split unify update
""")
# Areas that are plain lists, so that an addition to one speaks for itself.
_LIST_SCOPES = phrase_set(
    "types filetypes mime languages locales translations i18n l10n icons aliases"
)
_PUBLIC = phrase_set(
    "support deprecated legacy option options flag command setting endpoint mode api"
)
_REPAIRING = phrase_set("fix correct solve address repair")
_VAGUE_VERBS = phrase_set("add create implement introduce make use")
_HAZARDS = phrase_set("""
    race races leak leaks crash crashes deadlock hang panic segfault overflow underflow corruption
    off-by-one use-after-free infinite injection traversal xss redos
""")
_PREPOSITIONS = phrase_set("to for in on with from as at")
_CONDITIONS = phrase_set("""
    when if unless before after while until during only without not no don't doesn't never always
    can cannot can't should must is are by change+default changed+default defaults+to lazily
""")
_QUALIFIERS = cues.REASON | cues.CHOICE | _CONDITIONS  # These say when, how or why.


def says_enough(subject: SubjectParts, explained: bool) -> bool:
    """Return whether a subject would tell a reader something that the code's names do not."""
    words = words_of(subject.summary)
    verb, named = verb_of(words[0]), specificity(subject)
    area = (subject.scope or "").rpartition("/")[2].lower()
    if verb in ("add", "include") and not subject.type and area in _LIST_SCOPES:
        return False
    if explained:
        return named + bool(subject.scope) >= (2 if verb in _MECHANICAL else 1)
    if "revert" in words or re.search(r'"\w+(?:\([^()]*\))?: |(?i:issue) \d', subject.summary):
        return False  # It is about another change.
    if re.fullmatch(r"(['\"])[^'\"]+\1", subject.summary):
        return False  # It only repeats a report's title.
    qualified = subject.summary.count(" ") >= 3 and not _QUALIFIERS.isdisjoint(phrases_of(words))
    if verb in _MECHANICAL:
        behaves = subject.type in BEHAVIOUR_TYPES and named >= 4
        return behaves or (named >= 2 and qualified)
    # An option or an identifier says what it is about, in fewer words than prose needs.
    coded = any(role(name) == "other" for name in names_in(subject.summary))
    telling = verb in ("add", "introduce", "deprecate") or (verb == "fix" and len(words) >= 4)
    if coded and telling and subject.type != "refactor" and "missing" not in words:
        return True
    if subject.type == "feat":
        return named + bool(subject.scope or verb in ("add", "support")) >= 2
    if subject.type in ("fix", "perf") and verb not in _REPAIRING:
        vague = words[-1] in ("correctly", "properly")
        acts = verb is not None and verb not in EDITING_VERBS and verb not in _VAGUE_VERBS
        return named + bool(subject.scope or acts or names_in(subject.summary)) >= 2 + 2 * vague
    if verb in REMOVING_VERBS and not qualified:
        return _NEEDLESS.isdisjoint(words) and named + (not _PUBLIC.isdisjoint(words)) >= 3
    if qualified or not _HAZARDS.isdisjoint(words):
        return named >= 2
    if words[0] in ("better", "cleaner", "nicer"):
        return False
    if verb in _REPAIRING or verb is None or subject.type == "refactor":
        return named >= 4
    placed = not _PREPOSITIONS.isdisjoint(words)
    return named >= (3 if verb in ("make", "use", "create") and not placed else 2)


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
