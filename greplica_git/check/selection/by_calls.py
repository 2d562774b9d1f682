"""Test hints from the code graph: calls, imports, and tests named after the code."""

import math
from collections import defaultdict

from greplica_git.check.selection.hints import MAX_NAMESAKES, ChangedCode, Hint
from greplica_git.check.selection.suite import Suite
from greplica_git.code.calls.callers import CallerFinder, SymbolId, unqualified
from greplica_git.code.calls.covering_tests import CoveringTest, CoveringTestSearch
from greplica_git.text.paths import is_test
from greplica_git.text.words import content_words

_CALL_CHANCE = 0.45  # A test that reaches a function often misses the part that changed.
_NAME_CHANCE, _IMPORT_CHANCE, _EDITED_DATA_CHANCE = 0.4, 0.07, 0.9
_MAX_CALLER_NAMES = 4  # The likeliest callers, whose names are looked for too.
_MAX_NAMED_TESTS = 100


def hints(suite: Suite, change: ChangedCode, budget: int) -> list[Hint]:
    """Return the tests that depend on a change, following about `budget` links."""
    callers = suite.callers
    search = CoveringTestSearch(callers, (SymbolId(change.file, s) for s in change.symbols), budget)
    found = [
        Hint(test, _CALL_CHANCE * chance, "may_call" if is_guessed else "calls", through)
        for test, (chance, through, is_guessed) in search.tests.items()
    ]
    found += _namesakes(callers, search)
    importers = filter(is_test, callers.graph.importers([change.file]))
    found += (Hint(CoveringTest(path, None), _IMPORT_CHANCE, "imports") for path in importers)
    found = [hint for hint in found if suite.is_runnable(hint.test.file)]
    if is_test(change.file) and not suite.is_runnable(change.file):
        data = Hint(CoveringTest(change.file, None), _EDITED_DATA_CHANCE, "loads")
        found += suite.on_runnable_tests([data])
    return found


def _namesakes(callers: CallerFinder, search: CoveringTestSearch) -> list[Hint]:
    """Return tests named after the code or its callers, since a framework's calls are unseen."""
    sure = [c for c in search.code.values() if not (c.is_guessed or is_test(c.through.file))]
    best: dict[tuple[str, str], float] = defaultdict(float)
    total = callers.graph.count_tests()
    for chance, code, _ in sure[:_MAX_CALLER_NAMES]:
        found = {word: callers.tests_with(word) for word in _words(callers, code)}
        weights = {word: math.log((total + 1) / (len(tests) + 1)) for word, tests in found.items()}
        shared: dict[tuple[str, str], float] = defaultdict(float)
        for word, tests in found.items():
            for test in tests:
                shared[test] += weights[word]
        whole = max(sum(weights.values()), math.log(total + 1) / 2)
        for test, weight in shared.items():
            best[test] = max(best[test], _NAME_CHANCE * chance * (weight / whole) ** 1.5)
    likeliest = sorted(best, key=lambda test: (-best[test], test))[:_MAX_NAMED_TESTS]
    return [Hint(CoveringTest(*test), best[test], "name", best[test]) for test in likeliest]


def _words(callers: CallerFinder, code: SymbolId) -> list[str]:
    """Return the words of a symbol's name, with its owner's where its own do not set it apart."""
    owner, _, own = code.symbol.rpartition(".")
    if owner and (own.startswith("__") or callers.symbols(code.file).get(owner) == "function"):
        return _words(callers, SymbolId(code.file, owner))
    if owner and callers.graph.count_namesakes(code.file, own) > MAX_NAMESAKES:
        own = f"{unqualified(owner)} {own}"
    return sorted({word for word in content_words(own) if len(word) > 2})
