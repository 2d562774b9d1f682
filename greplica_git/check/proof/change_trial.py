"""Running a change's tests, and running those that fail on the code before it."""

import time
from collections.abc import Iterator

from greplica_git.check.proof.reaching_tests import ReachingTests
from greplica_git.check.proof.scratch_copy import CodeVersion
from greplica_git.check.proof.scratch_runs import (
    FAILING,
    Outcomes,
    ScratchRuns,
    in_growing_chunks,
    whole_files,
)
from greplica_git.check.runners.runner import CaseOutcome
from greplica_git.code.calls.callers import CallerFinder
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.history.change_set import ChangeSet
from greplica_git.text.paths import is_source, may_hold_tests

_MAX_FIRST_TESTS = 20
_WIDE_SHARE = 1 / 4  # Of the budget. Less likely tests are started only until then.
# A failure is run on both sides again: once at least, and more often while that is quick.
_MAX_REPEATS, _QUICK_SECONDS = 3, 3.0


class ChangeTrial:
    """What the tests say of one change. All that is known stays here when the budget runs out."""

    def __init__(self, changes: ChangeSet, runs: ScratchRuns, callers: CallerFinder) -> None:
        self._changes, self._runs, self._after = changes, runs, CodeVersion(changes.tip)
        self._source = [edit.path for edit in changes.code_edits if is_source(edit.path)]
        self.reaching = ReachingTests(changes.after, callers, runs.runners).of(tuple(self._source))
        self.outcomes = Outcomes()  # After the change.
        self.finished: set[CoveringTest] = set()  # What was asked for to get them.
        self.caused: list[CaseOutcome] = []  # They passed before it.
        self.already: list[CaseOutcome] = []  # They failed before it too.
        self.flaky: list[CaseOutcome] = []
        self.unexplained: list[CaseOutcome] = []  # Nothing is known of them before it.
        self.runs_the_copy = False

    def run_best(self, tests: list[CoveringTest]) -> None:
        """Run the first of those tests that have a name."""
        self.run_more([test for test in tests if test.symbol][:_MAX_FIRST_TESTS])
        self._check_the_copy()

    def run_files(self, likely: list[str]) -> None:
        """Run these files, then others that could notice, while time allows and nothing fails."""
        for chunk in in_growing_chunks(likely):
            self.run_more(chunk)
        for chunk in in_growing_chunks([file for file in self.reaching if file not in likely]):
            if self.caused or self._runs.seconds_left < self._runs.budget * (1 - _WIDE_SHARE):
                break
            self.run_more(chunk)
        self._check_the_copy()

    def run_more(self, tests: list[CoveringTest]) -> None:
        """Run those of these tests that have not been, and find out why any of them fails."""
        new = self._runs.not_among(tests, self.finished)
        found = self._runs.run(new, self._after)
        self.finished.update(new)
        failing = [case for case in found.having(*FAILING) if case.key not in self.outcomes]
        # A test that needs the others of its file fails only when it is run alone.
        self.already = [case for case in self.already if not found.passes(case)]
        blamed = {
            case.key: self.outcomes[case.key] for case in self.caused if case.key in self.outcomes
        }
        self.outcomes.update(found | blamed)
        self.unexplained += failing
        files = [test for test in new if not test.symbol]
        # Apart, since a test that is too slow would take the others' time again.
        for is_hung in (False, True):
            some = [case for case in failing if (case.state == "hung") == is_hung]
            for version in self._befores():
                if some and not (is_hung and self.caused):
                    some = self._compare(some, found, version, files)

    def _compare(
        self,
        failing: list[CaseOutcome],
        found: Outcomes,
        version: CodeVersion,
        files: list[CoveringTest],
    ) -> list[CaseOutcome]:
        """Run failing tests on an earlier version, and return those that it does not have.

        They are among the outcomes `found`, of a run that may have been of whole `files`.
        """
        before = self._runs.run((case.test for case in failing), version, failing)
        still = [case for case in failing if (was := before.of(case)) and was.state in FAILING]
        if version.edits:  # A new test that fails on the old code too is not excused by that.
            failing, still = [case for case in failing if case not in still], []
        self.already += still
        seen = [case for case in failing if _is_seen(case, before)]
        known = {case.key for case in (*self.caused, *self.flaky)}
        suspect = [c for c in found.failures_among(before.having("passed")) if c.key not in known]
        # These stand if the budget ends now. A hang does not, till it is known what time is usual.
        earlier, finished = self.caused, [case for case in suspect if case.state != "hung"]
        self.caused = earlier + finished
        self._forget([case for case in seen if case.state != "hung"])
        steady = self._steady(suspect, version, as_files=False)
        if not steady and files:  # They may fail only after other tests of their files.
            self.caused = earlier
            steady = self._steady(finished, version, as_files=True)
        self.caused, keys = earlier + steady, {case.key for case in steady}
        self.flaky += (case for case in finished if case.key not in keys)
        self._forget(seen)
        return [case for case in failing if case not in seen]

    def _steady(
        self, cases: list[CaseOutcome], before: CodeVersion, *, as_files: bool
    ) -> list[CaseOutcome]:
        """Return those of some failures that again pass before the change, and fail after it."""

        def run(version: CodeVersion) -> Outcomes:
            tests = [case.test for case in cases]
            return self._runs.run(whole_files(tests) if as_files else tests, version, cases)

        started = time.monotonic()
        for _ in range(_MAX_REPEATS):
            earlier = run(before)
            cases = [case for case in cases if earlier.passes(case)]
            after = run(self._after)
            # These were only slower than the first wait.
            self.outcomes.add(after[c.key] for c in cases if c.state == "hung" and after.passes(c))
            cases = after.failures_among(cases)
            if time.monotonic() - started > _QUICK_SECONDS:
                break
        return cases

    def passes(self, test: CoveringTest) -> bool:
        """Return whether a test was run on the changed code, and passed with every parameter."""
        states = {case.state for case in self.outcomes.values() if case.test == test}
        return self.runs_the_copy and "passed" in states and states.isdisjoint(FAILING)

    def _forget(self, explained: list[CaseOutcome]) -> None:
        self.unexplained = [case for case in self.unexplained if case not in explained]

    def _befores(self) -> Iterator[CodeVersion]:
        """Yield the base, then the last commit, then the base with the tests as they are now."""
        changes, head = self._changes, self._changes.ws.tree.head
        if not changes.base:
            return
        yield CodeVersion(changes.base)
        if not changes.tip and head != changes.base:
            yield CodeVersion(head)
        paths = (file.path for file in changes.files if not is_source(file.path))
        tests = {path: changes.after.read(path) for path in paths if may_hold_tests(path)}
        yield CodeVersion(changes.base, {p: data for p, data in tests.items() if data is not None})

    def _check_the_copy(self) -> None:
        """Damage the changed files, to see that the tests load them from the copy."""
        after, cases = self._changes.after, self.outcomes.having("passed", "failed")
        files = [path for path in self._source if after.version(path)]
        self.runs_the_copy = (
            self.runs_the_copy
            or bool(self.caused)
            or not files
            or self._runs.notices_damage(files, cases, self._after, after)
        )


def _is_seen(case: CaseOutcome, before: Outcomes) -> bool:
    """Return whether a test, or any test of a file, ran on the code before the change."""
    if not case.label:
        ran = before.having("passed", *FAILING)
        return any(each.test.file == case.test.file for each in ran)
    return (found := before.of(case)) is not None and found.state != "skipped"
