"""Signals from the code's word index of which code a task concerns. `PlaceFinder` weighs them."""

import heapq
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from greplica_git.retrieve.matching.query_terms import IGNORED_WORDS, word_weight
from greplica_git.retrieve.matching.task_text import ParsedTask
from greplica_git.store.search_db import WordIndexDb
from greplica_git.text import terms

Spot = tuple[int, int]  # A file's number, and a symbol's place in it.
Signals = defaultdict[str, float]

_MAX_LOOKUPS, _MAX_TERMS, _MAX_NAMES = 600, 48, 60
_MAX_POSTINGS = 15_000  # Files, over all the terms.
_MAX_NAMESAKES = 60  # Files that define one name. Past it, the name says nothing.
_MAX_PHRASES, _MAX_PHRASE_FILES = 300, 30
_MESSAGE_RUN_WORDS = 4


class CodeSearch:
    """The signals that files and symbols get from matching one task against the word index."""

    def __init__(self, words: WordIndexDb, task: ParsedTask) -> None:
        self._words, self._task, self._size = words, task, words.count()
        self.files: defaultdict[int, Signals] = defaultdict(lambda: defaultdict(float))
        self.symbols: defaultdict[Spot, Signals] = defaultdict(lambda: defaultdict(float))
        for file, (whole, title) in words.scores(self.weights).items():
            self.files[file].update(text=whole, title=title)
        self.pointed_at: set[int] = set()  # By a name, a path or a traceback.
        self._by_paths()
        self._by_definitions()
        self._by_mentions()
        self._by_phrases()

    @cached_property
    def weights(self) -> dict[str, tuple[float, float]]:
        """The most informative terms, each with its weight in the whole text and the title."""
        asked, title = self._task_terms
        counts = self._words.file_counts(heapq.nlargest(_MAX_LOOKUPS, asked, key=asked.__getitem__))
        rarity = {term: self._rarity(files) for term, files in counts.items()}
        found, room = dict[str, tuple[float, float]](), _MAX_POSTINGS
        # The very rarest words of a long text are mostly accidents.
        for term in sorted(counts, key=lambda term: (-asked[term] * min(rarity[term], 4), term)):
            if len(found) < _MAX_TERMS and (counts[term] <= room or not found):
                room -= counts[term]
                found[term] = asked[term] * rarity[term], title.get(term, 0) * rarity[term]
        return found

    def score_symbols(self, files: Iterable[int], read: Callable[[int], bytes]) -> None:
        files, (asked, title) = list(files), self._task_terms
        in_name, weights = self._marked_terms(terms.IN_NAME), dict(self.weights)
        counts = self._words.file_counts(in_name)
        for mark, term in in_name.items():
            if mark in counts:
                rarity = self._rarity(counts[mark])
                weights[mark] = asked[term] * rarity, title.get(term, 0) * rarity
        sums = {n: defaultdict[Spot, float](float) for n in ("text", "title", "name", "title_name")}
        for term, file, packed in self._words.postings(weights, files):
            whole, in_title = weights[term]
            signal, title_signal = ("name", "title_name") if term in in_name else ("text", "title")
            for place, strength in _unpack_postings(packed):
                sums[signal][file, place] += whole * strength
                if in_title:
                    sums[title_signal][file, place] += in_title * strength
        for name, scores in sums.items():
            top = max(scores.values(), default=1)
            for spot, score in scores.items():
                self.symbols[spot][name] = score / top
        for file in files if self._task.messages else ():
            self._by_messages(file, read(file))

    def coverage(self, name: str) -> float:
        """Return how fully the task has the words of a name, from 0 to 1."""
        stems = terms.stems(name)
        return (sum(map(self._task_terms[0].__contains__, stems)) / (len(stems) or 1)) ** 2

    @cached_property
    def _task_terms(self) -> tuple[dict[str, float], dict[str, float]]:
        """The task's terms with their weights: in the whole text, and in the title."""
        counts = self._task.options.copy()
        for name, weight in self._task.weights.items():
            for term in _terms(name):
                counts[term] += weight * word_weight(name.lower())
        title = {t: word_weight(name.lower()) for name in self._task.title for t in _terms(name)}
        return {term: math.log1p(count) for term, count in counts.items()}, title

    def _rarity(self, files: int) -> float:
        """Return the inverse document frequency of a term that occurs in this many files."""
        return math.log(1 + (self._size - files + 0.5) / (files + 0.5))

    def _marked_terms(self, prefix: str) -> dict[str, str]:
        """Return the task's heaviest terms, keyed by their form in the index under a prefix."""
        asked, _ = self._task_terms
        return {prefix + t: t for t in heapq.nlargest(_MAX_TERMS, asked, key=asked.__getitem__)}

    def _rare(self, marks: Iterable[str], most: int) -> dict[str, int]:
        """Return how many files have each mark, leaving out those that over `most` have."""
        return {mark: n for mark, n in self._words.file_counts(marks).items() if n <= most}

    def _by_paths(self) -> None:
        (asked, _), marks = self._task_terms, self._marked_terms(terms.IN_PATH)
        counts = self._rare(marks, max(20, self._size // 10))
        for mark, file, _ in self._words.postings(counts):
            self.files[file]["path"] += asked[marks[mark]] * self._rarity(counts[mark])
        lightest_first = sorted(self._task.named.items(), key=lambda pair: pair[1])
        names = {terms.FILE + name.lower(): weight for name, weight in lightest_first}
        counts = self._rare(names, _MAX_NAMESAKES)
        for mark, file, _ in self._words.postings(counts):
            self.pointed_at.add(file)
            self.files[file]["file_name"] = math.log1p(names[mark]) / counts[mark] ** 0.5

    def _by_definitions(self) -> None:
        named, title = self._task.named, set(self._task.title)
        marks = {terms.DEFINED + n: n for n in named if n.lower() not in IGNORED_WORDS and n[1:]}
        title.update(first.lower() for first in self._task.title[:1])  # A sentence's capital.
        counts = self._rare(marks, _MAX_NAMESAKES)
        parts = {mark: terms.terms(marks[mark]) for mark in counts}
        used = self._words.file_counts(own[-1] for own in parts.values() if own)

        def weight(mark: str) -> float:
            rarity = self._rarity(used.get(parts[mark][-1], 1) if parts[mark] else self._size)
            return math.log1p(named[marks[mark]]) * math.sqrt(rarity / counts[mark])

        best = {mark: weight(mark) for mark in heapq.nlargest(_MAX_NAMES, counts, key=weight)}
        for mark, file, packed in self._words.postings(best):
            kind = "title_defined" if marks[mark] in title else "defined"
            own = self.files[file]
            own[kind] += best[mark]
            own["best_defined"] = max(own["best_defined"], best[mark] / 3)
            self.pointed_at.add(file)
            for place, _ in _unpack_postings(packed):
                self.symbols[file, place][kind] = best[mark]

    def _by_phrases(self) -> None:
        """Credit the few places that have a phrase or a name of several words as one name."""
        asked = self._task.phrases | self._task.options
        for name, weight in self._task.named.items():
            for term in terms.terms(name)[-1:]:
                if "_" in term:
                    asked[term] = max(asked.get(term, 0), weight)
        heaviest = heapq.nlargest(_MAX_PHRASES, asked, key=asked.__getitem__)
        counts = self._rare(heaviest, _MAX_PHRASE_FILES)
        for term, file, packed in self._words.postings(counts):
            weight = math.log1p(asked[term]) / math.sqrt(counts[term])
            self.files[file]["phrase"] += weight
            places = [place for place, _ in _unpack_postings(packed)]
            for place in places:
                self.symbols[file, place]["phrase"] += weight / math.sqrt(len(places))

    def _by_mentions(self) -> None:
        task, words = self._task, self._words
        asked = [(re.split(r"[/\\]", one.path.rpartition(".")[0]), one) for one in task.mentions]
        marks = {terms.FILE + terms.file_name("/".join(parts)) for parts, _ in asked}
        rows = words.postings(self._rare(marks, 5 * _MAX_NAMESAKES))
        known = words.files(file for _, file, _ in rows)
        by_mark = defaultdict(list)
        for mark, file, _ in rows:
            by_mark[mark].append(file)
        depth = 0
        for parts, one in asked:
            ending = one.path.rpartition(".")[2]
            shared = {
                file: _shared_end(known[file].path, parts)
                for file in by_mark[terms.FILE + terms.file_name("/".join(parts))]
                if known[file].path.endswith(f".{ending}")
            }
            most = max(shared.values(), default=0)
            # Another project's `core/utils.py` is not our `lib/utils.py`.
            files = [
                file
                for file, count in shared.items()
                if count == most >= min(2, len(parts), known[file].path.count("/") + 1)
            ]
            kind, damping = ("mentioned", 1.0) if one.depth is None else ("frame", 1 + depth / 2)
            for file in files:
                places = self._mentioned_symbols(file, one.function, one.line)
                for signals in (self.files[file], *(self.symbols[file, at] for at in places)):
                    signals[kind] = max(signals[kind], 1 / len(files) / damping)
            self.pointed_at.update(files)
            depth += bool(files) and kind == "frame"

    def _mentioned_symbols(self, file: int, function: str | None, line: int | None) -> list[int]:
        """Return a mention's symbols. Its name outranks its line, which may be out of date."""
        rows = self._words.postings([terms.DEFINED + function], [file]) if function else []
        named = [place for _, _, packed in rows for place, _ in _unpack_postings(packed)]
        at = self._words.symbol_at(file, line) if line and len(named) != 1 else None
        return [at] if at is not None and (at in named or not named) else named

    def _by_messages(self, file: int, data: bytes) -> None:
        """Mark code that has a run of an error message's words; the rest may be formatted in."""
        for message in self._task.messages:
            words = message.encode(errors="replace").split()
            starts = range(max(1, len(words) - _MESSAGE_RUN_WORDS + 1))[:12]
            runs = [b" ".join(words[start : start + _MESSAGE_RUN_WORDS]) for start in starts]
            if at := [found for run in runs if b" " in run and (found := data.find(run)) >= 0]:
                self.files[file]["message"] = 1
                place = self._words.symbol_at(file, data.count(b"\n", 0, at[0]) + 1)
                if place is not None:
                    self.symbols[file, place]["message"] = 1


def _terms(name: str) -> tuple[str, ...]:
    return () if name.lower() in IGNORED_WORDS else terms.terms(name)


def _unpack_postings(packed: bytes) -> Iterable[tuple[int, float]]:
    numbers = array("H", packed)
    return zip(numbers[::2], numbers[1::2], strict=True)


def _shared_end(path: str, parts: list[str]) -> int:
    """Return how many trailing components a path, less its extension, shares with `parts`."""
    own = path.rpartition(".")[0].split("/")
    pairs = zip(reversed(own), reversed(parts), strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(own), len(parts)))
