"""Test selection: the tests to run after a change to some code, best first.

Each module of `check.selection` named `by_…` is a source of hints. To add one, give what it yields
to `HintTally.add` in `_gather`.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice
from typing import NamedTuple

from greplica_git.check.selection import by_calls, by_failures
from greplica_git.check.selection.by_coverage import CoverageHints
from greplica_git.check.selection.by_history import LineAuthors, SameCommitHints, co_changed_files
from greplica_git.check.selection.by_words import WordHints
from greplica_git.check.selection.hint_tally import HintTally, likeliest_first
from greplica_git.check.selection.hints import ChangedCode
from greplica_git.check.selection.suite import Suite
from greplica_git.code.calls.callers import CallerFinder
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.tree import Tree
from greplica_git.code.workspace import Workspace
from greplica_git.schema.results import Place, TestReason
from greplica_git.store import search_db

__all__ = ["ChangedCode", "SelectedTests", "select_tests", "select_tests_of_each"]

MAX_TESTS = 30
_MAX_LINKS, _MIN_LINKS_EACH = 4000, 300  # Links to follow in all, and for one piece of code.
_MAX_READ_CHANGES, _MAX_FILES_READ_EACH = 10, 6
_NAMED_TESTS, _NAMED_TESTS_EACH, _MAX_WHOLE_FILES = 8, 2, 5
_MIN_SHARE_OF_BEST_TEST, _MIN_SHARE_OF_BEST_FILE, _MIN_CHANCE = 0.1, 0.4, 0.005  # Less is padding.
_TURN_DECAY = 0.3  # A change's later tests give way to the first ones of other changes.


class SelectedTests(NamedTuple):
    """The tests to run, best first, and a parallel list of the reasons for each."""

    places: list[Place]
    reasons: list[list[TestReason]]


def select_tests(
    ws: Workspace,
    tree: Tree,
    callers: CallerFinder,
    changes: Sequence[ChangedCode],
    edited: Iterable[CoveringTest] = (),
) -> SelectedTests:
    """Select a few tests for each change to `tree`, then whole files. `edited` ones come first."""
    suite = Suite(ws, tree, callers)
    max_links = max(_MAX_LINKS // max(len(changes), 1), _MIN_LINKS_EACH)
    found = [*_gather(suite, changes, max_links, _MAX_READ_CHANGES)]
    return _choose(found, [test for test in edited if suite.is_runnable(test.file)])


def select_tests_of_each(
    ws: Workspace, tree: Tree, callers: CallerFinder, changes: Sequence[ChangedCode]
) -> list[SelectedTests]:
    """Return what `select_tests` gives for each change alone. Files are read once for all."""
    found = _gather(Suite(ws, tree, callers), changes, _MAX_LINKS, len(changes))
    return [_choose([evidence], []) for evidence in found]


def _choose(found: list[HintTally], edited: list[CoveringTest]) -> SelectedTests:
    own = dict.fromkeys(edited)
    worth = {test: 1 / (1 + place / MAX_TESTS) for place, test in enumerate(own)}
    reasons: dict[CoveringTest, list[TestReason]] = {test: ["changed"] for test in own}
    files: dict[CoveringTest, float] = {}
    for evidence in found:
        for test, chance, is_named in _candidates(evidence):
            tally = worth if is_named else files
            tally[test] = tally.get(test, 0) + chance
            reasons.setdefault(test, []).extend(evidence.reasons(test))
    count = len(own) + max(_NAMED_TESTS, _NAMED_TESTS_EACH * len(found))
    best = likeliest_first(worth)[: min(count, MAX_TESTS - _MAX_WHOLE_FILES)]
    best += _whole_files(files, best, worth.keys())
    places = [Place(file=file, symbol=name) for file, name in best]
    return SelectedTests(places, [[*dict.fromkeys(reasons[test])] for test in best])


def _gather(
    suite: Suite, changes: Sequence[ChangedCode], max_links: int, read_for: int
) -> Iterator[HintTally]:
    """Yield each change's hints from the indexes, following up to `max_links` calls.

    For the first `read_for` changes, the likeliest test files are read too.
    """
    files = {change.file for change in changes}
    authors, coverage = LineAuthors(suite), CoverageHints(suite, files)
    for change in changes[:read_for]:
        suite.tree.symbols(change.file)  # Nothing is to be parsed while the index is held.
    with suite.ws.store.read() as index, search_db.open_last_built(suite.ws.store) as words:
        partners = {file: co_changed_files(index.history, file) for file in files}
        for number, change in enumerate(changes):
            evidence, measured = HintTally(), coverage.of(change)
            evidence.rule_out(measured.bystanders)
            evidence.add(measured.hints)
            evidence.add(by_failures.hints(suite, change))
            evidence.add(by_calls.hints(suite, change, max_links))
            evidence.add(suite.on_runnable_tests(partners[change.file]))
            if number < read_for:
                lines = change.line_weights(suite.tree)
                readers = (
                    SameCommitHints(suite, authors, change, lines),
                    WordHints(suite, words, change, lines),
                )
                for reader in readers:
                    evidence.add(suite.on_runnable_tests(reader.files()))
                likeliest = evidence.likeliest_files(_MAX_FILES_READ_EACH)
                for reader in readers:
                    evidence.add(reader.cases(likeliest))
            yield evidence


def _candidates(evidence: HintTally) -> Iterator[tuple[CoveringTest, float, bool]]:
    """Yield a change's good tests, then its good files, with their worth and whether a test."""
    tests, files = evidence.tests(), evidence.files()
    least = max(tests[0][1] * _MIN_SHARE_OF_BEST_TEST if tests else 0, _MIN_CHANCE)
    for place, (test, chance) in enumerate(tests[:MAX_TESTS]):
        if chance >= least:
            yield test, chance / (1 + place * _TURN_DECAY), True
    least = max(least, max(files.values(), default=0) * _MIN_SHARE_OF_BEST_FILE)
    for path, chance in files.items():
        if chance >= least:
            yield CoveringTest(path, None), chance, False


def _whole_files(
    files: dict[CoveringTest, float],
    listed: list[CoveringTest],
    good: Set[CoveringTest],
) -> list[CoveringTest]:
    """Return the best files that have no test listed, or a good one that was left out."""
    done = {test.file for test in listed} - {test.file for test in good - {*listed}}
    best = (file for file in likeliest_first(files) if file.file not in done and file not in listed)
    return [*islice(best, _MAX_WHOLE_FILES)]
