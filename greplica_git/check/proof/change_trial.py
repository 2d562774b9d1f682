"""Running a change's tests, and running those that fail on the code before it."""

import time
from collections.abc import Iterator

from greplica_git.check.proof.reaching_tests import reaching_files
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
        self.reaching = reaching_files(callers, runs.runners, self._source)
        self.outcomes = Outcomes()  # After the change.
        self.finished: set[CoveringTest] = set()  # What was asked for to get them.
        self.caused: list[CaseOutcome] = []  # They passed before it.
        self.already: list[CaseOutcome] = []  # They failed before it too.
        self.flaky: list[CaseOutcome] = []
        self.unexplained: list[CaseOutcome] = []  # Nothing is known of them before it.
        self.runs_the_copy = False

    def run(self, tests: list[CoveringTest]) -> None:
        """Run the best tests, then their files, then others that load the code, if time allows."""
        until = time.monotonic() + self._runs.budget * _WIDE_SHARE
        self.run_more([test for test in tests if test.symbol][:_MAX_FIRST_TESTS])
        self._check_the_copy()
        likely = [test.file for test in whole_files(tests) if self._runs.runners.of(test.file)]
        for chunk in in_growing_chunks(likely):
            self.run_more(chunk)
        for chunk in in_growing_chunks([file for file in self.reaching if file not in likely]):
            if self.caused or time.monotonic() > until:
                break
            self.run_more(chunk)
        self._check_the_copy()

    def run_more(self, tests: list[CoveringTest]) -> None:
        """Run those of these tests that have not been, and find out why any of them fails."""
        new = [t for t in tests if self.finished.isdisjoint([t, t._replace(symbol=None)])]
        found = self._runs.run(new, self._after)
        self.finished.update(self._runs.as_run(new))
        failing = [
            case
            for key, case in found.items()
            if case.state in FAILING and key not in self.outcomes
        ]
        self.outcomes = Outcomes(found | self.outcomes)
        # A test that needs the others of its file fails only when it is run alone.
        self.outcomes |= {case[:2]: found[case[:2]] for case in self.already if case[:2] in found}
        self.already = [case for case in self.already if not found.passes(case)]
        self.unexplained += failing
        for version in self._befores():
            if not failing:
                break
            before = self._runs.run((case.test for case in failing), version)
            still = [case for case in failing if (was := before.of(case)) and was.state in FAILING]
            if version.edits:  # A new test that fails on the old code too is not excused by that.
                failing, still = [case for case in failing if case not in still], []
            self.already += still
            known = {case[:2] for case in (*self.caused, *self.flaky)}
            caused = [
                c for c in found.failures_among(before.having("passed")) if c[:2] not in known
            ]
            seen = [case for case in failing if _is_seen(case, before)]
            failing = [case for case in failing if case not in seen]
            # One that did not finish is blamed only when it is known how long it should take.
            self.caused += [case for case in caused if case.state != "hung"]
            self._forget([case for case in seen if case.state != "hung"])
            self._repeat(caused, version)
            self._forget(seen)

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

    def _repeat(self, cases: list[CaseOutcome], before: CodeVersion) -> None:
        """Keep in `caused` only those of these cases that fail again, and pass again before."""
        started = time.monotonic()
        for _ in range(_MAX_REPEATS):
            after = self._runs.run((case.test for case in cases), self._after)
            failed = after.failures_among(cases)
            self._drop([case for case in cases if case.state != "hung" and after.passes(case)])
            self.outcomes |= {
                c[:2]: after[c[:2]] for c in cases if c.state == "hung" and c[:2] in after
            }
            self.caused += [c for c in failed if all(c[:2] != own[:2] for own in self.caused)]
            if any(case.state == "hung" for case in failed):
                return
            earlier = self._runs.run((case.test for case in failed), before)
            self._drop([case for case in failed if not earlier.passes(case)])
            cases = [case for case in failed if earlier.passes(case)]
            if not cases or time.monotonic() - started > _QUICK_SECONDS:
                return

    def _drop(self, flaky: list[CaseOutcome]) -> None:
        keys = {case[:2] for case in flaky}
        self.caused = [case for case in self.caused if case[:2] not in keys]
        self.flaky += flaky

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
