"""Python's runners: pytest, which reports as JUnit XML, and unittest, which reports as text."""

import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname, join

from greplica_git.check.runners.runner import CaseOutcome, Runner, RunReport, State, error_line
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.tree import Tree
from greplica_git.system import programs
from greplica_git.text.paths import is_product, is_test, upwards

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini")
_SETTINGS = (*_MANIFESTS, "tox.ini", "requirements.txt", "requirements-dev.txt")
_INTERPRETER = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
_RUNS_WITHOUT_CACHE = 8
# Before Python 3.11, the brackets lack the method's name.
_UNITTEST_NAME = r"(\w+) \(([^\s()]+)\)"
# It follows the dots, or else starts a line after whatever the test printed there.
_UNITTEST_END = r"(?m)(?:^| \.\.\. )(ok|skipped|expected failure|unexpected success|FAIL|ERROR)\b"


def choose_python(tree: Tree, file: str) -> tuple[type[Runner], str]:
    """Return a test file's runner and project: unittest only if nothing speaks of pytest."""
    folders = [*upwards(dirname(file)), ""]
    outer = (folder for folder in folders if not is_test(join(folder, "x")))
    project = next((f for f in outer if any(tree.version(join(f, m)) for m in _MANIFESTS)), "")
    settings = [join(folder, name) for folder in folders for name in _SETTINGS]
    source = tree.read(file) or b""
    is_pytest = (
        not re.search(rb"unittest|TestCase", source)
        or re.search(rb"(?m)^[ \t]*(?:import|from) .*\bpytest", source)
        or any(tree.version(join(folder, "conftest.py")) for folder in folders)
        or any(b"pytest" in (tree.read(path) or b"") for path in settings)
    )
    return Pytest if is_pytest else Unittest, project


class _PythonRunner(Runner):
    family = "python"
    _runs = 0

    def typed(self) -> list[str]:
        own = self._own_interpreter
        usual = "python" if programs.find("python") or not programs.find("python3") else "python3"
        return [self.inner(own) if own else usual, "-m", self.name]

    def program(self, root: Path) -> list[str]:
        own = self._own_interpreter
        return [str(self.tree.repo.root / own), "-m", self.name] if own else self.typed()

    def complete(self, given: list[str]) -> list[str]:
        is_bare = re.fullmatch(r"(?:python|pypy)[\d.]*(?:\.exe)?", basename(given[-1]))
        return [*given, "-m", self.name] if is_bare else given

    def can_name(self, test: CoveringTest) -> bool:
        """A report may name a test that is inherited or generated, and so is not in its file."""
        return bool(test.symbol and f"def {test.symbol.rpartition('.')[2]}" in self.text(test.file))

    @cached_property
    def _own_interpreter(self) -> str | None:
        """The Python of the nearest virtual environment in the repository."""
        homes = (join(f, name) for f in (*upwards(self.folder), "") for name in (".venv", "venv"))
        found = (join(home, _INTERPRETER) for home in homes)
        return next((path for path in found if (self.tree.repo.root / path).exists()), None)

    def variables(self, root: Path, spare: Path) -> dict[str, str]:
        """The copy's packages go first on the path, ahead of an editable or a plain install."""
        real = self.tree.repo.root
        given = map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
        inherited = (root / p.relative_to(real) if p.is_relative_to(real) else p for p in given)
        paths = dict.fromkeys([*(root / folder for folder in self._import_roots), *inherited])
        # Bytecode must never be written beside the user's code. A cache of our own starts empty,
        # even of the libraries, so it pays only once there have been several runs.
        self._runs += 1
        has_cache = self._runs > _RUNS_WITHOUT_CACHE
        return {
            "PYTHONPATH": os.pathsep.join(map(str, paths)),
            "PYTHONDONTWRITEBYTECODE": "" if has_cache else "1",
        } | ({"PYTHONPYCACHEPREFIX": str(spare / "bytecode")} if has_cache else {})

    @cached_property
    def _import_roots(self) -> list[str]:
        """The folders that hold the repository's top packages, this project's first."""
        code = [path for path in self.tree.files() if path.endswith(".py") and is_product(path)]
        packages = {dirname(path) for path in code if basename(path) == "__init__.py"} - {""}
        tops = (p for p in sorted(packages) if packages.isdisjoint(upwards(dirname(p))))
        source = [join(self.folder, "src")] * (join(self.folder, "src") not in packages)
        return [*dict.fromkeys([*source, self.folder, *map(dirname, tops)])]


class Pytest(_PythonRunner):
    name = "pytest"

    def can_name(self, test: CoveringTest) -> bool:
        """A method of a mixin is collected only under the classes that inherit it."""
        owner = (test.symbol or "").rpartition(".")[0].partition(".")[0]
        is_collected = not owner or owner.startswith("Test")
        is_case = re.search(rf"class {re.escape(owner)}\([^)]*TestCase", self.text(test.file))
        return bool(is_collected or is_case) and super().can_name(test)

    def selection(self, tests: list[CoveringTest]) -> list[str]:
        return [
            "::".join([self.inner(file), *(symbol.split(".") if symbol else ())])
            for file, symbol in tests
        ]

    def selection_of_cases(self, cases: list[CaseOutcome]) -> list[str] | None:
        names = self.selection([case.test for case in cases])
        parameters = ("".join(case.label.partition("[")[1:]) for case in cases)
        return [*dict.fromkeys(map(str.__add__, names, parameters))]

    def reporting(self, report: Path) -> list[str]:
        every_test = ["--continue-on-collection-errors", "--maxfail=0"]
        return [f"--junitxml={report}", "--tb=line", "-q", *every_test]

    def read(self, report: RunReport) -> Iterator[CaseOutcome]:
        from junitparser import JUnitXml, Skipped

        modules = _by_module(report.tests)
        for suite in JUnitXml.fromfile(str(report.file)) if report.file.exists() else ():
            for case in suite:
                dotted = f"{case.classname or ''}.{(case.name or '').partition('[')[0]}"
                if not (test := _find_test(modules, dotted.lstrip("."))):
                    continue
                faults = [each for each in case.result if not isinstance(each, Skipped)]
                state: State = "failed" if faults else "skipped" if case.result else "passed"
                message = (faults[0].message or "") if faults else ""
                if faults and not test.symbol:
                    state, message = "broken", error_line(faults[0].text or "")
                yield CaseOutcome(test, (case.name or "") if test.symbol else "", state, message)


class Unittest(_PythonRunner):
    name = "unittest"

    def can_name(self, test: CoveringTest) -> bool:
        owner = (test.symbol or "").rpartition(".")[0]
        is_case = owner and re.search(rf"class {re.escape(owner)}\(\w", self.text(test.file))
        return bool(is_case) and super().can_name(test)

    def selection(self, tests: list[CoveringTest]) -> list[str]:
        modules = ((self.inner(file).removesuffix(".py"), symbol) for file, symbol in tests)
        names = [".".join(filter(None, [*path.split("/"), symbol])) for path, symbol in modules]
        return ["--"] * any(name.startswith((".", "-")) for name in names) + [
            name.lstrip(".") for name in names
        ]

    def batch_of(self, file: str) -> str:
        return file  # A module that cannot be imported ends the whole run.

    def reporting(self, report: Path) -> list[str]:
        return ["--verbose", "--buffer"]

    def read(self, report: RunReport) -> Iterator[CaseOutcome]:
        modules = _by_module(report.tests)
        progress, *blocks = re.split(r"(?m)^={70}\n", report.output)
        found: dict[CoveringTest, CaseOutcome] = {}

        def record(method: str, owner: str, state: State, message: str = "") -> None:
            test = _find_test(modules, f"{owner.removesuffix(f'.{method}')}.{method}")
            if test and method.startswith("test"):
                found[test] = CaseOutcome(test, method, state, message)
            elif state == "failed":  # The import failed, or the set-up of a class.
                whole = CoveringTest(report.tests[0].file, None)
                state = "failed" if test else "broken"
                found[whole] = CaseOutcome(whole, "", state, message)

        pieces = iter(re.split(rf"(?m)^{_UNITTEST_NAME}", progress)[1:])
        for method, owner, rest in zip(pieces, pieces, pieces, strict=True):
            if end := re.search(_UNITTEST_END, rest.partition(" ... ")[2]):
                is_failure = end[1] in ("FAIL", "ERROR", "unexpected success")
                passed: State = "passed" if end[1] == "ok" else "skipped"
                record(method, owner, "failed" if is_failure else passed)
        for block in blocks:
            if head := re.match(rf"(?:FAIL|ERROR): {_UNITTEST_NAME}", block):
                raised = re.findall(r"(?m)^  .*\n([A-Za-z_][\w.]*(?::.*)?)$", block)
                record(head[1], head[2], "failed", raised[-1] if raised else "")
        return iter(found.values())


def _by_module(tests: list[CoveringTest]) -> dict[str, str]:
    """Map each name that a report may give a file's module to that file."""
    paths = {test.file: test.file.removesuffix(".py").split("/") for test in tests}
    deepest_first = sorted(paths.items(), key=lambda item: -len(item[1]))
    return {".".join(parts[at:]): file for file, parts in deepest_first for at in range(len(parts))}


def _find_test(modules: dict[str, str], dotted: str) -> CoveringTest | None:
    """Return the test that a name such as `tests.test_a.Class.test_b` means."""
    parts = dotted.split(".")
    for end in range(len(parts), 0, -1):
        if file := modules.get(".".join(parts[:end])):
            return CoveringTest(file, ".".join(parts[end:]) or None)
    return None
