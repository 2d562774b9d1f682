"""The names and constants that one version of a unit has, and the next has less of.

This is a second witness to a loss. New code may do the old code's work in a way that cannot be
seen, and if it does, it mostly needs the same words.
"""

from collections import Counter
from collections.abc import Iterable

from greplica_git.code.logic.differences import Difference
from greplica_git.code.logic.small_language import SELF, Term, declared_in, walk

_WORDS = ("name", "member", "constant", "named")


class Vocabulary:
    """Compares two versions' words. Each is given as a unit with the helpers that it follows."""

    def __init__(self, old: Iterable[Term], new: Iterable[Term]) -> None:
        had, has = _words(old), _words(new)
        lost = Counter(each.name for each in had) - Counter(each.name for each in has)
        self._rarer = [each.span for each in had if each.name in lost]

    def weigh(self, difference: Difference) -> Difference:
        """Return a loss as only `replaced`, unless the new version has less of one of its words."""
        is_doubtful = difference.is_loss and not any(map(difference.code.contains, self._rarer))
        return difference._replace(kind="replaced") if is_doubtful else difference


def _words(terms: Iterable[Term]) -> list[Term]:
    """Return the uses of names and constants, but for locals."""
    every = [each for term in terms for each in walk(term)]
    own = {SELF}.union(*(declared_in(each) for each in every if each.kind == "function"))
    found = (each for each in every if each.kind in _WORDS)
    return [each for each in found if each.kind != "name" or each.name not in own]
