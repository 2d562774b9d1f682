"""Test hints from the user's own coverage data: the tests that ran the changed code."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from greplica_git.check.selection.coverage_file import (
    COVERAGE_FILE,
    Measurements,
    find_coverage_file,
    read_measurements,
)
from greplica_git.check.selection.hints import ChangedCode, Hint
from greplica_git.check.selection.suite import Suite
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.git import trees
from greplica_git.history.file_change import EditedFile

_COVERS_CHANCE = 0.6  # For a test that ran an edited line. One that only came near gets less.
_MAX_OLD_VERSIONS = 8
_NEVER_RUNS = re.compile(rb"\s*(?:#|$)")
_RUNS_ON_IMPORT = re.compile(rb"(?:async def|def|class|import|from) \w")


class CoverageVerdict(NamedTuple):
    """What the data says of one change."""

    hints: list[Hint]
    bystanders: Collection[CoveringTest]  # Measured, and ran none of it while others did.


class CoverageHints:
    """Hints from the per-test contexts in a `.coverage` file at the root, if there is one."""

    def __init__(self, suite: Suite, changed_files: Collection[str]) -> None:
        self._suite, self._data, self._written_ns = suite, Measurements({}, set()), 0
        self._aligned: dict[str, dict[int, set[str]]] = {}
        self._resolved: dict[str, list[CoveringTest]] = {}
        paths = frozenset(path for path in changed_files if path.endswith(".py"))
        if paths and (file := find_coverage_file(suite.ws.repo.root)):
            self._written_ns = file.written_ns
            with suite.ws.skips.guard(COVERAGE_FILE, "reading coverage data"):
                self._data = read_measurements(file, paths)

    def of(self, change: ChangedCode) -> CoverageVerdict:
        if not any(self._data.files.get(change.file, {}).values()):
            return CoverageVerdict([], ())
        by_line = self._tests_by_line(change.file)
        weights = change.line_weights(self._suite.tree) or dict.fromkeys(by_line, 1)
        ran: dict[CoveringTest, set[int]] = defaultdict(set)
        for line in weights:
            for name in by_line.get(line, ()):
                for test in self._tests_named(name):
                    ran[test].add(line)
        hints = [
            Hint(test, _COVERS_CHANCE * max(weights[n] for n in own) ** 2, "covers", frozenset(own))
            for test, own in ran.items()
        ]
        idle = {t for name in self._data.tests for t in self._tests_named(name)} - ran.keys()
        idle_files = {test.file for test in idle} - {test.file for test in ran}
        idle.update(CoveringTest(path, None) for path in idle_files)
        return CoverageVerdict(hints, idle if ran else ())

    def _tests_by_line(self, path: str) -> dict[int, set[str]]:
        """Return a file's measurements, by the line numbers that it has in the tree."""
        if path not in self._aligned:
            measured, moved = self._data.files[path], defaultdict[int, set[str]](set)
            edit = EditedFile(path, self._measured_version(path, measured), self._suite.text(path))
            for line, tests in measured.items():
                moved[edit.after_position(line - 1) + 1] |= tests
            self._aligned[path] = moved
        return self._aligned[path]

    def _measured_version(self, path: str, lines: Collection[int]) -> bytes:
        """Return the recent version of a file that the measured lines fit best.

        The data does not say what it was measured on, and lines may have shifted since.
        """
        misfits: dict[bytes, int] = {}
        for data in self._versions(path):
            misfits[data] = _misfits(data, lines)
            if not misfits[data]:
                break
        return min(misfits, key=misfits.__getitem__)

    def _versions(self, path: str) -> Iterator[bytes]:
        """Yield a file's versions, the likeliest to have been measured first."""
        ws = self._suite.ws
        blobs, working = ws.tree.library.blobs, ws.tree.read(path) or b""
        on_disk = ws.repo.root / path
        if working and on_disk.exists() and on_disk.stat().st_mtime_ns < self._written_ns:
            yield working
        yield from (blobs.committed(path) or b"", working, self._suite.text(path))
        history = trees.history(ws.repo, ws.tree.head, None, [path]) if ws.tree.head else []
        for _, change in history[:_MAX_OLD_VERSIONS]:
            yield blobs.read(change.before[0] or "") or b""

    def _tests_named(self, name: str) -> list[CoveringTest]:
        """Return the tests whose module and name end in a dotted name."""
        if name not in self._resolved:
            namesakes = self._by_last_name.get(name.rpartition(".")[2], ())
            self._resolved[name] = [test for full, test in namesakes if full.endswith(f".{name}")]
        return self._resolved[name]

    @cached_property
    def _by_last_name(self) -> dict[str, list[tuple[str, CoveringTest]]]:
        found = defaultdict(list)
        for path, name, *_ in self._suite.callers.graph.every_test():
            full = f".{path.removesuffix('.py').replace('/', '.')}.{name}"
            found[name.rpartition(".")[2]].append((full, CoveringTest(path, name)))
        return found


def _misfits(data: bytes, measured: Collection[int]) -> int:
    """Count a version's measured lines that cannot run, and unmeasured ones that always do."""
    lines = dict(enumerate(data.split(b"\n"), 1))
    idle = sum(bool(_NEVER_RUNS.match(lines.get(number, b""))) for number in measured)
    return idle + sum(n not in measured for n, line in lines.items() if _RUNS_ON_IMPORT.match(line))
