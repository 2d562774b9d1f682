"""Detection of text that gives a reason, by cue phrases of one to three lower-case words."""

import re
from collections.abc import Set
from itertools import pairwise


def _phrase_set(text: str) -> frozenset[str]:
    return frozenset(entry.replace("+", " ") for entry in text.split())


WHY_CUES = _phrase_set("""
    because since+it since+we since+the since+they since+this since+there since+that since+a so
    in+order+to to+avoid to+prevent due+to the+reason as+otherwise as+it+would as+it+will as+it+may
    as+it+can as+they+are as+they+will as+they+may as+they+might as+they+can this+avoids
    this+prevents this+ensures this+way or+else would+never would+create would+throw would+not
    which+would for+compatibility for+backward for+backwards for+performance for+security
""")
CHOICE_CUES = _phrase_set("""
    deliberately intentionally on+purpose by+design workaround work+around works+around
    working+around hack quirk
""")
RULE_CUES = _phrase_set("""
    must+not mustn't must+never must+always must+only should+never must+be+called must+hold
    must+match must+stay must+run must+come must+happen must+remain must+be+kept must+be+done
    caller+must callers+must we+must invariant in+sync+with
""")
WARNING_CUES = _phrase_set("""
    be+careful beware caution not+safe not+thread-safe race+condition deadlock would+break
    would+cause would+fail would+crash would+lose would+leak would+corrupt will+break can+cause
    could+cause may+cause can+lead could+lead race+with bug+in
""")
REASON_CUES = WHY_CUES | CHOICE_CUES | RULE_CUES | WARNING_CUES
# "Otherwise" mostly narrates the other branch. With one of these it names a harm.
_HARM = _phrase_set(
    "would we'd might risk break breaks crash leak lose lost wrong end+up will+fail"
)


def has_reason_cue(phrases: Set[str]) -> bool:
    if not REASON_CUES.isdisjoint(phrases):
        return True
    return "otherwise" in phrases and not _HARM.isdisjoint(phrases)


def is_bare_statement(text: str) -> bool:
    """Return whether a claim is one sentence with no reason, like a commit's subject."""
    return not (re.search(r"[.!] [A-Z`]|(?:Important|Warning): ", text) or _has_reason(text))


def _has_reason(text: str) -> bool:
    words = re.findall(r"[\w'-]+", text.lower())
    triples = zip(words, words[1:], words[2:], strict=False)
    return has_reason_cue({*words, *map(" ".join, pairwise(words)), *map(" ".join, triples)})
