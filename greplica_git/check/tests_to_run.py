"""Test selection: the tests to run after a change to some code, best first."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from greplica_git.code.calls.callers import CallerFinder, SymbolId, unqualified
from greplica_git.code.calls.covering_tests import CoveringTest, CoveringTestSearch
from greplica_git.code.tree import Tree
from greplica_git.code.workspace import Workspace
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.fix_tests import FixTestFinder, unique_places
from greplica_git.schema.results import Place, TestReason
from greplica_git.store.index.commit_queries import HistoryQueries
from greplica_git.text.paths import is_test, stem
from greplica_git.text.words import content_words

MAX_TESTS = 30
_MAX_LINKS, _MIN_LINKS_EACH = 4000, 300  # Links to follow in all, and for one piece of code.
# The chance that a test covers the change, on the same scale as the call graph's.
_FIX_CHANCE, _NAME_CHANCE, _IMPORT_CHANCE, _CO_CHANGE_CHANCE = 0.8, 0.5, 0.1, 0.3
_REPEAT_DECAY = 0.75  # What a test is worth after another that was found in the same way.
_MIN_CHANCE = 0.01
_MIN_REASON_SHARE = 0.25  # Of a test's strongest hint, for a reason to be listed.
_MAX_BLAMED_CHANGES, _MAX_FIXES_EACH = 10, 12
_MAX_CALLER_NAMES = 4  # The likeliest callers, whose names are looked for too.


class ChangedCode(NamedTuple):
    """One changed piece of code: a symbol with its members, or a file."""

    file: str
    symbols: list[str]


class SelectedTests(NamedTuple):
    """The tests to run, best first, and a parallel list of the reasons for each."""

    places: list[Place]
    reasons: list[list[TestReason]]


class _TestHint(NamedTuple):
    chance: float
    reason: TestReason
    way: object  # Tests that share this tend to fail together.


def select_tests(
    ws: Workspace,
    tree: Tree,
    callers: CallerFinder,
    changes: Sequence[ChangedCode],
    edited: Iterable[CoveringTest] = (),
) -> SelectedTests:
    """Select tests, interleaved to cover each change to `tree`. `edited` ones are part of it."""
    with ws.store.read() as index:
        files = {change.file for change in changes}
        partners = {file: _co_changed_tests(index.history, file) for file in files}
    budget = max(_MAX_LINKS // max(len(changes), 1), _MIN_LINKS_EACH)
    worth: dict[CoveringTest, float] = defaultdict(float)
    reasons: dict[CoveringTest, dict[TestReason, None]] = defaultdict(dict)
    for place, test in enumerate(edited):
        worth[test], reasons[test] = 1 / (1 + place / MAX_TESTS), {"changed": None}
    of_fixes = _tests_of_fixes(ws, tree, changes[:_MAX_BLAMED_CHANGES])
    for change in changes:
        fix_tests = [t for t in next(of_fixes, []) if t.symbol in callers.tests(t.file)]
        hints = _hints(callers, change, fix_tests, partners[change.file], budget)
        for place, (test, chance) in enumerate(_diversify(hints)):
            worth[test] += chance / (1 + place)
            least = hints[test][0].chance * _MIN_REASON_SHARE
            reasons[test] |= dict.fromkeys(h.reason for h in hints[test] if h.chance >= least)
    best = sorted(worth, key=lambda test: -worth[test])[:MAX_TESTS]
    places = [Place(file=file, symbol=name) for file, name in best]
    return SelectedTests(places, [[*reasons[test]] for test in best])


def _co_changed_tests(history: HistoryQueries, path: str) -> dict[str, float]:
    """Return the share of a file's commits that also changed each test file."""
    number, now = history.find_file(path)
    together = history.cochanges(number)
    return {
        other: tally.commits / (together[now].commits + 2)
        for other, tally in together.items()
        if tally.commits > 1 and other != now and is_test(other)
    }


def _tests_of_fixes(
    ws: Workspace, tree: Tree, changes: Sequence[ChangedCode]
) -> Iterator[list[CoveringTest]]:
    """Yield, for each piece of code, the tests of the fixes in its blame, newest fix first."""
    blame, fixes = BlameReader(ws), []
    for file, names in changes:
        symbols = tree.symbols(file)
        spans = [span for name in names if name in symbols for span in symbols[name].spans]
        owners = blame.quick_blame(file, tree.read(file) or b"") if spans else []
        found = blame.summaries(id for first, last in spans for id in owners[first - 1 : last])
        guarded = (commit for commit in found.values() if commit.is_guarded)
        fixes.append(sorted(guarded, key=lambda fix: fix.date or "")[::-1][:_MAX_FIXES_EACH])
    tests = FixTestFinder(ws, blame, tree.read).find_all([*chain(*fixes)], by_name=False)
    for own in fixes:
        places = unique_places(place for fix in own for place in tests[fix.id])
        yield [CoveringTest(place["file"], place["symbol"]) for place in places]


def _hints(
    callers: CallerFinder,
    change: ChangedCode,
    fix_tests: list[CoveringTest],
    partners: Mapping[str, float],
    budget: int,
) -> dict[CoveringTest, list[_TestHint]]:
    """Return each candidate test's hints, strongest first."""
    search = CoveringTestSearch(callers, (SymbolId(change.file, s) for s in change.symbols), budget)
    hints: dict[CoveringTest, list[_TestHint]] = defaultdict(list)
    for test, (chance, through, is_guessed) in search.tests.items():
        hints[test].append(_TestHint(chance, "may_call" if is_guessed else "calls", through))
    for place, test in enumerate(fix_tests):
        hints[test].append(_TestHint(_FIX_CHANCE / (1 + place / MAX_TESTS), "fix", "fix"))
    for test, hint in _namesakes(callers, search).items():
        hints[test].append(hint)

    # What is known only of a file lifts its tests, or else names the whole of it.
    files: dict[str, list[_TestHint]] = defaultdict(list)
    for path, share in partners.items():
        files[path].append(_TestHint(_CO_CHANGE_CHANCE * share, "changes_with", path))
    for path in callers.graph.importers([change.file]):
        if is_test(path) and callers.tests(path):
            is_namesake = stem(path) == stem(change.file)
            files[path].append(_TestHint(_IMPORT_CHANCE * (1 + is_namesake), "imports", path))
    for test, own in hints.items():
        own += (hint._replace(chance=hint.chance * own[0].chance) for hint in files[test.file])
    named = {test.file for test, own in hints.items() if _chance(own) > _chance(files[test.file])}
    for path, own in files.items():
        if own and path not in named and (callers.tests(path) or _is_named_test(path)):
            hints.setdefault(CoveringTest(path, None), own)
    return {test: sorted(own, key=lambda hint: -hint.chance) for test, own in hints.items()}


def _namesakes(callers: CallerFinder, search: CoveringTestSearch) -> dict[CoveringTest, _TestHint]:
    """Return tests named after the code or its callers, since a framework's calls are unseen."""
    sure = [c for c in search.code.values() if not (c.is_guessed or is_test(c.through.file))]
    best: dict[CoveringTest, _TestHint] = {}
    total = callers.graph.count_tests()
    for chance, code, _ in sure[:_MAX_CALLER_NAMES]:
        found = {word: callers.tests_with(word) for word in _words(code.symbol)}
        weights = {word: math.log((total + 1) / (len(tests) + 1)) for word, tests in found.items()}
        shared: dict[tuple[str, str], float] = defaultdict(float)
        for word, tests in found.items():
            for test in tests:
                shared[test] += weights[word]
        whole = max(sum(weights.values()), math.log(total + 1) / 2)
        for test, weight in shared.items():
            hint = _TestHint(_NAME_CHANCE * chance * (weight / whole) ** 1.5, "name", weight)
            if test not in best or best[test].chance < hint.chance:
                best[CoveringTest(*test)] = hint
    return best


def _words(symbol: str) -> set[str]:
    owner, _, own = symbol.rpartition(".")
    words = content_words(unqualified(owner) if own.startswith("__") else own)
    return {word for word in words if len(word) > 2}


def _is_named_test(path: str) -> bool:
    """Return whether the file name is a test's (`test_pool.sh`), not a helper's or fixture's."""
    name = path.rpartition("/")[2]
    return is_test(name) and name != "conftest.py"


def _chance(hints: Iterable[_TestHint]) -> float:
    """Combine hints as independent probabilities (noisy-or)."""
    return 1 - math.prod(1 - hint.chance for hint in hints)


def _diversify(hints: dict[CoveringTest, list[_TestHint]]) -> list[tuple[CoveringTest, float]]:
    """Rank the tests by chance, discounting each that was found the same way as a better one."""
    chances = {test: _chance(own) for test, own in hints.items()}
    seen: Counter[object] = Counter()
    for test in _likeliest_first(chances):
        way = hints[test][0].way
        chances[test] *= (chances[test] >= _MIN_CHANCE) * _REPEAT_DECAY ** min(seen[way], 12)
        seen[way] += 1
    return [(t, chances[t]) for t in _likeliest_first(chances)[:MAX_TESTS] if chances[t]]


def _likeliest_first(chances: dict[CoveringTest, float]) -> list[CoveringTest]:
    return sorted(chances, key=lambda test: (-chances[test], test.file, test.symbol or ""))
