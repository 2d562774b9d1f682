"""The search for the tests that came with a fix, at their current locations."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from greplica_git.code.testcases.finder import CaseSpan, find_cases
from greplica_git.code.workspace import Workspace
from greplica_git.git.diffs import FileDiff
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.schema.results import Place, WeakenedTest
from greplica_git.store.index.blame_queries import CommitSummary
from greplica_git.text.layout import is_code
from greplica_git.text.paths import is_test

Read = Callable[[str], bytes | None]

_MAX_FILES_PER_FIX = 8


def read_test_cases(ws: Workspace, path: str, data: bytes) -> list[CaseSpan]:
    """Return the test cases in a file's content, or none if reading them fails."""
    with ws.skips.guard(path, "reading test cases", ws.repo.blob_id(data)):
        return find_cases(path, data)
    return []


def find_weakened_tests(ws: Workspace, versions: dict[str, tuple[str, str]]) -> list[WeakenedTest]:
    """Return the tests weakened between each file's two versions, skipping files that fail."""
    from greplica_git.code.testcases.weakened import find_weakened

    readable = {}
    for path, sides in versions.items():
        with ws.skips.guard(path, "comparing tests", ws.repo.blob_id(sides[1].encode())):
            find_weakened({path: sides})  # Alone first, so that a failure is put down to this file.
            readable[path] = sides
    return find_weakened(readable)


def may_hold_tests(path: str) -> bool:
    return is_test(path) or path.endswith(".rs")  # Rust keeps tests beside the code.


def unique_places(places: Iterable[Place]) -> list[Place]:
    return list({(place["file"], place["symbol"]): place for place in places}.values())


class FixTestFinder:
    """Finds a fix's tests by the fix's lines in them or, once those are rewritten, by name."""

    def __init__(self, ws: Workspace, origins: BlameReader, read: Read) -> None:
        self._ws, self._origins, self._read = ws, origins, read

    def find_all(self, fixes: list[CommitSummary]) -> dict[str, list[Place]]:
        """Return each fix's tests by its commit id, the most relevant first."""
        diffs = self._origins.diffs(id for fix in fixes for id in (fix.id, *fix.beside))
        return {
            fix.id: self._find_tests(ids, [diff for id in ids for diff in diffs.get(id, [])])
            for fix in fixes
            if (ids := {fix.id, *fix.beside})
        }

    def _find_tests(self, ids: set[str], diffs: list[FileDiff]) -> list[Place]:
        diffs = [diff for diff in diffs if may_hold_tests(diff.path) and not diff.deleted]
        if not diffs:
            return []
        written = {
            case.name.rpartition(".")[2]
            for diff in diffs
            for case in read_test_cases(
                self._ws, diff.path, b"\n".join(re.findall(rb"\n\+(.*)", diff.hunks))
            )
        }
        with self._ws.store.read() as index:
            paths = [path for d in diffs for path in (index.history.find_file(d.path)[1], d.path)]
            paths += sorted(filter(may_hold_tests, index.lines.files_blamed_on(ids)))
        files = ((path, data) for path in dict.fromkeys(paths) if (data := self._read(path)))
        ranked: list[tuple[tuple[bool, bool, int], Place]] = []
        for path, data in islice(files, _MAX_FILES_PER_FIX):
            lines, owners = data.split(b"\n"), self._origins.quick_blame(path, data)
            own = [n for n, id in enumerate(owners, 1) if id in ids and is_code(lines[n - 1])]
            found, before = read_test_cases(self._ws, path, data), len(ranked)
            for name, first, last in found:
                size, is_new = (
                    sum(first <= n <= last for n in own),
                    name.rpartition(".")[2] in written,
                )
                if size or is_new:
                    ranked.append(
                        ((bool(size) and is_new, is_new, size), {"file": path, "symbol": name})
                    )
            if found and own and is_test(path) and len(ranked) == before:
                ranked.append(((False, False, 0), {"file": path, "symbol": None}))
        return unique_places(place for _, place in sorted(ranked, key=lambda r: r[0], reverse=True))
