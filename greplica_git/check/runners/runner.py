"""What every test runner provides, and the results that are read from its report."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from posixpath import relpath
from typing import ClassVar, Literal, NamedTuple

from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.tree import Tree
from greplica_git.text.decoding import decode

# A test is `broken` if its file cannot be built or imported, and `hung` if it was stopped.
State = Literal["passed", "skipped", "failed", "broken", "hung"]
CaseKey = tuple[CoveringTest, str]
_ERROR_LINE = re.compile(r"(?im)^.*(?:error\b|\.go:\d+:|no module named|not found|^go: ).*")


class CaseOutcome(NamedTuple):
    """What a runner reports of one test, or of one set of its parameters."""

    test: CoveringTest  # With no symbol, this stands for all the tests of a file.
    label: str  # The runner's own name for it, which tells parameters apart.
    state: State
    message: str = ""

    @property
    def key(self) -> CaseKey:
        """What is the same in each run."""
        return self.test, self.label


class RunReport(NamedTuple):
    """What one run left behind."""

    tests: list[CoveringTest]  # Those that were asked for.
    root: Path  # Of the copy of the repository that it ran in.
    output: str  # Its stdout and stderr.
    file: Path  # Where it was told to write its report. It may not have.
    has_ended: bool  # False if it was stopped.


class Runner(ABC):
    """A test runner, for the project in one folder of a tree. Paths are from the tree's root."""

    name: ClassVar[str]  # The word that marks it in a command.
    family: ClassVar[str]  # The language family of its tests.
    usual_words: ClassVar[tuple[str, ...]]
    # Whether running a few of a file's tests is much quicker than running all of them.
    gains_by_naming: ClassVar[bool] = True

    def __init__(self, tree: Tree, folder: str) -> None:
        self.tree, self.folder = tree, folder

    def typed(self) -> list[str]:
        """Return the words that a person types to start it, in the project's folder."""
        return [*self.usual_words]

    def program(self, root: Path) -> list[str]:
        """Return the words that start it in a copy of the repository at `root`."""
        return self.typed()

    def complete(self, given: list[str]) -> list[str]:
        """Add the subcommand that a user's words for it may lack, as `go` lacks `test`."""
        is_named = any(Path(word).stem == self.name for word in given)
        return given + [word for word in self.usual_words[1:] if is_named and word not in given]

    def can_name(self, test: CoveringTest) -> bool:
        """Return whether it can be told to run this test without the rest of its file."""
        return bool(test.symbol)

    @abstractmethod
    def selection(self, tests: list[CoveringTest]) -> list[str]:
        """Return the arguments that run these tests. All are whole files, or all can be named."""

    def selection_of_cases(self, cases: list[CaseOutcome]) -> list[str] | None:
        """Return the arguments that run only these sets of parameters, if it can be told so."""
        return None

    def batch_of(self, file: str) -> str:
        """Return a key for the files that one process can run and report apart."""
        return ""

    def reporting(self, report: Path) -> list[str]:
        """Return the options that make it report every test, in `report` or in its output."""
        return []

    def variables(self, root: Path, spare: Path) -> dict[str, str]:
        """Return the environment that makes it use the copy at `root`, and write to `spare`."""
        return {}

    @abstractmethod
    def read(self, report: RunReport) -> Iterator[CaseOutcome]:
        """Yield the outcome of each test that finished."""

    def cause(self, output: str) -> str:
        """Return why a run failed before any test started."""
        return error_line(output)

    def inner(self, file: str) -> str:
        """Return a path from the project's folder, spelled so that it is taken for no option."""
        return as_argument(relpath(file, self.folder or "."))

    def inner_files(self, tests: Iterable[CoveringTest]) -> list[str]:
        return [*dict.fromkeys(self.inner(test.file) for test in tests)]

    def text(self, file: str) -> str:
        return decode(self.tree.read(file) or b"")


def as_argument(path: str) -> str:
    return f"./{path}" if path.startswith(("-", "@")) else path


def error_line(output: str) -> str:
    """Return the line that best says why a program failed: its first error, or else its last."""
    lines = [line for line in output.split("\n") if len(line) < 1000 and line.strip()]
    errors = [line for line in lines if _ERROR_LINE.match(line)]
    named = (line for line in errors if re.search(r"\wError\b[^:]{0,40}: ", line))
    return next(named, (errors or lines[-1:] or [""])[0]).strip().removeprefix("E ").strip()
