"""Test selection: the tests to run after a change to some code, best first."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from greplica_git.codegraph.callers import Callers, Code, word_of
from greplica_git.codegraph.reach import Reach, Test
from greplica_git.guard.origins import Origins, Owners
from greplica_git.schema.results import Place, TestReason
from greplica_git.store.code import CodeFile
from greplica_git.store.index.history import History
from greplica_git.text.paths import is_test, stem
from greplica_git.text.words import content_words
from greplica_git.workspace import Workspace

MOST = 30
_BUDGET, _LEAST_BUDGET = 4000, 300  # Links to follow in all, and for one piece of code.
# The chance that a test covers the change, on the same scale as the call graph's.
_OF_FIX, _BY_NAME, _IMPORTS, _TOGETHER = 0.8, 0.5, 0.1, 0.3
_AGAIN = 0.75  # What a test is worth after another that was found in the same way.
_LEAST = 0.01
_WORTH_SAYING = 0.25  # Of a test's strongest hint, for a reason to be listed.
_MOST_TRACED, _MOST_FIXES, _MOST_FILES = 10, 12, 8  # Changes, fixes of each, and files of those.
_NAMED_AFTER = 4  # The likeliest callers, whose names are looked for too.


class Changed(NamedTuple):
    """One changed piece of code: a symbol with its members, or a file."""

    file: str
    symbols: list[str]


class Tests(NamedTuple):
    """The tests to run, best first, and a parallel list of the reasons for each."""

    places: list[Place]
    reasons: list[list[TestReason]]


class _Hint(NamedTuple):
    """One reason to run a test, with the chance that the test covers the change."""

    chance: float
    reason: TestReason
    way: object  # Tests that share this tend to fail together.


def to_run(
    ws: Workspace, callers: Callers, changes: Sequence[Changed], edited: Iterable[Test] = ()
) -> Tests:
    """Select tests, interleaved to cover each change. `edited` tests are part of the change."""
    with ws.store.read() as index:
        partners = {file: _changing_with(index.history, file) for file in {c.file for c in changes}}
    budget = max(_BUDGET // max(len(changes), 1), _LEAST_BUDGET)
    worth: dict[Test, float] = defaultdict(float)
    reasons: dict[Test, dict[TestReason, None]] = defaultdict(dict)
    for place, test in enumerate(edited):
        worth[test], reasons[test] = 1 / (1 + place / MOST), {"changed": None}
    for number, change in enumerate(changes):
        proofs = _of_fixes(ws, callers.graph, change) if number < _MOST_TRACED else []
        hints = _hints(callers, change, proofs, partners[change.file], budget)
        for place, (test, chance) in enumerate(_varied(hints)):
            worth[test] += chance / (1 + place)
            least = hints[test][0].chance * _WORTH_SAYING
            reasons[test] |= dict.fromkeys(h.reason for h in hints[test] if h.chance >= least)
    best = sorted(worth, key=lambda test: -worth[test])[:MOST]
    return Tests(
        [{"file": file, "symbol": name} for file, name in best], [[*reasons[t]] for t in best]
    )


def _changing_with(history: History, path: str) -> dict[str, float]:
    """Return the share of a file's commits that also changed each test file."""
    number, now = history.file(path)
    together = history.together(number)
    return {
        other: tally.commits / (together[now].commits + 2)
        for other, tally in together.items()
        if tally.commits > 1 and other != now and is_test(other)
    }


def _of_fixes(ws: Workspace, graph: CodeFile, change: Changed) -> list[Test]:
    """Return the tests that still have lines from the fixes in this code's blame, newest first."""
    symbols, origins = ws.tree.symbols(change.file), Origins(ws)
    spans = [span for name in change.symbols if name in symbols for span in symbols[name].spans]

    def owners(path: str) -> Owners:
        return origins.quickly(path, ws.tree.read(path) or b"")

    behind = owners(change.file) if spans else []
    with ws.store.read() as index:
        told = index.lines.told({id for a, b in spans for id in behind[a - 1 : b] if id})
        fixes = sorted((one for one in told.values() if one.guards), key=lambda one: one.date or "")
        newness = {
            id: n for n, one in enumerate(fixes[-_MOST_FIXES:]) for id in (one.id, *one.beside)
        }
        changed = sorted(index.history.changes(newness), key=lambda each: -newness[each.commit])
    paths = [path for path in dict.fromkeys(each.path for each in changed) if graph.tests(path)]
    found: list[tuple[int, Test]] = []
    for path in paths[:_MOST_FILES]:
        lines = owners(path)
        for name, (first, last) in graph.tests(path).items():
            if ids := newness.keys() & lines[first - 1 : last]:
                found.append((-max(map(newness.__getitem__, ids)), Test(path, name)))
    return [test for _, test in sorted(found)]


def _hints(
    callers: Callers,
    change: Changed,
    proofs: list[Test],
    partners: Mapping[str, float],
    budget: int,
) -> dict[Test, list[_Hint]]:
    """Return each candidate test's hints, strongest first."""
    graph = callers.graph
    reach = Reach(callers, (Code(change.file, name) for name in change.symbols), budget)
    hints: dict[Test, list[_Hint]] = defaultdict(list)
    for test, (chance, through, is_guessed) in reach.tests.items():
        hints[test].append(_Hint(chance, "may_call" if is_guessed else "calls", through))
    for place, test in enumerate(proofs):
        hints[test].append(_Hint(_OF_FIX / (1 + place / MOST), "fix", "fix"))
    for test, hint in _named_after(callers, change, reach):
        hints[test].append(hint)

    # What is known only of a file lifts its tests, or else names the whole of it.
    files: dict[str, list[_Hint]] = defaultdict(list)
    for path, share in partners.items():
        files[path].append(_Hint(_TOGETHER * share, "changes_with", path))
    for path in graph.importers([change.file]):
        if is_test(path) and callers.tests(path):
            is_namesake = stem(path) == stem(change.file)
            files[path].append(_Hint(_IMPORTS * (1 + is_namesake), "imports", path))
    for test, own in hints.items():
        own += (hint._replace(chance=hint.chance * own[0].chance) for hint in files[test.file])
    named = {test.file for test, own in hints.items() if _chance(own) > _chance(files[test.file])}
    for path, own in files.items():
        if own and path not in named and (callers.tests(path) or _is_named_test(path)):
            hints.setdefault(Test(path, None), own)
    return {test: sorted(own, key=lambda hint: -hint.chance) for test, own in hints.items()}


def _named_after(callers: Callers, change: Changed, reach: Reach) -> Iterator[tuple[Test, _Hint]]:
    """Yield tests named after the code or its callers, since a framework's calls are unseen."""
    names = [
        each for each in reach.code.values() if not (each.is_guessed or is_test(each.through.file))
    ]
    best: dict[Test, _Hint] = {}
    total = callers.graph.count_tests()
    for chance, code, _ in names[:_NAMED_AFTER]:
        found = {word: callers.tests_with(word) for word in _words(code.symbol)}
        weights = {word: math.log((total + 1) / (len(tests) + 1)) for word, tests in found.items()}
        shared: dict[tuple[str, str], float] = defaultdict(float)
        for word, tests in found.items():
            for test in tests:
                shared[test] += weights[word]
        whole = max(sum(weights.values()), math.log(total + 1) / 2)
        for test, weight in shared.items():
            hint = _Hint(_BY_NAME * chance * (weight / whole) ** 1.5, "name", weight)
            if test not in best or best[test].chance < hint.chance:
                best[Test(*test)] = hint
    yield from best.items()


def _words(symbol: str) -> set[str]:
    owner, _, own = symbol.rpartition(".")
    words = content_words(word_of(owner) if own.startswith("__") else own)
    return {word for word in words if len(word) > 2}


def _is_named_test(path: str) -> bool:
    """Return whether the file name is a test's (`test_pool.sh`), not a helper's or fixture's."""
    name = path.rpartition("/")[2]
    return is_test(name) and name != "conftest.py"


def _chance(hints: Iterable[_Hint]) -> float:
    """Combine hints as independent probabilities (noisy-or)."""
    return 1 - math.prod(1 - hint.chance for hint in hints)


def _varied(hints: dict[Test, list[_Hint]]) -> list[tuple[Test, float]]:
    """Rank the tests by chance, discounting each that was found the same way as a better one."""
    chances = {test: _chance(own) for test, own in hints.items()}
    seen: Counter[object] = Counter()
    for test in sorted(chances, key=lambda test: (-chances[test], test.file, test.symbol or "")):
        way = hints[test][0].way
        chances[test] *= (chances[test] >= _LEAST) * _AGAIN ** min(seen[way], 12)
        seen[way] += 1
    ranked = sorted(
        chances.items(), key=lambda pair: (-pair[1], pair[0].file, pair[0].symbol or "")
    )
    return [pair for pair in ranked[:MOST] if pair[1]]
