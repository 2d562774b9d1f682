"""Whether some words say why, and not only what. A phrase is one to three lower-case words."""

import re
from collections.abc import Set
from itertools import pairwise


def _table(text: str) -> frozenset[str]:
    return frozenset(entry.replace("+", " ") for entry in text.split())


WHY = _table("""
    because since+it since+we since+the since+they since+this since+there since+that since+a
    so+that in+order+to to+avoid to+prevent due+to the+reason so+we so+it so+they as+otherwise
    as+it+would as+that+would as+this+would which+would this+avoids this+prevents or+else
    for+compatibility for+backward for+backwards for+performance for+security
""")
CHOICE = _table("""
    deliberately intentionally on+purpose by+design workaround work+around works+around
    working+around hack
""")
RULE = _table("""
    must+not mustn't must+never must+always must+only should+never must+be+called must+hold
    must+match must+stay must+run must+come must+happen must+remain must+be+kept must+be+done
    caller+must callers+must we+must invariant in+sync+with
""")
WARNING = _table("""
    be+careful beware caution not+safe not+thread-safe race+condition deadlock would+break
    would+cause would+fail would+crash would+lose would+leak would+corrupt will+break can+cause
    could+cause may+cause can+lead could+lead
""")
REASONS = WHY | CHOICE | RULE | WARNING
# "Otherwise" mostly narrates the other branch. With one of these it names a harm.
_HARM = _table("""
    would might could may risk break breaks crash leak lose lost wrong fail fails end+up
""")
# Every phrase that `is_reasoned` takes has one of these words, which is quicker to test.
HINTS = frozenset(max(phrase.split(), key=len) for phrase in REASONS) | {"otherwise"}


def is_reasoned(phrases: Set[str]) -> bool:
    if not REASONS.isdisjoint(phrases):
        return True
    return "otherwise" in phrases and not _HARM.isdisjoint(phrases)


def is_bare(text: str) -> bool:
    """Whether a claim is one sentence with no reason in it, as a commit's subject is."""
    if re.search(r"[.!] [A-Z`]", text):
        return False
    words = re.findall(r"[\w'-]+", text.lower())
    triples = zip(words, words[1:], words[2:], strict=False)
    return not is_reasoned({*words, *map(" ".join, pairwise(words)), *map(" ".join, triples)})
