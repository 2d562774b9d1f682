"""The search for the tests that came with a fix, at their current locations."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain
from posixpath import splitext
from typing import NamedTuple

from greplica_git.code.calls.links import LINKS_VERSION
from greplica_git.code.testcases.finder import CaseSpan, find_cases, opened_tests
from greplica_git.code.workspace import Workspace
from greplica_git.git.repo import decode
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.file_change import EditedFile
from greplica_git.schema.results import Place, WeakenedTest
from greplica_git.store.index.blame_queries import CommitSummary
from greplica_git.text.layout import is_code
from greplica_git.text.paths import is_test, may_hold_tests

Read = Callable[[str], bytes | None]

_MAX_FILES_PER_FIX = 8


def read_test_cases(ws: Workspace, path: str, data: bytes) -> list[CaseSpan]:
    """Return the test cases in a file's content, or none if reading them fails."""
    blob, method = ws.repo.blob_id(data), f"tests {LINKS_VERSION} {splitext(path)[1]}"
    with ws.skips.guard(path, "reading test cases", blob):
        rows = ws.tree.library.recall(method, blob, lambda: json.dumps(find_cases(path, data)))
        return [*map(CaseSpan._make, json.loads(rows))]
    return []


def find_weakened_tests(ws: Workspace, files: Mapping[str, EditedFile]) -> list[WeakenedTest]:
    """Return the tests that these edits weakened, under the files' keys. Skip a file that fails."""
    from greplica_git.code.testcases.weakened import find_weakened, scan

    scanned = {}
    for path, file in files.items():
        with ws.skips.guard(path, "comparing tests", ws.repo.blob_id(file.after)):
            scanned[path] = scan(decode(file.before)), scan(decode(file.after))
    return find_weakened(scanned)


def unique_places(places: Iterable[Place]) -> list[Place]:
    return list({(place["file"], place["symbol"]): place for place in places}.values())


class _CommitShare(NamedTuple):
    """A commit's part in one test. Larger sorts as more relevant."""

    has_lines_and_is_new: bool
    is_new: bool  # The commit added the test, and did not only edit it.
    lines: int


_Shares = dict[tuple[str, str | None], _CommitShare]  # By file and test. None is the whole file.


class FixTestFinder:
    """Finds a fix's tests by the fix's lines in them or, once those are rewritten, by name."""

    def __init__(self, ws: Workspace, blame: BlameReader, read: Read) -> None:
        self._ws, self._blame, self._read = ws, blame, read
        self._cases: dict[str, list[CaseSpan]] = {}  # Of each file that was read.
        self._shares: dict[str, _Shares] = {}  # By commit.

    def find_all(
        self, fixes: list[CommitSummary], among: Collection[str] = ()
    ) -> dict[str, list[Place]]:
        """Return each fix's tests by its commit id, the most relevant first.

        `among` gives the files to look in. For thousands of fixes, that is quicker than a search.
        """
        series = {fix.id: [fix.id, *fix.beside] for fix in fixes}
        ids = dict.fromkeys(id for each in series.values() for id in each)
        with self._ws.store.read() as index:
            changed: dict[str, list[str]] = {}
            for change in index.history.changes(ids):
                changed.setdefault(change.commit, []).append(change.path)
        for path in among or _likeliest(chain(*changed.values()), len(ids)):
            self._add_by_blame(path)
        touched = [id for id in ids if id not in changed or any(map(may_hold_tests, changed[id]))]
        if not among and (lacking := self._without_own_test(touched)):
            with self._ws.store.read() as index:
                moved_to = sorted(index.lines.files_blamed_on(lacking))
            for path in _likeliest(moved_to, len(lacking)):
                self._add_by_blame(path)
        self._add_by_name(self._without_own_test(touched))
        return {fix: self._ranked(commits) for fix, commits in series.items()}

    def _without_own_test(self, commits: list[str]) -> list[str]:
        """Return the commits for which no test that they added has been found yet."""
        return [c for c in commits if not any(s.is_new for s in self._shares.get(c, {}).values())]

    def _ranked(self, commits: list[str]) -> list[Place]:
        shares = [pair for id in commits for pair in self._shares.get(id, {}).items()]
        shares.sort(key=lambda pair: pair[1], reverse=True)
        return unique_places({"file": file, "symbol": name} for (file, name), _ in shares)

    def _add_by_blame(self, path: str) -> None:
        """Record which commits have code in each of a file's tests, or only around them."""
        if path in self._cases or not may_hold_tests(path):
            return
        data = self._read(path) or b""
        cases = self._cases[path] = read_test_cases(self._ws, path, data)
        blame = self._blame.quick_blame(path, data) if cases else []
        lines = zip(blame, data.split(b"\n"), strict=False)
        owners = [id if is_code(line) else None for id, line in lines]
        outside = set(owners) if is_test(path) else set()
        for case in cases:
            openers = owners[case.opening - 1 : case.opening]
            for id, size in Counter(filter(None, owners[case.first - 1 : case.last])).items():
                share = _CommitShare(id in openers, id in openers, size)
                shares = self._shares.setdefault(id, {})
                shares[path, case.name] = max(share, shares.get((path, case.name), share))
                outside.discard(id)
        for id in filter(None, outside):
            self._shares.setdefault(id, {})[path, None] = _CommitShare(False, False, 0)

    def _add_by_name(self, commits: Iterable[str]) -> None:
        """Record the tests that these commits added, where their files still have those names."""
        for id, diffs in self._blame.diffs(commits).items():
            diffs = [diff for diff in diffs if may_hold_tests(diff.path) and not diff.deleted]
            names: set[str] = set()
            with self._ws.skips.guard(id, "reading its tests", kind="commit"):
                added = (re.findall(rb"\n\+(.*)", diff.hunks) for diff in diffs)
                names = {name for lines in added for _, name in opened_tests(lines)}
            names |= {re.sub(", ?", ".", name) for name in names}  # As `TEST(A, B)` is called.
            if not names:
                continue
            with self._ws.store.read() as index:
                paths = [p for d in diffs for p in (index.history.find_file(d.path)[1], d.path)]
            shares = self._shares.setdefault(id, {})
            paths += (file for file, _ in shares)
            for path in list(dict.fromkeys(paths))[:_MAX_FILES_PER_FIX]:
                self._add_by_blame(path)
                for case in (
                    case
                    for case in self._cases.get(path, ())
                    if names & {case.name, _own_name(case)}
                ):
                    size = shares[key].lines if (key := (path, case.name)) in shares else 0
                    shares[key] = _CommitShare(bool(size), True, size)
                    shares.pop((path, None), None)


def _likeliest(paths: Iterable[str], fixes: int) -> list[str]:
    """Return the files worth reading for the tests of so many fixes, test files first."""
    found = filter(may_hold_tests, dict.fromkeys(paths))
    return sorted(found, key=is_test, reverse=True)[: _MAX_FILES_PER_FIX * fixes]


def _own_name(case: CaseSpan) -> str:
    return case.name.rpartition(".")[2]
