"""Finding each test's runner and project, and writing the shell lines that run some tests."""

import shlex
from collections.abc import Iterable
from functools import cache
from posixpath import basename, dirname, join

from greplica_git.check.runners.run_cargo import CargoTest
from greplica_git.check.runners.run_go import GoTest
from greplica_git.check.runners.run_python import Pytest, Unittest, choose_python
from greplica_git.check.runners.run_script import SCRIPT_RUNNERS, choose_script
from greplica_git.check.runners.runner import Runner, as_argument
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.calls.file_kinds import family_of
from greplica_git.code.testcases.finder import opened_tests
from greplica_git.code.tree import Tree
from greplica_git.schema.results import Place
from greplica_git.text.paths import is_test, may_hold_tests, upwards

RUNNERS: tuple[type[Runner], ...] = (Pytest, Unittest, *SCRIPT_RUNNERS, GoTest, CargoTest)
_BY_MANIFEST: dict[str, tuple[type[Runner], str]] = {
    "go": (GoTest, "go.mod"),
    "rust": (CargoTest, "Cargo.toml"),
}
_MAX_NAMED, _MAX_FILES = 8, 4  # In the shell lines.


class RunnerFinder:
    """Finds the runners of a tree's tests. One that the user `named` runs all of its language."""

    def __init__(self, tree: Tree, named: type[Runner] | None = None) -> None:
        self._tree, self._named = tree, named
        self._made = cache(lambda kind, folder: kind(tree, folder))
        self.of = cache(self._find)

    def _find(self, file: str) -> Runner | None:
        """Return the runner of a file, or None if the file has no test that one could run."""
        tree, family = self._tree, family_of(file)
        if not _may_run(tree, file):
            return None
        found = None
        if family == "python":
            found = choose_python(tree, file)
        elif family == "script":
            found = choose_script(tree, file)
        elif family in _BY_MANIFEST:
            kind, manifest = _BY_MANIFEST[family]
            folders = (f for f in upwards(dirname(file)) if tree.version(join(f, manifest)))
            found = kind, next(folders, "")
        if self._named and self._named.family == family:
            found = self._named, found[1] if found else ""
        return self._made(*found) if found else None

    def grouped(self, tests: Iterable[CoveringTest]) -> dict[Runner, list[CoveringTest]]:
        """Sort tests by their runners. One that cannot be named becomes its whole file."""
        groups: dict[Runner, dict[CoveringTest, None]] = {}
        for test in tests:
            if runner := self.of(test.file):
                runnable = test if runner.can_name(test) else CoveringTest(test.file, None)
                groups.setdefault(runner, {})[runnable] = None
        return {runner: [*own] for runner, own in groups.items()}


def commands_for(tree: Tree, tests: list[Place]) -> list[str]:
    """Return shell lines to run from the root: the best tests by name, then their whole files."""
    finder = RunnerFinder(tree)
    runnable = [test for test in as_tests(tests) if finder.of(test.file)]
    files = [*dict.fromkeys(CoveringTest(test.file, None) for test in runnable)][:_MAX_FILES]
    groups = finder.grouped(runnable[:_MAX_NAMED])
    # One that cannot be named must not be lost from the list.
    files += (test for own in groups.values() for test in own if not test.symbol)
    named = [(runner, [test for test in own if test.symbol]) for runner, own in groups.items()]
    lines = [*named, *finder.grouped(files).items()]
    return [*dict.fromkeys(_shell_line(runner, own) for runner, own in lines if own)]


def as_tests(places: Iterable[Place]) -> list[CoveringTest]:
    return [CoveringTest(place["file"], place["symbol"]) for place in places]


def as_places(tests: Iterable[CoveringTest]) -> list[Place]:
    return [{"file": file, "symbol": symbol} for file, symbol in dict.fromkeys(tests)]


def _may_run(tree: Tree, file: str) -> bool:
    """Return whether a file is one of tests, and no helper or fixture that only looks like one."""
    name, data = basename(file), tree.read(file)
    if not data or not may_hold_tests(file) or name == "conftest.py":
        return False
    if name.endswith(".go"):
        return name.endswith("_test.go")
    if name.endswith(".py") and "test" not in name:
        return False
    is_named = is_test(name) and family_of(file) != "rust" and b"test" in data.lower()
    return is_named or any(opened_tests(file, [data]))


def _shell_line(runner: Runner, tests: list[CoveringTest]) -> str:
    line = shlex.join([*runner.typed(), *runner.selection(tests)])
    return f"(cd {shlex.quote(as_argument(runner.folder))} && {line})" if runner.folder else line
