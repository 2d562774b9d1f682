"""The names and constants that one version of a unit has, and the next has less of.

This is a second witness to a loss. New code may do the old code's work in a way that cannot be
seen, and if it does, it mostly needs the same words.
"""

from collections import Counter
from collections.abc import Iterable

from greplica_git.code.logic.idioms import family_of
from greplica_git.code.logic.small_language import (
    PLAIN_CONSTANTS,
    SELF,
    SUBJECT,
    SourceSpan,
    Term,
    declared_in,
    is_prose,
    walk,
)

_WORDS = ("name", "member", "constant", "named")
_COMMON = (*PLAIN_CONSTANTS, SUBJECT, "1", "-1", "len", "length")


class RarerWords:
    """Compares two versions' words. Each is given as a unit with the helpers that it follows."""

    def __init__(self, old: Iterable[Term], new: Iterable[Term]) -> None:
        had, has = _words(old), _words(new)
        lost = Counter(each.name for each in had) - Counter(each.name for each in has)
        self._rarer = [each.span for each in had if each.name in lost and _is_telling(each)]

    def is_thinned(self, code: SourceSpan) -> bool:
        """Return whether the new version has less of any telling word of some old code."""
        return any(map(code.contains, self._rarer))


def _words(terms: Iterable[Term]) -> list[Term]:
    """Return the uses of names and constants, but for locals."""
    every = [each for term in terms for each in walk(term)]
    own = {SELF}.union(*(declared_in(each) for each in every if each.kind == "function"))
    found = (each for each in every if each.kind in _WORDS)
    return [each for each in found if each.kind != "name" or each.name not in own]


def _is_telling(word: Term) -> bool:
    """Return whether a word has a purpose of its own, and is no idiom, type or message."""
    if word.kind == "constant":
        return not (word.name in _COMMON or is_prose(word.name) or word.name.startswith("["))
    return word.name not in _COMMON and bool(family_of(f"{word.name}()"))
