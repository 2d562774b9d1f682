"""`greplica check --run`: what runs of the tests add to a change's findings, and take from them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from greplica_git.check.changed_symbols import ChangedSymbols
from greplica_git.check.known_verdicts import FixVerdict, KnownVerdicts, case_checksum
from greplica_git.check.proof.change_trial import ChangeTrial
from greplica_git.check.proof.fix_trials import MAX_LIKELY_FILES, FixTrials, FixUnderTest
from greplica_git.check.proof.scratch_runs import BudgetSpent, ScratchRuns, whole_files
from greplica_git.check.runners.runner import CaseOutcome
from greplica_git.check.runners.runner_choice import as_places, as_tests
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.change_set import ChangeSet
from greplica_git.history.fix_tests import read_test_cases
from greplica_git.history.live_fixes import live_fixes_in
from greplica_git.render.undone_text import UNGUARDED, format_commit, format_test, format_tests
from greplica_git.schema.results import Finding, RunSummary
from greplica_git.store.trial_results import TrialResults
from greplica_git.text.counts import counted
from greplica_git.text.escaping import code
from greplica_git.text.paths import is_product

_OF_A_FIX = ("fix_removed", "revert_reapplied", "fix_rewritten")
_MAX_FAILED_TESTS = 50  # That become findings.
_MAX_TAUGHT_SYMBOLS = 3  # A change to more does not show which of them a test depends on.
_MAX_NAMED = 3  # Tests in one line of the summary.


class ProvenFindings:
    """Runs the tests of a change, whose findings and notes so far are `found`."""

    def __init__(
        self, changes: ChangeSet, runs: ScratchRuns, trial: ChangeTrial, found: list[Finding]
    ) -> None:
        self._changes, self._runs, self._trial, self._found = changes, runs, trial, found
        self._fixes = {each["commit"]: each for each in found if each["kind"] in _OF_A_FIX}
        self._verdicts: dict[str, FixVerdict] = {}
        self._tests: list[CoveringTest] = []
        self._is_spent = True

    def run(self, tests: list[CoveringTest]) -> None:
        """Run as much as the budget allows, starting with what may settle a finding."""
        trial, self._tests = self._trial, tests
        with suppress(BudgetSpent):
            trial.run_best(tests)
            self._find_guards()
            trial.run_files(self._likely_files())
            self._find_guards()
            self._is_spent = False
        changed = ChangedSymbols(self._changes).by_file if trial.caused else {}
        symbols = [(file, each.name) for file, own in changed.items() for each in own]
        if 0 < len(symbols) <= _MAX_TAUGHT_SYMBOLS:
            TrialResults(self._changes.ws.store.folder).put_failures(symbols, self._failed_tests())

    def _likely_files(self) -> list[str]:
        return [test.file for test in whole_files(self._tests) if self._runs.runners.of(test.file)]

    def _failed_tests(self) -> list[CoveringTest]:
        failed = (case.test for case in self._trial.caused if case.state != "broken")
        return [*dict.fromkeys(failed)][:_MAX_FAILED_TESTS]

    def _find_guards(self) -> None:
        """Learn which tests guard the suspected fixes, and run those on the changed code."""
        changes, failed = self._changes, self._failed_tests()
        wanted = {id for id, one in self._fixes.items() if failed or one["kind"] != "fix_rewritten"}
        # What is uncommitted may also undo a fix of its own branch.
        starts = dict.fromkeys([changes.base, *[changes.ws.tree.head] * (not changes.tip)])
        for commit in filter(None, starts):
            if self._trial.runs_the_copy and (left := wanted - self._verdicts.keys()):
                self._undo_at(commit, left)
        self._trial.run_more([test for each in self._verdicts.values() for test in each.tests])

    def _undo_at(self, commit: str, wanted: set[str]) -> None:
        """Get the verdicts of those of some fixes that have lines in a commit."""
        ws, blame = self._changes.ws, BlameReader(self._changes.ws)
        tree = ChangeSet(ws, commit).before
        known = KnownVerdicts(ws, tree.read, tree)
        self._verdicts |= {id: v for id, v in known.of(wanted).items() if v.status != "unknown"}
        with ws.store.read() as index:
            paths = {*index.lines.files_blamed_on(wanted)}
        paths.update(edit.old_path for edit in self._changes.code_edits)
        likely, fixes = self._likely_files()[:MAX_LIKELY_FILES], []
        for fix in live_fixes_in(tree, blame, filter(is_product, paths), ("fix", "revert")):
            if (id := fix.commit.id) in wanted and id not in self._verdicts:
                own, reaching = as_tests(self._fixes[id].get("tests", ())), self._trial.reaching
                fixes.append(FixUnderTest(fix, own, self._failed_tests(), likely, reaching, True))
        trials = FixTrials(self._runs, tree, blame, commit)
        for each, verdict in chain(trials.try_quickly(fixes), trials.try_widely()):
            self._verdicts[each.id] = verdict
            if verdict.status == "guarded":  # The audit has more time to try the other tests.
                known.remember(each.fix, verdict, ())

    def findings_and_notes(self) -> list[Finding]:
        """Return the failed tests, then the rest of what was found as the tests now judge it."""
        first: dict[CoveringTest, CaseOutcome] = {}
        for case in sorted(self._trial.caused, key=lambda case: not case.message):
            # Tests that cannot be built fail as one.
            first.setdefault(
                case.test._replace(symbol=None) if case.state == "broken" else case.test, case
            )
        failed = [self._failed(test, case) for test, case in first.items()]
        failed.sort(key=lambda each: (not each.get("security"), "commit" not in each))
        blamed = {each.get("commit") for each in failed}
        rest = (f for f in self._found if f["kind"] != "fix_rewritten" or f["commit"] not in blamed)
        return [*failed[:_MAX_FAILED_TESTS], *map(self._judged, rest)]

    def _failed(self, test: CoveringTest, case: CaseOutcome) -> Finding:
        data = self._changes.after.read(test.file) or b""
        cases = read_test_cases(self._changes.ws, test.file, data)
        what = f"the test {code(test.symbol)}" if test.symbol else "the tests of this file"
        finding: Finding = {
            "kind": "test_failed",
            "file": test.file,
            "line": next((each.opening for each in cases if each.name == test.symbol), 1),
            "message": f"breaks {what}",
            "id": test.symbol if test.symbol and " " not in test.symbol else test.file,
            "tests": as_places([test]),
        }
        if case.state != "broken" and (fix := self._guarded_by(test)):
            kind = "security fix" if fix["security"] else "fix"
            finding["message"] += f", which guards the {kind} {format_commit(fix['commit'], None)}"
            finding |= {"id": fix["id"], "commit": fix["commit"], "security": fix["security"]}
            finding["quote"] = fix["quote"]
        finding["message"] += f": {case.message}" if case.message else ""
        return finding

    def _guarded_by(self, test: CoveringTest) -> Finding | None:
        """Return the suspected fix that a test was seen to guard, or else came with."""
        ranks = {
            id: (
                test in self._verdicts.get(id, FixVerdict("unknown")).tests,
                test in as_tests(each.get("tests", ())),
                each["kind"] != "fix_rewritten",
            )
            for id, each in self._fixes.items()
        }
        best = max(ranks, key=ranks.__getitem__, default="")
        return self._fixes[best] if best and any(ranks[best][:2]) else None

    def _judged(self, finding: Finding) -> Finding:
        """Make a note of a fix whose guards all pass, and say so of one that has none."""
        verdict = self._verdicts.get(finding["commit"]) if finding["kind"] in _OF_A_FIX else None
        if not verdict:
            return finding
        if verdict.status == "unguarded" and UNGUARDED not in finding["message"]:
            return finding | {"message": f"{finding['message']}; {UNGUARDED}", "unguarded": True}
        if verdict.cause and finding["kind"] != "fix_rewritten" and not self._trial.caused:
            return finding | {"cause": verdict.cause}
        if not (verdict.tests and all(map(self._still_guards, verdict.tests))):
            return finding
        places = as_places(verdict.tests)
        message = (
            f"rewrites the fix {format_commit(finding['commit'], None)}, and the tests that guard "
            f"it pass: {format_tests(places, code, 1)}"
        )
        return finding | {"kind": "fix_rewritten", "message": message, "tests": places}

    def _still_guards(self, test: CoveringTest) -> bool:
        """Return whether a test passes as it was written: one that was edited proves nothing."""
        changes = self._changes
        before = changes.before if changes.before.version(test.file) else changes.after
        sides = {case_checksum(changes.ws, tree, test) for tree in (before, changes.after)}
        return self._trial.passes(test) and len(sides) == 1

    def summary(self) -> RunSummary:
        outcomes = self._trial.outcomes
        return self._runs.summary([*self._problems()]) | {
            "passed": len(outcomes.having("passed")) if self._trial.runs_the_copy else 0,
            "failed": len(self._trial.caused),
            "already_failing": as_places(c.test for c in self._trial.already if c.state != "hung"),
            "flaky": as_places(case.test for case in self._trial.flaky),
        }

    def _problems(self) -> Iterator[str]:
        """Yield a line for each reason why the tests prove less than they should."""
        trial, runs, likely_files = self._trial, self._runs, self._likely_files()
        if self._is_spent:
            left = [f for f in likely_files if CoveringTest(f, None) not in trial.finished]
            what = f"{_listed(left)} had been run in full" if left else "every result was confirmed"
            yield f"The budget of {runs.budget:g} s was spent before {what}; raise --budget"
        if self._tests and not runs.runners.of(best := self._tests[0].file):
            yield f"No runner is known for {code(best)}, so it was not run"
        elif self._changes.code_edits and not (
            trial.outcomes or runs.programs.missing or self._is_spent
        ):
            yield "No test of this change was found"
        elif trial.outcomes and len(trial.outcomes.having("skipped")) == len(trial.outcomes):
            yield "Every test of this change is skipped here"
        likely = [case for case in trial.already if case.test.file in likely_files]
        broken = [case for case in likely if case.state == "broken"]
        for cause in [*dict.fromkeys(case.message for case in broken)][:_MAX_NAMED]:
            tests = as_places(case.test for case in broken if case.message == cause)
            names = format_tests(tests, code, _MAX_NAMED)
            yield f"{names} cannot be run, before the change or after: {cause}"
        if slow := [c.test for c in (*trial.already, *trial.unexplained) if c.state == "hung"]:
            files = _listed([test.file for test in whole_files(slow)])
            yield f"Some test of {files} hangs or is slow, and was stopped; raise --budget"
        for case in [case for case in trial.unexplained if case.state != "hung"][:_MAX_NAMED]:
            name = format_test(*case.test)
            yield f"{name} fails, and has no result before the change: {case.message}"
        if trial.outcomes.having("passed", "failed") and not (
            trial.runs_the_copy or self._is_spent
        ):
            yield (
                "The tests do not load the changed files from the scratch copy, so they prove "
                "nothing: they may use an installed or built copy, or not use that code"
            )


def _listed(files: list[str]) -> str:
    more = f" and {counted(len(files) - _MAX_NAMED, 'more file')}" if files[_MAX_NAMED:] else ""
    return ", ".join(map(code, files[:_MAX_NAMED])) + more
