"""The code of the `graph view` page: files, symbols, the links between them, and blame."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any, NotRequired, TypedDict

from greplica_git.code.calls import code_graph, file_kinds
from greplica_git.code.workspace import Workspace
from greplica_git.history.blame.file_blame import BlameReader, Owners
from greplica_git.history.fix_tests import FixTestFinder
from greplica_git.retrieve.cypher import code_rows
from greplica_git.text.layout import is_code
from greplica_git.text.paths import Role, role

_MAX_PARTNERS = _MAX_COMMIT_TESTS = 8

ViewSymbol = tuple[int, str, str, int, int, list[int]]  # File, name, kind, line span and fixes.
ViewCommit = tuple[str, str | None, str, str | None, list[int]]  # Id, date, subject, kind, tests.


class ViewFile(TypedDict):
    path: str
    role: Role
    commits: int
    partners: list[tuple[int, int]]  # Each file, with the commits that changed both.
    needs: list[int]  # The files that it imports or calls.
    differs: bool  # From the hosted copy, so its line numbers may not hold there.
    module: NotRequired[str | None]
    shown: NotRequired[str]  # How much source the page embeds: "whole" or "excerpts".


class ViewCode:
    """A builder of the page's lists of files, symbols, calls and commits."""

    def __init__(self, ws: Workspace, paths: list[str], differing: set[str]) -> None:
        self.places = {path: number for number, path in enumerate(paths)}
        with ws.store.read() as index:
            tallies = index.history.tally_commits(paths)
            self._summaries = index.lines.summaries(index.history.ids().values())
        self.files: list[ViewFile] = [
            {
                "path": path,
                "role": role(path),
                "commits": tallies[path].commits if path in tallies else 0,
                "partners": [],
                "needs": [],
                "differs": path in differing,
            }
            for path in paths
        ]
        self.symbols: list[ViewSymbol] = []
        self.calls: list[int] = []
        self._ws, self._blame_reader = ws, BlameReader(ws)
        self._blame_reader.prefetch((ws.tree.blob(path) or "", path) for path in paths)
        self._owners: dict[str, Owners] = {}
        self._numbers: dict[str, int] = {}
        self._named: dict[Any, int] = {}  # Each symbol's index, by its path and name.
        self._add_symbols_and_links()
        self._add_fixes()

    def blame(self, path: str) -> Owners:
        """Return the commit behind each line of a file, or nothing if blame fails."""
        if path not in self._owners:
            tree, self._owners[path] = self._ws.tree, []
            with tree.skips.guard(path, "tracing lines", tree.blob(path) or ""):
                self._owners[path] = self._blame_reader.quick_blame(path, tree.read(path) or b"")
        return self._owners[path]

    def blame_line(self, path: str, line: int) -> str | None:
        return next(iter(self.blame(path)[line - 1 : line]), None)

    def commit_index(self, commit: str | None) -> int | None:
        """Return a commit's index in `commits`, adding it on first use. None if it is unknown."""
        if commit not in self._summaries:
            return None
        return self._numbers.setdefault(commit, len(self._numbers))

    def commit_indexes(self, commits: Iterable[str | None]) -> list[int]:
        return [n for n in dict.fromkeys(map(self.commit_index, commits)) if n is not None]

    def commits(self) -> list[ViewCommit]:
        """Return each indexed commit, with the tests that came with it."""
        commits = [self._summaries[id] for id in self._numbers]
        finder = FixTestFinder(self._ws, self._blame_reader, self._ws.tree.read)
        tests = finder.find_all(commits, among=self.places, by_name=False)
        found: list[ViewCommit] = []
        for commit in commits:
            keys = ((test["file"], test["symbol"]) for test in tests[commit.id])
            best = [self._named[key] for key in keys if key in self._named][:_MAX_COMMIT_TESTS]
            kind = commit.kind if commit.is_guarded else None
            found.append((commit.id, commit.date, commit.text, kind, best))
        return found

    def _add_symbols_and_links(self) -> None:
        with code_graph.read(self._ws, self._ws.tree) as graph:
            rows = code_rows(self._ws, graph)
        places, named = self.places, self._named
        for path, name, kind, first, last in rows.symbols:
            if path in places:
                named[path, name] = len(self.symbols)
                self.symbols.append((places[path], name, kind, first, last, []))
        needs: dict[int, set[int]] = defaultdict(set)
        partners: dict[int, list[tuple[int, int]]] = defaultdict(list)
        columns: Any
        for kind, start, end, columns in rows.relationships:
            source, target = (each if isinstance(each, str) else each[0] for each in (start, end))
            if source not in places or target not in places:
                continue
            is_call = kind == "calls"
            if kind == "changes_with":
                partners[places[source]].append((places[target], columns[0]))
            elif kind == "imports" or (is_call and (columns[2] or _matches_by_name(source))):
                needs[places[source]].add(places[target])
            if is_call and start in named and end in named and start != end:
                self.calls += named[start], named[end], int(columns[2])
        for number, file in enumerate(self.files):
            file["needs"] = sorted(needs[number] - {number})
            file["partners"] = sorted(partners[number], key=lambda p: (-p[1], p))[:_MAX_PARTNERS]

    def _add_fixes(self) -> None:
        """Give each symbol, but for tests, the fixes that still have code in it."""
        guarded = {id for id, commit in self._summaries.items() if commit.is_guarded}
        for file, symbols in groupby(sorted(self.symbols, key=itemgetter(0)), key=itemgetter(0)):
            path = self.files[file]["path"]
            text = (self._ws.tree.read(path) or b"").split(b"\n")
            lines = zip(self.blame(path), text, strict=False)
            owners = [id if id in guarded and is_code(line) else None for id, line in lines]
            for _, _, kind, first, last, fixes in symbols:
                fixes += self.commit_indexes(owners[first - 1 : last] if kind != "test" else ())


def _matches_by_name(path: str) -> bool:
    """Return whether the code graph matches calls in this file's language by name alone."""
    return file_kinds.coverage([file_kinds.family_of(path)]) == "names"
