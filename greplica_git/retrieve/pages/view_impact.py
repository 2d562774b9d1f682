"""What `graph impact` says of each symbol, for the `graph view` page: its callers and its tests."""

import gc
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict, get_args

from greplica_git.check.tests_to_run import ChangedCode, select_tests_of_each
from greplica_git.code.calls import code_graph, file_kinds
from greplica_git.code.calls.callers import (
    CallerFinder,
    How,
    SymbolId,
    SymbolReference,
    unqualified,
)
from greplica_git.code.workspace import Workspace
from greplica_git.git.repo import Repo
from greplica_git.render.impact_text import format_reasons
from greplica_git.retrieve.impact import find_references, members_of
from greplica_git.retrieve.pages.view_claims import ViewClaim
from greplica_git.retrieve.pages.view_code import ViewCode
from greplica_git.store.call_db import CodeGraphDb
from greplica_git.system import workers
from greplica_git.system.logs import log

# Ranking one symbol's tests takes 5 to 20 ms. A second process does so while the page is made.
MAX_RANKED_SYMBOLS, _MAX_RANKED_IN_PROCESS = 1000, 60
# A call by name alone is listed under each symbol of that name, which grows with the square.
_MAX_REPEATED_CALLS = 5000
_MAX_NAMESAKES_NEEDED = 3  # A call that could mean more symbols than this makes no dependency.
_SYMBOLS_PER_TURN = 100  # Other commands wait while the code graph is open.
_WAIT_SECONDS = 30
_HOWS = get_args(How)

RankedTests = dict[int, list[tuple[int, str]]]  # By symbol: each test's place, and the reasons.
_NamedTests = list[tuple[str, str | None, str]]  # The same, with a file and a name for a place.


class ViewReferences(TypedDict):
    hows: tuple[str, ...]
    # By symbol, flat triples: the place that refers to it, its first such line, and an index into
    # `hows`. That index is negative, as `~index`, if it refers to one of the symbol's members.
    sites: dict[int, list[int]]
    common: list[int]  # The symbols whose matches by name alone are left out.


class _BoundedCallerFinder(CallerFinder):
    """A finder that makes no match by name for a name that is both common and often called."""

    def __init__(self, graph: CodeGraphDb) -> None:
        super().__init__(graph)
        self.common: set[SymbolId] = set()
        self._namesakes = Counter(self._name(SymbolId(*row[:2])) for row in graph.every_symbol())

    def namesakes(self, code: SymbolId) -> int:
        return self._namesakes[self._name(code)]

    def references(self, code: SymbolId, *, by_name: bool = True) -> list[SymbolReference]:
        others = self.namesakes(code) - 1
        if others and others * len(self._unresolved(*self._name(code))) > _MAX_REPEATED_CALLS:
            self.common.add(code)
        return super().references(code, by_name=by_name and code not in self.common)

    def _name(self, code: SymbolId) -> tuple[str, str]:
        return self.family(code.file) or "", unqualified(code.symbol)


def link_code(code: ViewCode, graph: CodeGraphDb) -> ViewReferences:
    """Return the callers and uses of every symbol, and set each file's `needs`."""
    callers, files = _BoundedCallerFinder(graph), code.file_numbers
    found: ViewReferences = {"hows": _HOWS, "sites": {}, "common": []}
    needs = {pair for pair in graph.every_import() if pair[0] in files and pair[1] in files}
    for path in files:
        for name, references in _references_by_symbol(callers, path):
            symbol, lines = SymbolId(path, name), dict[tuple[int, int], int]()
            for at, how, to in references:
                if (place := code.place_of(at)) is not None:
                    way = _HOWS.index(how)
                    lines.setdefault((place, way if to == symbol else ~way), at.line)
                    if to == symbol and _is_dependency(callers, symbol, how):
                        needs.add((at.file, path))
            if (number := code.symbol_number(path, name)) is not None:
                if lines:
                    triples = ((place, line, way) for (place, way), line in lines.items())
                    found["sites"][number] = [part for each in triples for part in each]
                found["common"] += [number] * (symbol in callers.common)
    for user, needed in sorted(needs):
        if user != needed:
            code.files[files[user]]["needs"].append(files[needed])
    return found


def _references_by_symbol(
    callers: CallerFinder, path: str
) -> Iterator[tuple[str, list[SymbolReference]]]:
    """Yield each symbol of a file, with what `graph impact` lists as its callers and uses."""
    names = callers.symbols(path)
    owners = {name[:at] for name in names for at, sign in enumerate(name) if sign == "."}
    for name in names:
        starts = {path: members_of(names, name) if name in owners else [name]}
        yield name, [each for each, _ in find_references(callers, starts, path, name, 1)]


def _is_dependency(callers: _BoundedCallerFinder, symbol: SymbolId, how: How) -> bool:
    if how != "name":
        return how == "call"
    has_only_names = file_kinds.coverage([callers.family(symbol.file)]) == "names"
    return has_only_names and callers.namesakes(symbol) <= _MAX_NAMESAKES_NEEDED


@contextmanager
def ranking_tests(
    ws: Workspace, code: ViewCode, chosen: dict[int, SymbolId]
) -> Iterator[Callable[[], RankedTests]]:
    """Start to rank tests, in a second process if there are many. Yield a function that waits."""

    def as_places(ranked: list[_NamedTests]) -> RankedTests:
        return {
            number: [(n, why) for path, name, why in tests for n in code.test_places(path, name)]
            for number, tests in zip(chosen, ranked, strict=True)
        }

    def wait() -> RankedTests:
        answer, _ = process.communicate()
        return as_places(_rank(ws, symbols) if process.returncode else json.loads(answer))

    symbols = [*chosen.values()]
    if len(symbols) <= _MAX_RANKED_IN_PROCESS:
        yield lambda: as_places(_rank(ws, symbols))
        return
    log.info(f"Ranking the tests of {len(symbols):,} symbols for the page.")
    with workers.worker(serve) as process:
        workers.send(process, f"{json.dumps([str(ws.repo.root), symbols])}\n".encode())
        yield wait


def serve() -> None:
    """Run the second process: read a root and symbols from stdin, and print their tests."""
    gc.set_threshold(200_000, 20, 20)  # As in the program itself.
    root, symbols = json.loads(sys.stdin.readline())
    ws = Workspace(Repo.find(Path(root)), _WAIT_SECONDS)
    json.dump(_rank(ws, [*map(SymbolId._make, symbols)]), sys.stdout)


def worth_ranking(
    code: ViewCode, claims: list[ViewClaim], *, everything: bool
) -> dict[int, SymbolId]:
    """Return the source's symbols that the page leads to most: those with fixes and claims."""
    anchors = Counter((p["file"], p.get("symbol")) for claim in claims for p in claim["places"])
    ids, worth = {}, {}
    for number, symbol in enumerate(code.symbols):
        file = code.files[symbol.file]
        if file["role"] == "source" and symbol.kind != "test":
            ids[number] = SymbolId(file["path"], symbol.name)
            mentions = len(symbol.fixes) + anchors[ids[number]]
            worth[number] = symbol.kind == "function", mentions, file["commits"]
    best = sorted(worth, key=worth.__getitem__, reverse=True)[:MAX_RANKED_SYMBOLS]
    return ids if everything else {number: ids[number] for number in sorted(best)}


def _rank(ws: Workspace, symbols: list[SymbolId]) -> list[_NamedTests]:
    found = []
    for start in range(0, len(symbols), _SYMBOLS_PER_TURN):
        with code_graph.read(ws, ws.tree) as graph:
            callers = CallerFinder(graph)
            changes = [
                ChangedCode(path, members_of(callers.symbols(path), name))
                for path, name in symbols[start : start + _SYMBOLS_PER_TURN]
            ]
            for selected in select_tests_of_each(ws, ws.tree, callers, changes):
                tests = zip(*selected, strict=True)
                found.append([(t["file"], t["symbol"], format_reasons(why)) for t, why in tests])
    return found
