"""The code of the `graph view` page: files, symbols, the links between them, and blame."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict

from greplica_git import codegraph
from greplica_git.guard.origins import Origins, Owners
from greplica_git.retrieve.cypher import code_rows
from greplica_git.text.layout import is_code
from greplica_git.text.paths import Role, role
from greplica_git.workspace import Workspace

_MOST_PARTNERS = _MOST_TESTS = 8

Symbol = tuple[int, str, str, int, int, list[int]]  # File, name, kind, first and last line, fixes.
Commit = tuple[
    str, str | None, str, str | None, list[int]
]  # Id, date, subject, kind of fix, tests.


class File(TypedDict):
    path: str
    role: Role
    commits: int
    partners: list[tuple[int, int]]  # Each file, with the commits that changed both.
    needs: list[int]  # The files that it imports or calls.
    differs: bool  # From the hosted copy, so its line numbers may not hold there.
    module: NotRequired[str | None]
    shown: NotRequired[str]  # How much source the page embeds: "whole" or "excerpts".


class Code:
    """A builder of the page's lists of files, symbols, calls and commits."""

    def __init__(self, ws: Workspace, paths: list[str], differing: set[str]) -> None:
        self.places = {path: number for number, path in enumerate(paths)}
        with ws.store.read() as index:
            tallies = index.history.alone(paths)
            self._told = index.lines.told(index.history.ids().values())
        self.files: list[File] = [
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
        self.symbols: list[Symbol] = []
        self.calls: list[int] = []
        self._ws, self._origins = ws, Origins(ws)
        self._origins.prefetch((ws.tree.blob(path) or "", path) for path in paths)
        self._owners: dict[str, Owners] = {}
        self._numbers: dict[str, int] = {}
        self._tests: dict[str, dict[int, tuple[bool, int]]] = defaultdict(dict)
        self._link()
        self._trace()

    def owners(self, path: str) -> Owners:
        """Return the commit behind each line of a file, or nothing if blame fails."""
        if path not in self._owners:
            tree, self._owners[path] = self._ws.tree, []
            with tree.skips.guard(path, "tracing lines", tree.blob(path) or ""):
                self._owners[path] = self._origins.quickly(path, tree.read(path) or b"")
        return self._owners[path]

    def owner(self, path: str, line: int) -> str | None:
        return next(iter(self.owners(path)[line - 1 : line]), None)

    def number(self, commit: str | None) -> int | None:
        """Return a commit's index in `commits`, adding it on first use. None if it is unknown."""
        if commit not in self._told:
            return None
        return self._numbers.setdefault(commit, len(self._numbers))

    def numbers(self, commits: Iterable[str | None]) -> list[int]:
        return [n for n in dict.fromkeys(map(self.number, commits)) if n is not None]

    def commits(self) -> list[Commit]:
        """Return each indexed commit, with the tests that keep its or its merged series' lines."""
        found: list[Commit] = []
        for told in map(self._told.__getitem__, self._numbers):
            tests = {
                t: rank for id in (*told.beside, told.id) for t, rank in self._tests[id].items()
            }
            best = sorted(tests, key=tests.__getitem__, reverse=True)[:_MOST_TESTS]
            found.append((told.id, told.date, told.text, told.kind if told.guards else None, best))
        return found

    def _link(self) -> None:
        with codegraph.read(self._ws, self._ws.tree) as graph:
            rows = code_rows(self._ws, graph)
        places, named = self.places, dict[Any, int]()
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
            if kind == "changes_with":
                partners[places[source]].append((places[target], columns[0]))
            elif kind == "imports" or (kind == "calls" and (columns[2] or _by_name(source))):
                needs[places[source]].add(places[target])
            if kind == "calls" and start in named and end in named and start != end:
                self.calls += named[start], named[end], int(columns[2])
        for number, file in enumerate(self.files):
            file["needs"] = sorted(needs[number] - {number})
            file["partners"] = sorted(partners[number], key=lambda p: (-p[1], p))[:_MOST_PARTNERS]

    def _trace(self) -> None:
        """Use blame to give each symbol its fixes, and each commit its tests."""
        inside: dict[int, list[int]] = defaultdict(list)
        for number, symbol in enumerate(self.symbols):
            inside[symbol[0]].append(number)
        for file, numbers in inside.items():
            path = self.files[file]["path"]
            lines = zip(
                self.owners(path), (self._ws.tree.read(path) or b"").split(b"\n"), strict=False
            )
            owners = [id if id in self._told and is_code(line) else None for id, line in lines]
            for number in numbers:
                _, _, kind, first, last, fixes = self.symbols[number]
                sizes = Counter(filter(None, owners[first - 1 : last]))
                if kind == "test":
                    for id, size in sizes.items():
                        self._tests[id][number] = id == owners[first - 1], size
                else:
                    fixes += self.numbers(id for id in sizes if self._told[id].guards)


def _by_name(path: str) -> bool:
    """Return whether the code graph matches calls in this file's language by name alone."""
    return codegraph.coverage([codegraph.family_of(path)]) == "names"
