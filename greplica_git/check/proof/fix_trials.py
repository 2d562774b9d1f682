"""Undoing fixes in the scratch copy, to see whether any test notices.

Fixes are tried first against the tests that came with them, and those that survive against every
test that could notice. Many are undone at once, so that they cost few runs.
"""

import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from greplica_git.check.known_verdicts import FixVerdict
from greplica_git.check.proof.pooling import compatible_groups, paired_pools
from greplica_git.check.proof.scratch_copy import CodeVersion
from greplica_git.check.proof.scratch_runs import Outcomes, ScratchRuns, in_growing_chunks
from greplica_git.check.proof.undoing import FixUndoer, Undoing
from greplica_git.check.runners.runner import CaseKey, CaseOutcome
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.calls.file_kinds import family_of
from greplica_git.code.tree import Tree
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.live_fixes import LiveFix
from greplica_git.render.undone_text import format_test
from greplica_git.text.escaping import code
from greplica_git.text.paths import is_product

MAX_LIKELY_FILES = 5
_MIN_POOLED_FIXES = 7  # Fewer take no more runs one by one.
_MAX_POOLED_TESTS = 3  # Of those that came with one fix.
_MAX_GUARDS = 10  # Of one fix, that are kept.
_WIDE_SHARE = 1 / 8  # Of the time that is left, for one run of the tests that are less likely.
_UNIMPORTABLE = re.compile(
    r"\b(?:Import|ModuleNotFound|Syntax|Indentation)Error\b|Cannot find module"
)
_UNDEFINED = re.compile(
    r"(\w+)'? is not (?:defined|a function|a constructor)"
    r"|(?:(?<!'NoneType' object )has no attribute|local variable) '(?:_\w+?(?=__))?(\w+)"
)
_ENTANGLED = "later commits have changed or built on its lines, so it cannot be undone alone"


class FixUnderTest(NamedTuple):
    """A fix, and the tests that could notice its undoing."""

    fix: LiveFix
    own: list[CoveringTest]  # Those that came with it.
    suspected: list[CoveringTest]  # The best tests of its code, for one that came with none.
    likely: list[str]  # Test files that must pass before it is called unguarded.
    reaching: list[str]  # Those that could notice too, which are run while there is time.
    is_imported: bool  # Whether any of them imports it.

    @property
    def id(self) -> str:
        return self.fix.commit.id


Failures = dict[str, list[CaseOutcome]]  # By the fix that causes them.
Verdicts = Iterator[tuple[FixUnderTest, FixVerdict]]


class FixTrials:
    """Tries the fixes of one tree, which is the working tree unless `commit` is given.

    Each verdict is yielded as soon as it is known, since any run may raise `BudgetSpent`.
    """

    def __init__(
        self, runs: ScratchRuns, tree: Tree, blame: BlameReader, commit: str | None
    ) -> None:
        self._runs, self._tree, self._intact = runs, tree, CodeVersion(commit)
        self._undoer = FixUndoer(tree, blame)
        self._baseline = Outcomes()  # With nothing undone.
        self._measured: set[CoveringTest] = set()  # What was asked for to get it.
        self._is_loaded: dict[str, bool] = {}  # Whether tests load a file from the copy.
        self._ways: dict[str, list[Undoing]] = {}  # By fix. The first is the one to try.
        self.survivors: list[FixUnderTest] = []
        self._doubts: dict[str, str] = {}  # By fix: why passing tests would not settle it.

    def try_quickly(self, fixes: list[FixUnderTest]) -> Verdicts:
        """Yield the verdicts that a few tests can give, and add the other fixes to `survivors`."""
        waiting = []
        for each in fixes:
            if ways := self._undoer.undoings(each.fix):
                self._ways[each.id] = ways
                waiting.append(each)
            else:
                yield each, _unknown(_ENTANGLED)
        # One that cannot be undone exactly may break every test, and so hide the others' failures.
        exact = [each for each in waiting if self._ways[each.id][0].is_exact]
        pooled = [each for each in exact if each.own] if len(exact) >= _MIN_POOLED_FIXES else []
        alone = [e for e in waiting if e not in pooled and (e.own or e not in exact)]
        best = [test for each in pooled for test in each.own[:_MAX_POOLED_TESTS]]
        self._measure([*best, *(test for each in alone for test in each.own or each.suspected)])
        tried = ((e.id, self._try(e, self._passing(e.own or e.suspected))) for e in alone)
        failing = {id: found for id, found in tried if found}
        failing |= self._search(pooled, self._passing(best))
        yield from self._confirmed(waiting, failing)
        self.survivors += (each for each in waiting if each.id not in failing)

    def try_widely(self) -> Verdicts:
        """Yield the verdict of each of the `survivors`, from all the tests that could notice."""
        while self.survivors:
            ready, files = self._widen(self.survivors)
            self.survivors = [each for each in self.survivors if each not in ready]
            self._measure(test for each in ready for test in each.own)
            cases = self._passing([*files, *(test for each in ready for test in each.own)])
            failing = self._search([each for each in ready if self._ways[each.id]], cases)
            yield from self._confirmed(ready, failing)
            yield from ((e, self._unnoticed(e, cases)) for e in ready if e.id not in failing)

    def _measure(self, tests: Iterable[CoveringTest]) -> None:
        """Run on the intact code those tests that have not been yet."""
        new = self._runs.not_among(tests, self._measured)
        self._baseline |= self._runs.run(new, self._intact)
        self._measured.update(new)

    def _passing(self, tests: Collection[CoveringTest]) -> list[CaseOutcome]:
        wanted, passed = set(tests), self._baseline.having("passed")
        return [c for c in passed if not wanted.isdisjoint([c.test, c.test._replace(symbol=None)])]

    def _widen(self, waiting: list[FixUnderTest]) -> tuple[list[FixUnderTest], list[CoveringTest]]:
        """Measure as many test files as time allows. Return the fixes served, and those files."""
        likely = [file for each in waiting for file in each.likely]
        reaching = [file for each in waiting for file in each.reaching]
        until = time.monotonic() + self._runs.seconds_left * _WIDE_SHARE
        files: list[CoveringTest] = []
        for chunk in in_growing_chunks([*dict.fromkeys(likely + reaching)]):
            self._measure(chunk)
            files += chunk
            if time.monotonic() > until and len(files) >= len(waiting[0].likely):
                break
        paths = {test.file for test in files}
        return [each for each in waiting if paths.issuperset(each.likely)], files

    def _undone(self, fixes: Iterable[FixUnderTest], cases: Iterable[CaseOutcome]) -> Outcomes:
        edits = self._undoer.edits(self._ways[each.id][0] for each in fixes)
        return self._runs.run((case.test for case in cases), self._intact._replace(edits=edits))

    def _search(self, fixes: list[FixUnderTest], cases: list[CaseOutcome]) -> Failures:
        """Return the failures that each of some fixes causes among these cases."""
        found: Failures = {}
        while len(fixes) > 1 and cases:
            failed: set[CaseKey] = set()
            for group in compatible_groups(self._first_ways(fixes)):
                failed |= self._failing([each for each in fixes if each.id in group], cases).keys()
            cases = [case for case in cases if case.key in failed]
            if len(fixes) < _MIN_POOLED_FIXES or not cases:
                break
            told, unclear = self._sift(fixes, cases)
            found, is_stuck, fixes = found | told, 4 * len(unclear) > 3 * len(fixes), unclear
            if is_stuck:
                break
        return found | {each.id: own for each in fixes if (own := self._try(each, cases))}

    def _sift(
        self, fixes: list[FixUnderTest], cases: list[CaseOutcome]
    ) -> tuple[Failures, list[FixUnderTest]]:
        """Run paired pools. Return the failures that one fix explains, and the fixes in doubt."""
        pools = paired_pools(self._first_ways(fixes))
        runs = [self._failing([each for each in fixes if each.id in pool], cases) for pool in pools]
        times = Counter(key for failed in runs for key in failed)
        told, unclear = {}, []
        for each in fixes:
            one, other = (
                failed for pool, failed in zip(pools, runs, strict=True) if each.id in pool
            )
            both = [case for key, case in one.items() if key in other]
            if own := [case for case in both if times[case.key] == 2]:
                intact = [case for case in cases if case.key in one and case.key in other]
                is_plain = all(case.state == "failed" for case in own)
                if proof := (is_plain and self._proof(each, own)) or self._try(each, intact):
                    told[each.id] = proof
            elif both:
                unclear.append(each)
        return told, unclear

    def _first_ways(self, fixes: Iterable[FixUnderTest]) -> dict[str, Undoing]:
        return {each.id: self._ways[each.id][0] for each in fixes}

    def _failing(
        self, fixes: list[FixUnderTest], cases: list[CaseOutcome]
    ) -> dict[CaseKey, CaseOutcome]:
        """Return the cases that fail, or give no result, with all of these fixes undone."""
        after = self._undone(fixes, cases)
        return {c.key: c for c in (*after.failures_among(cases), *_unreported(after, cases))}

    def _proof(self, each: FixUnderTest, failed: list[CaseOutcome]) -> list[CaseOutcome]:
        """Return those failures that are for want of a fix. If none is, note the doubt."""
        way = self._ways[each.id][0]
        # A name that is missing may fail other tests in ways that look like behaviour.
        unnamed = [case for case in failed if _lacks_a_name(case, way.missing)]
        real = [case for case in failed if not (unnamed or _is_unbuilt(case))]
        is_alone = way.is_pure and not any(_lacks_a_name(case, way.taken) for case in failed)
        if not (proof := [case for case in real if is_alone or case.test in each.own]):
            message = (unnamed or failed)[0].message
            unbuilt = f"without it the code does not build or import: {message}"
            self._doubts.setdefault(each.id, _ENTANGLED if real else unbuilt)
        return proof

    def _try(self, each: FixUnderTest, cases: list[CaseOutcome]) -> list[CaseOutcome]:
        """Return the cases that fail for want of this one fix, dropping ways that prove nothing."""
        while cases and (ways := self._ways[each.id]):
            after = self._undone([each], cases)
            if not (failed := after.failures_among(cases)):
                if silent := _unreported(after, cases):
                    self._doubts[each.id] = (
                        f"{format_test(*silent[0].test)} gave no result without it"
                    )
                break
            if any(case.state == "broken" for case in failed):
                self._note_loaded(each)
            if proof := self._proof(each, failed):
                return proof
            del ways[0]
        return []

    def _confirmed(self, fixes: list[FixUnderTest], failing: Failures) -> Verdicts:
        """Run the failures again, undone and intact, so that chance proves nothing."""
        by_id = {each.id: each for each in fixes}
        failing = {id: _likeliest(cases, by_id[id]) for id, cases in failing.items()}
        again = Outcomes()
        for group in compatible_groups({id: self._ways[id][0] for id in failing}):
            again |= self._undone(
                (by_id[id] for id in group), chain(*map(failing.__getitem__, group))
            )
        intact = self._runs.run((case.test for case in chain(*failing.values())), self._intact)
        for id, cases in failing.items():
            each, steady = by_id[id], [case for case in cases if intact.passes(case)]
            proof = [case for case in again.failures_among(steady) if case.state != "broken"]
            if proof := proof or self._undone([each], steady).failures_among(steady):
                self._note_loaded(each)
                yield each, FixVerdict("guarded", tuple(dict.fromkeys(c.test for c in proof)))
            else:
                yield each, _unknown(f"{format_test(*cases[0].test)} fails by chance")

    def _note_loaded(self, each: FixUnderTest) -> None:
        """Record that tests noticed a fix's undoing, which for one file shows that they load it."""
        if len(files := {reversal.file for reversal in self._ways[each.id][0].reversals}) == 1:
            self._is_loaded[files.pop()] = True

    def _unnoticed(self, each: FixUnderTest, cases: list[CaseOutcome]) -> FixVerdict:
        """Judge a fix whose undoing failed no test: it is unguarded, unless something was amiss."""
        runners = {self._runs.runners.of(file) for file in (*each.likely, *each.reaching)}
        missing = self._runs.programs.missing
        if lacking := [cause for runner, cause in missing.items() if runner in runners]:
            return _unknown(lacking[0])
        if doubt := self._doubts.get(each.id):
            return _unknown(doubt)
        if idle := [test for test in each.own if not self._passing([test])]:
            return _unknown(f"its test {format_test(*idle[0])} {self._why_idle(idle[0])}")
        if each.likely and not self._passing([CoveringTest(file, None) for file in each.likely]):
            test = CoveringTest(each.likely[0], None)
            return _unknown(f"{format_test(*test)} {self._why_idle(test)}")
        if not cases:
            return _unknown("no test was found that a known runner can run")
        if not self._ways[each.id][0].is_whole:
            return _unknown("only part of it can still be undone, and no test noticed that part")
        if not self._tests_load(each, cases):
            return _unknown(
                f"the tests do not load {code(each.fix.file)} from the scratch copy; they may use "
                "an installed or built copy, or not run it on this system"
            )
        return FixVerdict("unguarded")

    def _why_idle(self, test: CoveringTest) -> str:
        """Say why a test, or every test of a file, does not pass on the intact code."""
        own = (c for c in self._baseline.values() if c.test.file == test.file)
        found = next(
            (c for c in own if None in (c.test.symbol, test.symbol) or c.test == test), None
        )
        if not found or found.state == "skipped":
            return "is not run here"
        return f"does not pass with the fix: {found.message}"

    def _tests_load(self, each: FixUnderTest, cases: list[CaseOutcome]) -> bool:
        """Return whether the tests run the copy of a fix's file, or would if any used it."""
        file = each.fix.file
        if file not in self._is_loaded:
            first = [case for case in cases if case.test.file in each.likely][:1]
            tries = [([file], first), ([file], cases)]
            if not (each.own or each.is_imported):
                # No test imports it. Then it is enough that they run the copy of the other code.
                others = (f for f in self._tree.files() if family_of(f) == family_of(file))
                tries.append(([*filter(is_product, others)], cases))
            self._is_loaded[file] = any(
                self._runs.notices_damage(files, some, self._intact, self._tree)
                for files, some in tries
            )
        return self._is_loaded[file]


def _unknown(cause: str) -> FixVerdict:
    return FixVerdict("unknown", (), cause)


def _is_unbuilt(case: CaseOutcome) -> bool:
    return case.state == "broken" or bool(_UNIMPORTABLE.search(case.message[:80]))


def _lacks_a_name(case: CaseOutcome, names: frozenset[str]) -> bool:
    """Return whether a test fails on a name that is gone, and not on what the code does."""
    named = (found[found.lastindex or 0] for found in _UNDEFINED.finditer(case.message))
    return not names.isdisjoint(named)


def _unreported(after: Outcomes, cases: Iterable[CaseOutcome]) -> list[CaseOutcome]:
    """Return the cases of tests with no outcome, as after a crash. Labels may vary by run."""
    reported = {test for test, _ in after}
    return [case for case in cases if case.test not in reported and not after.of(case)]


def _likeliest(cases: list[CaseOutcome], each: FixUnderTest) -> list[CaseOutcome]:
    """Keep a few failures: those of the fix's own tests first, and only one that hangs."""
    ranked = sorted(cases, key=lambda case: (case.state == "hung", case.test not in each.own))
    quick = [case for case in ranked if case.state != "hung"] or ranked[:1]
    kept = [*dict.fromkeys(case.test for case in quick)][:_MAX_GUARDS]
    return [case for case in quick if case.test in kept]
