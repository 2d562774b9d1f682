"""Running tests on versions of the code in one scratch copy, within a budget of time."""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

from greplica_git.check.proof.runner_programs import RunnerPrograms
from greplica_git.check.proof.scratch_copy import CodeVersion, ScratchCopy
from greplica_git.check.runners.runner import CaseKey, CaseOutcome, Runner, RunReport
from greplica_git.check.runners.runner_choice import RunnerFinder
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.tree import Tree
from greplica_git.git.repo import without_git_variables
from greplica_git.schema.results import RunSummary
from greplica_git.system import supervised
from greplica_git.text.escaping import shorten
from greplica_git.text.secrets import redact

FAILING = ("failed", "broken", "hung")
# Tests hang if they take so many times as long as they once did, and so many seconds more.
_HANG_FACTOR, _HANG_SECONDS = 3, 5
_MAX_FIRST_WAIT_SECONDS = 900  # For tests never seen to finish, within half of the time left.
_MAX_NAMED_TESTS = 200  # With more, their whole files are run, and the command stays short.
_MAX_MESSAGE_CHARS = 300
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NOT_FOUND = re.compile(r"(?m)^ERROR: (?:not found|found no collectors)")
_UNPARSABLE = b"\n)(]}\n"


class BudgetSpent(Exception):
    """The time for running tests is over."""


class RunOptions(NamedTuple):
    """What `--runner` and `--budget` say, and the folder that a relative program is in."""

    runner: str | None
    budget: float
    folder: Path


class Outcomes(dict[CaseKey, CaseOutcome]):
    """The outcomes of some runs, by test and label."""

    def add(self, cases: Iterable[CaseOutcome]) -> None:
        """Add the outcomes of a run. Of namesakes, one that fails counts."""
        failing_last = sorted(cases, key=lambda case: case.state in FAILING)
        self.update({case.key: case for case in failing_last})

    def of(self, case: CaseOutcome) -> CaseOutcome | None:
        """Return the outcome here of another run's case, or of the test or file that has it."""
        test = case.test
        keys = case.key, (test, ""), (CoveringTest(test.file, None), "")
        return next((self[key] for key in keys if key in self), None)

    def having(self, *states: str) -> list[CaseOutcome]:
        return [case for case in self.values() if case.state in states]

    def failures_among(self, passed: Iterable[CaseOutcome]) -> list[CaseOutcome]:
        """Return each case that passed elsewhere and fails here, with its state and message."""
        pairs = ((case, self.of(case)) for case in passed)
        return [
            case._replace(state=here.state, message=here.message)
            for case, here in pairs
            if here and here.state in FAILING
        ]

    def passes(self, case: CaseOutcome) -> bool:
        return (here := self.of(case)) is not None and here.state == "passed"


class ScratchRuns(ExitStack):
    """A context that runs a tree's tests. The copy is made on first use, and goes at the end."""

    def __init__(self, tree: Tree, options: RunOptions) -> None:
        super().__init__()
        self._repo, self.budget = tree.repo, options.budget
        self.programs = RunnerPrograms(options.runner, options.folder, tree.repo.root)
        self.runners = RunnerFinder(tree, self.programs.named)
        self._deadline = time.monotonic() + options.budget
        self._durations: dict[CoveringTest, float] = {}  # Of the longest run that had the test.
        self._seconds: list[float] = []  # Of each run.

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def usual_seconds(self) -> float:
        """The time that a run takes, at the median. It is 0 before the first."""
        return median(self._seconds or [0])

    def run(
        self, tests: Iterable[CoveringTest], version: CodeVersion, only: Sequence[CaseOutcome] = ()
    ) -> Outcomes:
        """Run tests on a version. One with no outcome was not run. Raises `BudgetSpent`.

        `only` are the cases that matter. A runner may leave out the tests' other parameters.
        """
        found = Outcomes()
        for runner, batch in self._batches(tests):
            self._copy.show(version)
            if batch := [*filter(self._exists, batch)]:
                cases = [case for case in only if case.test in batch and case.test.symbol]
                is_few = 0 < len(cases) <= _MAX_NAMED_TESTS
                narrow = runner.selection_of_cases(cases) if is_few else None
                found.add(self._run_batch(runner, batch, narrow))
        return found

    def notices_damage(
        self, files: Iterable[str], cases: Collection[CaseOutcome], version: CodeVersion, tree: Tree
    ) -> bool:
        """Return whether any of these cases ends otherwise when the files cannot be parsed.

        If none does, the tests load those files from somewhere else than the copy, or not at all.
        """
        damaged = {file: (tree.read(file) or b"") + _UNPARSABLE for file in files}
        for _, batch in self._batches(case.test for case in cases):
            after = self.run(batch, CodeVersion(version.commit, damaged))
            pairs = ((case, after.of(case)) for case in cases)
            if any(now and now.state in FAILING and _differs(case, now) for case, now in pairs):
                return True
        return False

    def not_among(
        self, tests: Iterable[CoveringTest], done: Set[CoveringTest]
    ) -> list[CoveringTest]:
        """Return what must still be run of some tests. For some runners, that is whole files."""
        new = (test for test in tests if done.isdisjoint([test, test._replace(symbol=None)]))
        return [test for _, batch in self._batches(new) for test in batch if test not in done]

    def summary(self, problems: list[str]) -> RunSummary:
        """Sum the runs up, with a line for each missing runner ahead of the given problems."""
        cure = "install it, or name the program with --runner"
        missing = [*dict.fromkeys(f"{cause}; {cure}" for cause in self.programs.missing.values())]
        return {
            "runners": self.programs.used,
            "seconds": round(self.budget - self.seconds_left, 1),
            "problems": missing + problems,
            "lacks_runner": bool(missing),
        }

    def _exists(self, test: CoveringTest) -> bool:
        """Return whether the version that the copy holds has a test, which may be a new one."""
        file, name = self._copy.root / test.file, (test.symbol or "").rpartition(".")[2]
        word = rb"\b%b\b" % name.encode() if name.isidentifier() else b""
        return file.is_file() and bool(re.search(word, file.read_bytes()))

    def _batches(
        self, tests: Iterable[CoveringTest]
    ) -> Iterator[tuple[Runner, list[CoveringTest]]]:
        """Yield what each process is to run: only named tests, or only whole files."""
        for runner, own in self.runners.grouped(tests).items():
            batches: dict[str, list[CoveringTest]] = {}
            for test in own:
                batches.setdefault(runner.batch_of(test.file), []).append(test)
            for batch in batches.values():
                is_named = runner.gains_by_naming and all(test.symbol for test in batch)
                is_named &= len(batch) <= _MAX_NAMED_TESTS
                yield runner, batch if is_named else whole_files(batch)

    def _run_batch(
        self, runner: Runner, tests: list[CoveringTest], narrow: list[str] | None = None
    ) -> list[CaseOutcome]:
        """Run one process, and more where it takes them to tell which tests are to blame."""
        usual = self._usual_time(tests)
        first_wait = min(self.seconds_left / 2, _MAX_FIRST_WAIT_SECONDS)
        limit = usual * _HANG_FACTOR + _HANG_SECONDS if usual else first_wait
        status, output, cases = self._start(runner, tests, limit, narrow)
        if tests[0].symbol:  # Some runners report the tests that were not asked for as skipped.
            asked = {*tests, *whole_files(tests)}
            cases = [case for case in cases if case.state != "skipped" or case.test in asked]
        done = {case.test for case in cases}
        done.update(
            whole_files(case.test for case in cases if case.test.file != cases[-1].test.file)
        )
        silent = [test for test in tests if test not in done]
        if status is None:
            if usual and len(silent) > 1:
                for test in silent:
                    cases += self._run_batch(runner, [test])
                    if cases and cases[-1].state == "hung":
                        break
                return cases
            message = f"did not finish in {limit:.0f} s"
            silent = silent or [cases[-1].test]  # It has more parameters.
            return cases + [CaseOutcome(test, "", "hung", message) for test in silent]
        # In pytest, one name that it cannot find or collect stops them all.
        if tests[0].symbol and len(silent) == len(tests) and _NOT_FOUND.search(output):
            return self._run_batch(runner, whole_files(tests))
        if status and not cases:
            message = self._presentable(runner.cause(output) or f"exit status {status}")
            if self.programs.is_lacking(runner, message):
                return []
            return [CaseOutcome(test, "", "broken", message) for test in whole_files(tests)]
        return cases

    def _usual_time(self, tests: list[CoveringTest]) -> float:
        """Return the seconds that the runs which had these tests took, or 0 if one had none."""
        durations = self._durations
        known = {durations.get(t) or durations.get(t._replace(symbol=None), 0) for t in tests}
        return sum(known) if all(known) else 0

    def _start(
        self, runner: Runner, tests: list[CoveringTest], limit: float, narrow: list[str] | None
    ) -> tuple[int | None, str, list[CaseOutcome]]:
        if not (program := self.programs.words(runner, self._copy.root)):
            return 0, "", []
        root, report = self._copy.root, self._folder / "report"
        report.unlink(missing_ok=True)
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._folder / "t"))
        variables = without_git_variables() | temporary | runner.variables(root, self._folder)
        variables |= {"PWD": str(root / runner.folder), "NO_COLOR": "1"}
        words = [*program, *runner.reporting(report), *(narrow or runner.selection(tests))]
        started, seconds = time.monotonic(), min(limit, self.seconds_left)
        if self.seconds_left < 1:
            raise BudgetSpent
        status, output = supervised.run(
            words, root / runner.folder, variables, self._folder, seconds
        )
        self._seconds.append(time.monotonic() - started)
        if status is None and seconds < limit:
            raise BudgetSpent
        output = _COLOUR.sub("", output)
        try:
            ended = RunReport(tests, root, output, report, status is not None)
            cases = [c._replace(message=self._presentable(c.message)) for c in runner.read(ended)]
        except (ValueError, KeyError, SyntaxError):  # It was stopped while it wrote its report.
            cases = []
        is_whole = status is not None and not narrow
        if is_whole and any(case.state in ("passed", "failed") for case in cases):
            for test in tests:
                self._durations[test] = max(self._durations.get(test, 0), self._seconds[-1])
        return status, output, cases

    def _presentable(self, message: str) -> str:
        plain = _COLOUR.sub("", message[:4000]).replace(f"{self._copy.root}{os.sep}", "")
        return shorten(redact(plain), _MAX_MESSAGE_CHARS) if plain else ""

    @cached_property
    def _folder(self) -> Path:
        folder = self.enter_context(supervised.kept_folder())
        (folder / "t").mkdir()
        return folder

    @cached_property
    def _copy(self) -> ScratchCopy:
        return ScratchCopy(self._repo, self._folder / "copy" / (self._repo.root.name or "root"))


def whole_files(tests: Iterable[CoveringTest]) -> list[CoveringTest]:
    return [*dict.fromkeys(CoveringTest(test.file, None) for test in tests)]


def in_growing_chunks(files: list[str]) -> Iterator[list[CoveringTest]]:
    """Yield a few files and then ever more, so that a caller can stop when they prove slow."""
    start, size = 0, 3
    while chunk := files[start : start + size]:
        yield [CoveringTest(file, None) for file in chunk]
        start, size = start + size, size * 3


def _differs(before: CaseOutcome, now: CaseOutcome) -> bool:
    is_unparsed = "SyntaxError" in now.message and "SyntaxError" not in before.message
    return before.state != now.state or is_unparsed
