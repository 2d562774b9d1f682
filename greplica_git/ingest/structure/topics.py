"""Naming a group of commits by the scopes and words that set their subjects apart."""

from collections import Counter
from itertools import pairwise

from greplica_git.ingest.messages import parse
from greplica_git.ingest.structure.changes import surprise
from greplica_git.text.words import STOP_WORDS, split_words

_WORDS_OF_ANY_COMMIT = """
    add added adding adds allow avoid better bug bugs build bump call case change changed changes
    check chore clean cleanup code correct correctly default docs enable ensure feat feature fix
    fixed fixes get handle implement improve improved introduce issue keep make minor missing move
    need needed new one option options perf properly refactor refactoring remove removed rename
    replace revert set simplify small support test tests two unused update updated updates use used
    uses using various wip work
"""
_EMPTY = STOP_WORDS | frozenset(_WORDS_OF_ANY_COMMIT.split())
_LEAST_SHARE = 0.15
_LEAST_SURPRISE = 6
_SCOPE_OR_PHRASE = 1.5  # These say more than a lone word does.


class Topics:
    def __init__(self, subjects: list[str]) -> None:
        self._terms = [_terms(subject) for subject in subjects]
        self._uses = Counter(term for terms in self._terms for term in terms)

    def of(self, numbers: set[int], said: str) -> str:
        """Up to two terms for these commits, apart from words already `said`. May be empty."""
        count: Counter[str] = Counter()
        weight: dict[str, float] = {}
        for number in numbers:
            count.update(self._terms[number].keys())
            weight |= {term: w for term, w in self._terms[number].items() if w > 1}
        scores = {
            term: weight.get(term, 1)
            * surprise(n, len(numbers), self._uses[term], len(self._terms))
            for term, n in count.items()
            if n >= max(2, _LEAST_SHARE * len(numbers))
        }
        chosen: list[str] = []
        for term in sorted(scores, key=lambda term: (-scores[term], term)):
            adds = _roots(term) - _roots(said) and not _roots(term) & _roots(" ".join(chosen))
            if adds and scores[term] >= _LEAST_SURPRISE:
                chosen.append(term)
        return ", ".join(chosen[:2])


def _terms(subject: str) -> dict[str, float]:
    message = parse(subject)
    words = split_words(message.summary[:200])
    terms = {word: 1.0 for word in words if _telling(word)}
    phrases = [f"{a} {b}" for a, b in pairwise(words) if _telling(a) and _telling(b)]
    scope = [message.scope.lower()] if message.scope else []
    return terms | dict.fromkeys(phrases + scope, _SCOPE_OR_PHRASE)


def _telling(word: str) -> bool:
    return len(word) > 2 and word not in _EMPTY and not word[0].isdigit()


def _roots(text: str) -> set[str]:
    """Enough of each word to match `scripts` with `scripting`."""
    return {word.removesuffix("s")[:5] for word in split_words(text)}
