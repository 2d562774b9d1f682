"""Which test files could notice a change to some code, likely or not."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from posixpath import basename, dirname

from greplica_git.check.runners.runner_choice import RunnerFinder
from greplica_git.code.calls.callers import CallerFinder
from greplica_git.code.tree import Tree
from greplica_git.text.paths import is_sample, is_test, may_hold_tests, upwards

# How Python, Node, Go and Rust start a program.
_STARTS_A_PROGRAM = re.compile(
    rb'\b(?:subprocess|runpy|os\.system|pexpect|child_process|execa|os/exec"|process::Command)'
)


class ReachingTests:
    """Finds files that a runner can run. It reads the code graph, which must be open."""

    def __init__(self, tree: Tree, callers: CallerFinder, runners: RunnerFinder) -> None:
        self._tree, self._callers, self._runners = tree, callers, runners
        self.importing = cache(self._importing)

    def of(self, files: tuple[str, ...]) -> list[str]:
        """Return those that import these files, then those that start a program, which may."""
        families = {*map(self._callers.family, files)}
        launching = (path for path in self._launching if self._callers.family(path) in families)
        return [*dict.fromkeys([*self.importing(files), *launching])]

    def nearest(self, file: str) -> list[str]:
        """Return every test file of a file's language, those that share most of its path first."""
        own = (p for p in self._test_code if self._callers.family(p) == self._callers.family(file))
        return sorted(
            self._runnable(own), key=lambda path: -len({*upwards(file)} & {*upwards(path)})
        )

    def _importing(self, files: tuple[str, ...]) -> list[str]:
        """Return those that load these files, directly or not, the nearest first."""
        found, level = dict.fromkeys(files), [*files]
        while level:
            beside = (other for path in level for other in self._loaded_with(path))
            near = dict.fromkeys([*self._callers.graph.importers(level), *beside])
            level = [path for path in near if path not in found]
            found |= dict.fromkeys(level)
        return self._runnable(found)

    def _loaded_with(self, path: str) -> list[str]:
        """Return the files that need no import to use this one."""
        graph, family, folder = self._callers.graph, self._callers.family(path), dirname(path)
        if family == "go" and not path.endswith("_test.go"):
            return [file for file in graph.files_under(folder or ".") if dirname(file) == folder]
        if basename(path) == "conftest.py":
            return graph.files_under(folder or ".")
        if family == "rust" and "src" in path.split("/"):  # A crate is built as a whole.
            crate = next(dirname(each) for each in upwards(path) if basename(each) == "src")
            return graph.files_under(f"{crate}/tests".lstrip("/"))
        return []

    @cached_property
    def _test_code(self) -> list[str]:
        return [*filter(may_hold_tests, self._callers.graph.files_under("."))]

    @cached_property
    def _launching(self) -> list[str]:
        texts = ((path, self._tree.read(path) or b"") for path in filter(is_test, self._test_code))
        return self.importing(tuple(path for path, text in texts if _STARTS_A_PROGRAM.search(text)))

    def _runnable(self, paths: Iterable[str]) -> list[str]:
        return [p for p in paths if may_hold_tests(p) and not is_sample(p) and self._runners.of(p)]
