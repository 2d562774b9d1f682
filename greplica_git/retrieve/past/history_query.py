"""A query's terms, and where the commits of a range have them."""

import math
from array import array
from collections.abc import Container, Iterable, Sequence
from itertools import islice, pairwise, product
from typing import NamedTuple

from greplica_git.history.search.history_terms import names_of, term, words_of_name
from greplica_git.retrieve.matching.query_terms import IGNORED_WORDS, word_weight
from greplica_git.store.history_db import SLOT_BITS, HistoryDb, TermField

WORD_FIELDS = tuple(field for field in TermField if field != TermField.LINES)
MESSAGE_FIELDS = (TermField.SUBJECT, TermField.BODY, TermField.NOTICES)

# As in "has anyone ever tried". They are rare in history, and would outweigh the subject.
_IGNORED = IGNORED_WORDS | {"anybody", "anyone", "ever", "tried"}
_MAX_QUERY_CHARS = 8000
_MAX_LOOKUPS, _MAX_TERMS = 120, 24
_LATER_LINE_WEIGHT = 0.4  # A report's first line says the most.
_JOINED_WEIGHT = 0.6  # For a whole identifier, on top of its words.
_PAIR_WEIGHT = 0.4  # For two words in a row, which the code may have as one name.


class AskedTerm(NamedTuple):
    weight: float
    in_title: bool
    is_telling: bool  # It is not a word of any subject, such as "add".
    joins: tuple[int, ...]  # The terms of the words that it is made of.

    @property
    def is_word(self) -> bool:
        """Whether a match should have it. Words that are joined only add to a score."""
        return not self.joins


class TermHits(NamedTuple):
    """One term of a query, with the parts of commits that have it."""

    asked: AskedTerm
    weight: float  # Its weight in the query, times its rarity in history.
    parts: dict[TermField, Sequence[int]]

    def commits(self, fields: Iterable[TermField] = WORD_FIELDS) -> set[int]:
        return {part >> SLOT_BITS for field in fields for part in self.parts.get(field, ())}


class QueryHits(NamedTuple):
    """A query's terms as they occur in history, the weightiest first."""

    terms: list[TermHits]
    unknown: list[TermHits]  # The words that no commit has.
    top_rarity: float

    @property
    def total(self) -> float:
        """The weight of all the query's words."""
        return sum(one.weight for one in (*self.terms, *self.unknown) if one.asked.is_word)

    def within(self, commits: Container[int]) -> "QueryHits":
        """Return the hits in these commits alone. The weights stay those of all history."""

        def inside(one: TermHits) -> dict[TermField, Sequence[int]]:
            return {f: [p for p in ps if p >> SLOT_BITS in commits] for f, ps in one.parts.items()}

        return self._replace(terms=[one._replace(parts=inside(one)) for one in self.terms])


def find_hits(db: HistoryDb, text: str, mask: bytes, most: int = _MAX_LOOKUPS) -> QueryHits:
    """Look up a query's first `most` terms. The commits of `mask` set how rare each is."""
    size, known, unknown = mask.count(1), [], []
    terms = dict(islice(asked_terms(text).items(), most))
    found = {key: db.parts(key, WORD_FIELDS) for key in terms}
    for key, asked in terms.items():
        # Whatever has `keepalive` has `keep` and `alive`, though it does not spell them apart.
        for word, field in product(found.keys() & asked.joins, found[key]):
            found[word][field] = array("I", {*found[word].get(field, ()), *found[key][field]})
    for key, asked in terms.items():
        parts = found[key]
        having = {part >> SLOT_BITS for some in parts.values() for part in some}
        count = sum(map(mask.__getitem__, having))
        hits = TermHits(asked, asked.weight * rarity(max(count, 1), size), {**parts})
        if count:
            known.append(hits)
        elif asked.is_word:
            unknown.append(hits)
    known.sort(key=lambda one: -one.weight)
    return QueryHits(known[:_MAX_TERMS], unknown, rarity(1, size))


def asked_terms(text: str) -> dict[int, AskedTerm]:
    """Return a query's terms, those of its first line first. No character is an operator."""
    found: dict[int, AskedTerm] = {}
    lines = text.strip()[:_MAX_QUERY_CHARS].split("\n")
    names = [[words_of_name(name) for name in names_of(line)] for line in lines]
    every = [word for line in names for words in line for word in words]
    # A query such as "NOT" or "fix" has only words that are otherwise passed over.
    ignored = frozenset() if _IGNORED.issuperset(every) else _IGNORED

    def add(word: str, weight: float, line: int, joins: Sequence[str] = ()) -> None:
        weight *= _LATER_LINE_WEIGHT if line else 1
        if word not in ignored and weight > found.get(key := term(word), (0,))[0]:
            found[key] = AskedTerm(weight, not line, word_weight(word) == 1, (*map(term, joins),))

    for number, line in enumerate(names):
        for words in line:
            has_joined = words[2:] and words[-1] == "".join(words[:-1])
            for word in words[:-1] if has_joined else words:
                # A letter alone is indexed only in subjects, where it would seem rare.
                if word[1:] or not word.isascii() or not every[1:]:
                    add(word, word_weight(word), number)
            if has_joined:
                add(words[-1], _JOINED_WEIGHT, number, words[:-1])
        for one, other in pairwise(words[0] if len(words) == 1 else "" for words in line):
            if one and other and not number and ignored.isdisjoint((one, other)):
                add(one + other, _PAIR_WEIGHT, number, (one, other))
    return found


def rarity(count: int, size: int) -> float:
    """Return the inverse document frequency of BM25, with a floor for very short histories."""
    return math.log(1.5 + (size - count + 0.5) / (count + 0.5))
