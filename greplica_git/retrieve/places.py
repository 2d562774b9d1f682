"""The files, functions and tests that a task concerns.

A score is the sum of each signal times its weight, and reads as a log of odds. A request of a few
words and a long report have their own weights, and a task between the two has some of each.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from greplica_git.retrieve import files, weights
from greplica_git.retrieve.query import Query
from greplica_git.retrieve.report import Report
from greplica_git.retrieve.signals import Search, Signals
from greplica_git.store.index import Index
from greplica_git.store.words import Chunk, Words
from greplica_git.text.paths import is_sample, role, stem

K = TypeVar("K")

_SHORT, _LONG = 10, 40  # Distinct words.
_OF_EACH = 120  # Files that a signal of the code brings forward.
_OPENED, _LEADERS, _SYMBOLS = 20, 4, 150
_SCALED = ("text", "title", "path", "title_path", "path_words", "defined", "title_defined")
_ROLE_WORDS = {
    "test": {"test", "tests", "testing", "spec", "fixture", "e2e"},
    "doc": {"doc", "docs", "documentation", "readme", "changelog", "guide", "manual"},
}


class Located(NamedTuple):
    file: str
    chunk: Chunk


class Places(NamedTuple):
    """Each with its chance, best first."""

    files: dict[str, float]
    symbols: dict[Located, float]
    tests: dict[str, float]


class Finder:
    def __init__(
        self,
        index: Index,
        words: Words,
        report: Report,
        query: Query,
        read: Callable[[str], bytes | None],
    ) -> None:
        self._index, self._words, self._query, self._read = index, words, query, read
        self._search = Search(words, report)
        self.length = min(1, max(0, (len(report.weights) - _SHORT) / (_LONG - _SHORT)))
        self._title = {word.lower() for word in report.title}
        self.files: defaultdict[str, Signals] = defaultdict(lambda: defaultdict(float))
        self.symbols: dict[Located, Signals] = {}
        self.tests: dict[str, Signals] = {}

    def is_about_the_code(self) -> bool:
        """Whether the task has a path of ours, or a name of several words that the code has."""
        found = self._search.files.values()
        if any(signals.get("frame") or signals.get("mentioned") for signals in found):
            return True
        return any("_" in term for term in self._search.weights)

    def find(self, claimed: Mapping[str, float]) -> Places:
        """`claimed` scores the paths that the best claims and components name."""
        numbers = self._gather(claimed)
        first = self._ranked(
            {p: s for p, s in self.files.items() if role(p) != "test"}, weights.FILES
        )
        self._open({numbers[path]: path for path in list(first)[:_OPENED] if path in numbers})
        leaders = _chances(dict(list(self._ranked(self.files, weights.FILES).items())[:_LEADERS]))
        for path, chance in files.changing_with(self._index.history, leaders).items():
            if path not in self.files:
                self.files[path][role(path)] = 1
            self.files[path]["co_change"] = chance
        self.tests = {
            path: signals.copy() for path, signals in self.files.items() if role(path) == "test"
        }
        found = _chances(self._ranked(self.files, weights.FILES))
        for place, signals in self.symbols.items():
            signals["file"] = math.log(found[place.file] + 1e-4)
        self._pair_tests(dict(list(found.items())[: 2 * _LEADERS]))
        return Places(
            found,
            _chances(self._ranked(self.symbols, weights.SYMBOLS)),
            _chances(self._ranked(self.tests, weights.TESTS)),
        )

    def _gather(self, claimed: Mapping[str, float]) -> dict[str, int]:
        """The signals that need no file to be opened. Returns the code files' numbers."""
        by_number, tests = self._search.files, self._words.test_files()
        brought = {
            n
            for n, signals in by_number.items()
            if signals.keys() - {"text", "title", "path", "title_path"}
        }
        for group in (by_number.keys() - tests, by_number.keys() & tests):
            for name, many in (("text", _OF_EACH), ("title_path", _OF_EACH // 4)):
                pairs = ((by_number[number].get(name, 0), number) for number in group)
                brought.update(number for score, number in heapq.nlargest(many, pairs) if score)
        for name, scores in (
            files.of_history(self._index, self._query) | {"claims": dict(claimed)}
        ).items():
            for path, score in scores.items():
                self.files[path][name] = score
        known = self._words.files([*brought, *self._words.numbers(self.files).values()])
        for number, file in known.items():
            self.files[file.path].update(
                by_number.get(number, ()), size=math.log(file.size + 50) - 7
            )
        for is_test in (False, True):
            group_signals = [
                s for path, s in self.files.items() if (role(path) == "test") == is_test
            ]
            for name in _SCALED:
                top = max((s.get(name, 0) for s in group_signals), default=0)
                for signals in group_signals:
                    if signals.get(name):
                        signals[name] /= top + (1 if name.endswith("defined") else 0)
        for path, signals in self.files.items():
            kind = role(path)
            signals[kind] = 0.5 if not self._title.isdisjoint(_ROLE_WORDS.get(kind, ())) else 1
            signals["sample"] = is_sample(path)
            signals["named"] = _is_named(path, self._query.tokens)
        return {file.path: number for number, file in known.items()}

    def _open(self, paths: dict[int, str]) -> None:
        self._search.look_inside(paths, lambda number: self._read(paths[number]) or b"")
        for number, path in paths.items():
            self.files[path]["message"] = self._search.files[number].get("message", 0)
        spots = {
            spot: signals for spot, signals in self._search.symbols.items() if spot[0] in paths
        }
        for (number, _), signals in spots.items():
            own = self.files[paths[number]]
            for name in ("text", "title", "title_name"):
                own[f"best_{name}"] = max(own[f"best_{name}"], signals.get(name, 0))
        rank = {number: place for place, number in enumerate(paths)}
        best = heapq.nlargest(
            _SYMBOLS, spots, key=lambda s: (sum(spots[s].values()) - math.log1p(rank[s[0]]) / 3, s)
        )
        chunks = self._words.symbols(best)
        named = {Located(paths[spot[0]], chunk): spots[spot] for spot, chunk in chunks.items()}
        owners = {
            (p.file, p.chunk.name): s.get("defined", 0) + s.get("title_defined", 0)
            for p, s in named.items()
        }
        for place, signals in named.items():
            chunk = place.chunk
            signals["owner"] = owners.get((place.file, chunk.name.rpartition(".")[0]), 0)
            signals["function"] = chunk.kind == "function"
            signals["size"] = math.log(min(chunk.last - chunk.first + 2, 300)) * signals["function"]
            self.symbols[place] = signals

    def _pair_tests(self, leaders: dict[str, float]) -> None:
        for path, signals in self.tests.items():
            folders = set(path.split("/")[:-1])
            for leader, chance in leaders.items():
                signals["namesake"] += chance * (stem(path) == stem(leader))
                own = set(leader.split("/")[:-1])
                signals["beside"] += chance * len(own & folders) / (len(own) or 1)
            signals["has_code"] = "size" in signals

    def _ranked(self, signals: Mapping[K, Signals], table: weights.Table) -> dict[K, float]:
        mixed = {
            name: short + (long - short) * self.length for name, (short, long) in table.items()
        }
        scores = {
            key: sum(mixed.get(name, 0) * value for name, value in own.items())
            for key, own in signals.items()
        }
        return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))


def _chances(scores: dict[K, float]) -> dict[K, float]:
    top = max(scores.values(), default=0)
    odds = {key: math.exp(score - top) for key, score in scores.items()}
    total = sum(odds.values())
    return {key: each / total for key, each in odds.items()}


def _is_named(path: str, tokens: set[str]) -> bool:
    """The query has the path, with its last folder at least."""
    ends = {path[at + 1 :] for at, letter in enumerate(path.rpartition("/")[0]) if letter == "/"}
    return not tokens.isdisjoint({path, f"./{path}", *ends}) and not path.isalpha()
