"""Which test files could notice a change: those that import the code, directly or not."""

from collections.abc import Iterable
from posixpath import dirname

from greplica_git.check.runners.runner_choice import RunnerFinder
from greplica_git.code.calls.callers import CallerFinder
from greplica_git.text.paths import is_sample, may_hold_tests, upwards


def reaching_files(callers: CallerFinder, runners: RunnerFinder, files: Iterable[str]) -> list[str]:
    """Return the test files that a runner can run and that load these files, nearest first."""
    graph, found = callers.graph, dict.fromkeys(files)
    level = [*found]
    while level:
        near = [
            *graph.importers(level),
            *(f for path in level for f in _loaded_with(callers, path)),
        ]
        level = [path for path in dict.fromkeys(near) if path not in found]
        found |= dict.fromkeys(level)
    tests = (path for path in found if may_hold_tests(path) and not is_sample(path))
    return [*filter(runners.of, tests)]


def _loaded_with(callers: CallerFinder, path: str) -> list[str]:
    """Return the files that need no import to use this one."""
    family, folder = callers.family(path), dirname(path)
    if family == "go" and not path.endswith("_test.go"):
        return [f for f in callers.graph.files_under(folder or ".") if dirname(f) == folder]
    if path.rpartition("/")[2] == "conftest.py":
        return callers.graph.files_under(folder or ".")
    if family == "rust" and "src" in path.split("/"):  # A crate's tests may run its program.
        crate = next(dirname(f) for f in upwards(path) if f.rpartition("/")[2] == "src")
        return callers.graph.files_under(f"{crate}/tests".lstrip("/"))
    return []
