"""From a task in someone's words to weighted terms."""

import math
import re
from collections import Counter
from typing import NamedTuple

from greplica_git.retrieve.vocabulary import COMMON, IGNORED, REQUESTS
from greplica_git.store.index.fulltext import words
from greplica_git.store.index.search import Tables

# A long prompt is a request with something pasted before or after it, so its ends are read.
_READ_AT_EACH_END = 6000
_MOST_LOOKED_UP = 96
_MOST_TERMS = 16
_MOST_RESPELLED = 12
_COMMON_WEIGHT = 0.4
_NAME_WEIGHT = 0.6  # On top of the words that the name is made of.
_PATH_END = re.compile("[#:]")
_TOKEN = re.compile(r"[\w./\\:#-]+")


class Query(NamedTuple):
    weights: dict[str, float]  # The terms to search for.
    telling: list[str]  # Its words that point at a subject, whether or not the memory has them.
    names: list[str]  # Its identifiers and paths, each as one term.
    tokens: set[str]  # As written, for finding paths.
    is_request: bool  # It begins as a request to change code does.


def parse(text: str, tables: Tables) -> Query:
    if len(text) > 2 * _READ_AT_EACH_END:
        text = f"{text[:_READ_AT_EACH_END]} {text[-_READ_AT_EACH_END:]}"
    tokens = _TOKEN.findall(text)
    spoken = words(text)
    said = [word for word in spoken if word not in IGNORED]
    # A query such as NOT has only words that are ignored, and its capitals say that it means them.
    said = said or [token.lower() for token in tokens if token.isupper() and token.isalpha()]
    respelled = {word: _as_indexed(word, tables) for word in said[:_MOST_RESPELLED]}
    counts = Counter(respelled.get(word, word) for word in said)
    names = Counter(name for token in tokens for name in _spellings(token) if name not in counts)
    weights = {word: _COMMON_WEIGHT if word in COMMON else 1.0 for word in _ends(counts)}
    telling = [word for word in weights if word not in COMMON and _is_word(word)] or list(weights)
    weights |= dict.fromkeys(_ends(names)[: _MOST_LOOKED_UP // 2], _NAME_WEIGHT)
    for term in weights:
        weights[term] *= 1 + math.log(counts[term] or names[term]) / 2
    kept = _most_useful(weights, tables)
    paths = {_PATH_END.split(token.replace("\\", "/"))[0].rstrip(".") for token in tokens}
    is_request = not REQUESTS.isdisjoint(spoken[:1])
    return Query(kept, telling, [term for term in kept if term in names], paths, is_request)


def _is_word(word: str) -> bool:
    return len(word) > 1 and not word.isdigit()


def _spellings(token: str) -> list[str]:
    """The terms that find an identifier or a path as a whole."""
    parts = words(token)
    if not 1 < len(parts) <= 12:
        return []
    return [" ".join(parts), token.lower()] if token.isalnum() else [" ".join(parts)]


def _as_indexed(word: str, tables: Tables) -> str:
    """People type `websocket` for WebSocket, which the index has as two words."""
    halves = [(word[:at], word[at:]) for at in range(2, len(word) - 1)] if len(word) < 20 else []
    choices = [word, *(" ".join(pair) for pair in halves if IGNORED.isdisjoint(pair))]
    return max(choices, key=lambda term: tables.objects.count(term) + tables.symbols.count(term))


def _ends(counts: Counter[str]) -> list[str]:
    """A bounded number of terms: the first, the last, and the most frequent."""
    terms, third = list(counts), _MOST_LOOKED_UP // 3
    frequent = [term for term, _ in counts.most_common(third)]
    return list(dict.fromkeys(terms[:third] + terms[-third:] + frequent))


def _most_useful(weights: dict[str, float], tables: Tables) -> dict[str, float]:
    if len(weights) <= _MOST_TERMS:
        return weights

    def use(term: str) -> float:
        rarity = max((table.rarity(term) for table in tables[:2] if table.count(term)), default=0)
        in_code = tables.paths.count(term) or tables.symbols.count(term)
        # The very rarest words of a long text are mostly accidents.
        return weights[term] * (min(rarity, 4) + (2 if in_code else 0))

    return {term: weights[term] for term in sorted(weights, key=use, reverse=True)[:_MOST_TERMS]}
