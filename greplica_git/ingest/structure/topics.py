"""Naming a group of commits by the scopes and words that set their subjects apart."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from greplica_git.ingest.messages import parse
from greplica_git.ingest.messages.chores import TOOLS, is_chore
from greplica_git.ingest.structure.cochange import surprise
from greplica_git.text.words import STOP_WORDS, split_words

_WORDS_OF_ANY_COMMIT = """
    add added adding adds allow avoid better bug bugs bump call case change changed changes check
    chore clean cleanup code correct correctly default deprecated docs enable ensure feat feature
    file files fix fixed fixes get handle handling implement improve improved introduce issue
    issues keep make minor missing move need needed new one option options perf properly refactor
    refactoring remove removed rename replace revert set simplify small support test tests two
    unused update updated updates use used uses using various wip work
"""
_EMPTY = STOP_WORDS | frozenset(_WORDS_OF_ANY_COMMIT.split()) | TOOLS
_WORD = re.compile(r"\w+(?:-\w+)*")  # An identifier stays whole.
_LEAST_SHARE, _LEAST_USES = 0.1, 3
_LEAST_SCORE = 4.4
_SCOPE, _PHRASE = 2, 1.5  # These say more than a lone word does.


class Topics:
    """Picks the terms that distinguish some commits' subjects from the rest of history."""

    def __init__(self, subjects: list[str], files: Iterable[str]) -> None:
        self._known = _words(" ".join(files))
        self._terms = [_terms(subject) for subject in subjects]
        self._uses = Counter(term for terms in self._terms for term in terms)

    def of(self, numbers: set[int], said: str) -> str:
        """Return up to two terms for these commits, without words already `said`. May be empty."""
        count = Counter(term for number in numbers for term in self._terms[number])
        scores = {
            term: max(self._terms[number].get(term, 0) for number in numbers)
            * surprise(uses, len(numbers), self._uses[term], len(self._terms))
            * (1 - 1 / uses)
            for term, uses in count.items()
            if uses >= max(_LEAST_USES, _LEAST_SHARE * len(numbers))
            and self._is_known(term, numbers)
        }
        chosen: list[str] = []
        for term in sorted(scores, key=lambda term: (-scores[term], term)):
            is_new = _roots(term) - _roots(said) and not _roots(term) & _roots(" ".join(chosen))
            if is_new and scores[term] >= _LEAST_SCORE * (1 + len(chosen)):
                chosen.append(term)
        return ", ".join(chosen[:2])

    def _is_known(self, term: str, numbers: set[int]) -> bool:
        """Return whether the term is a commit scope, or is made of words used in file paths."""
        is_scope = any(self._terms[number].get(term) == _SCOPE for number in numbers)
        return is_scope or _words(term) <= self._known


def _terms(subject: str) -> dict[str, float]:
    """Return the weight of each word, two-word phrase and scope in a commit subject."""
    message = parse(subject)
    # A revert would count another commit's words twice, and a sweep's name no part of the code.
    if message.reverted_subject or is_chore(message.parts):
        return {}
    words = _WORD.findall(message.summary[:200].lower())
    terms: dict[str, float] = dict.fromkeys(filter(_is_telling, words), 1)
    terms |= {f"{a} {b}": _PHRASE for a, b in pairwise(words) if a in terms and b in terms}
    return terms | (
        {message.scope.lower(): _SCOPE}
        if message.scope and message.scope.lower() not in TOOLS
        else {}
    )


def _is_telling(word: str) -> bool:
    return 2 < len(word) <= 30 and word not in _EMPTY and word[0].isalpha()


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in split_words(text)}


def _roots(text: str) -> set[str]:
    """Return each word's first five letters, a crude stem that matches `scripts` to `scripting`."""
    return {word[:5] for word in _words(text)}
