"""Signals from the code's word index of which code a task concerns. `PlaceFinder` weighs them."""

import heapq
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from greplica_git.retrieve.matching.query_terms import COMMON_WORDS, IGNORED_WORDS
from greplica_git.retrieve.matching.task_text import ParsedTask
from greplica_git.store.search_db import WordIndexDb
from greplica_git.text import terms

Spot = tuple[int, int]  # A file's number, and a symbol's place in it.
Signals = defaultdict[str, float]

_MAX_LOOKUPS, _MAX_TERMS, _MAX_NAMES = 600, 48, 60
_MAX_POSTINGS = 15_000  # Files, over all the terms.
_MAX_NAMESAKES = 60  # Files that define one name. Past it, the name says nothing.
_COMMON_WEIGHT = 0.4
_MESSAGE_RUN_WORDS = 4


class CodeSearch:
    """The signals that files and symbols get from matching one task against the word index."""

    def __init__(self, words: WordIndexDb, report: ParsedTask) -> None:
        self._words, self._report, self._size = words, report, words.count()
        self.files: defaultdict[int, Signals] = defaultdict(lambda: defaultdict(float))
        self.symbols: defaultdict[Spot, Signals] = defaultdict(lambda: defaultdict(float))
        for file, (whole, title) in words.scores(self.weights).items():
            self.files[file].update(text=whole, title=title)
        self.pointed_at: set[int] = set()  # By a name, a path or a traceback.
        self._by_paths()
        self._by_definitions()
        self._by_mentions()

    @cached_property
    def weights(self) -> dict[str, tuple[float, float]]:
        """The most informative terms, each with its weight in the whole text and the title."""
        asked, title = self._task_terms
        spread = self._words.file_counts(heapq.nlargest(_MAX_LOOKUPS, asked, key=asked.__getitem__))
        rarity = {term: self._rarity(files) for term, files in spread.items()}
        found, room = dict[str, tuple[float, float]](), _MAX_POSTINGS
        # The very rarest words of a long text are mostly accidents.
        for term in sorted(spread, key=lambda term: (-asked[term] * min(rarity[term], 4), term)):
            if len(found) < _MAX_TERMS and (spread[term] <= room or not found):
                room -= spread[term]
                found[term] = asked[term] * rarity[term], title.get(term, 0) * rarity[term]
        return found

    def score_symbols(self, files: Iterable[int], read: Callable[[int], bytes]) -> None:
        """Compute the signals of the symbols in these files."""
        files, (asked, title) = list(files), self._task_terms
        in_name = {
            terms.IN_NAME + term: term
            for term in heapq.nlargest(_MAX_TERMS, asked, key=asked.__getitem__)
        }
        spread = self._words.file_counts(in_name)
        weights = self.weights | {
            mark: (
                asked[term] * (rarity := self._rarity(spread[mark])),
                title.get(term, 0) * rarity,
            )
            for mark, term in in_name.items()
            if mark in spread
        }
        sums: dict[str, defaultdict[Spot, float]] = {
            n: defaultdict(float) for n in ("text", "title", "name", "title_name")
        }
        for term, file, packed in self._words.postings(weights, files):
            whole, in_title = weights[term]
            one, two = (
                (sums["name"], sums["title_name"])
                if term in in_name
                else (sums["text"], sums["title"])
            )
            for place, strength in _unpack_postings(packed):
                one[file, place] += whole * strength
                if in_title:
                    two[file, place] += in_title * strength
        for name, scores in sums.items():
            top = max(scores.values(), default=1)
            for spot, score in scores.items():
                self.symbols[spot][name] = score / top
        for file in files if self._report.messages else ():
            self._by_messages(file, read(file))

    @cached_property
    def _task_terms(self) -> tuple[dict[str, float], dict[str, float]]:
        """The task's terms with their weights: in the whole text, and in the title."""
        counts: defaultdict[str, float] = defaultdict(float)
        for name, weight in self._report.weights.items():
            for term in _terms(name):
                counts[term] += weight * (_COMMON_WEIGHT if name.lower() in COMMON_WORDS else 1)
        title = {
            term: _COMMON_WEIGHT if name.lower() in COMMON_WORDS else 1.0
            for name in self._report.title
            for term in _terms(name)
        }
        return {term: math.log1p(count) for term, count in counts.items()}, title

    def _rarity(self, files: int) -> float:
        """Return the inverse document frequency of a term that occurs in this many files."""
        return math.log(1 + (self._size - files + 0.5) / (files + 0.5))

    def _by_paths(self) -> None:
        (asked, _), named = self._task_terms, self._report.named
        marks = {
            terms.IN_PATH + term: term
            for term in heapq.nlargest(_MAX_TERMS, asked, key=asked.__getitem__)
        }
        spread = {
            m: n
            for m, n in self._words.file_counts(marks).items()
            if n <= max(20, self._size // 10)
        }
        for mark, file, _ in self._words.postings(spread):
            self.files[file]["path"] += asked[marks[mark]] * self._rarity(spread[mark])
        names = {
            terms.FILE + name.lower(): weight
            for name, weight in sorted(named.items(), key=lambda n: n[1])
        }
        spread = {m: n for m, n in self._words.file_counts(names).items() if n <= _MAX_NAMESAKES}
        for mark, file, _ in self._words.postings(spread):
            self.pointed_at.add(file)
            self.files[file]["file_name"] = math.log1p(names[mark]) / spread[mark] ** 0.5

    def _by_definitions(self) -> None:
        named, title = self._report.named, set(self._report.title)
        marks = {
            terms.DEFINED + name: name
            for name in named
            if name.lower() not in IGNORED_WORDS and name[1:]
        }
        spread = {m: n for m, n in self._words.file_counts(marks).items() if n <= _MAX_NAMESAKES}
        used = self._words.file_counts(
            found[-1] for mark in spread if (found := terms.terms(marks[mark]))
        )

        def weight(mark: str) -> float:
            own = terms.terms(marks[mark])
            rarity = self._rarity(used.get(own[-1], 1) if own else self._size)
            return math.log1p(named[marks[mark]]) * math.sqrt(rarity / spread[mark])

        best = {mark: weight(mark) for mark in heapq.nlargest(_MAX_NAMES, spread, key=weight)}
        for mark, file, packed in self._words.postings(best):
            kind = "title_defined" if marks[mark] in title else "defined"
            self.files[file][kind] += best[mark]
            self.pointed_at.add(file)
            for place, _ in _unpack_postings(packed):
                self.symbols[file, place][kind] = best[mark]

    def _by_mentions(self) -> None:
        report, words = self._report, self._words
        asked = [(re.split(r"[/\\]", one.path.rpartition(".")[0]), one) for one in report.mentions]
        marks = {terms.FILE + terms.file_name("/".join(parts)) for parts, _ in asked}
        rows = words.postings(
            m for m, n in words.file_counts(marks).items() if n <= 5 * _MAX_NAMESAKES
        )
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
        for message in self._report.messages:
            said = message.encode(errors="replace").split()
            runs = [
                b" ".join(said[n : n + _MESSAGE_RUN_WORDS])
                for n in range(max(1, len(said) - _MESSAGE_RUN_WORDS + 1))
            ]
            if at := [found for run in runs[:12] if b" " in run and (found := data.find(run)) >= 0]:
                self.files[file]["message"] = 1
                if (
                    place := self._words.symbol_at(file, data.count(b"\n", 0, at[0]) + 1)
                ) is not None:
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
