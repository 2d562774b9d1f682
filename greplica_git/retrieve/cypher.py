"""A user's Cypher query, run on a projection of both the claims and the code graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial

from greplica_git.check.known_verdicts import FixVerdict, KnownVerdicts
from greplica_git.code.calls import code_graph
from greplica_git.code.calls.callers import CallerFinder, SymbolId, unqualified
from greplica_git.code.syntax import language_of
from greplica_git.code.workspace import Workspace
from greplica_git.graph import allow_list, projection, query_process
from greplica_git.graph.builder import CodeRows, End, FixRow
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.cochange import CoChanges, confidence_and_lift
from greplica_git.history.live_fixes import find_live_fixes
from greplica_git.schema.objects import digest
from greplica_git.schema.results import GraphQueryResult
from greplica_git.store.call_db import CodeGraphDb
from greplica_git.text.paths import is_generated, role

_MIN_SUPPORT = 2
_MAX_COMMIT_FILES = 500  # A commit that is not noise can still add many vendored files.
_MAX_NAMESAKES = 3  # A call by name that could mean more symbols than this says nothing.
Relationship = tuple[str, End, End, Sequence[object]]


def query(ws: Workspace, cypher: str) -> GraphQueryResult:
    checked = allow_list.check_query(cypher)
    with ExitStack() as stack:
        with code_graph.read(ws, ws.tree) as code:
            verdicts = KnownVerdicts(ws, ws.tree.read, ws.tree).all()
            read = code_graph.GRAPH_VERSION, code.inputs or "", repr(code.file.skips())
            made_from = digest(*read, repr(verdicts))
            source = projection.CodeGraphSource(
                made_from, cache(partial(_code_rows, ws, code, verdicts))
            )
            path = stack.enter_context(projection.file(ws.store, source))
        return query_process.run(path, checked)


def _code_rows(ws: Workspace, code: CodeGraphDb, verdicts: dict[str, FixVerdict]) -> CodeRows:
    """Return the files, symbols, relationships and fixes of the code."""
    files = {path for path in ws.tree.files() if not is_generated(path)}
    symbols = {(row[0], row[1]): row for row in code.every_symbol()}
    defined = [*map(SymbolId._make, symbols)]
    # A test's name leaves out the module that it is in.
    functions = {
        (file, unqualified(name), last): name for file, name, _, _, last in symbols.values()
    }
    tests = {}
    for file, name, first, last in code.every_test():
        full = tests[file, name] = functions.get((file, unqualified(name), last), name)
        symbols[file, full] = file, full, "test", first, last
    related = [*_calls(code, defined, tests)]
    related += (("changes_with", row[0], row[1], row[2:]) for row in co_changes(ws, files))
    related += (("imports", *pair, ()) for pair in code.every_import())
    file_rows = [(path, role(path), language_of(path)) for path in sorted(files)]
    fixes = [*_fixes(ws, verdicts, tests)]
    return CodeRows(file_rows, symbols.values(), related, fixes)


def _fixes(
    ws: Workspace, verdicts: dict[str, FixVerdict], tests: dict[tuple[str, str], str]
) -> Iterator[FixRow]:
    for fix in find_live_fixes(ws, ws.tree, BlameReader(ws)):
        commit = fix.commit
        status, guards, _ = verdicts.get(commit.id, FixVerdict("unknown"))
        code = [(file, name) if name else file for file, name in fix.symbols(ws.tree)]
        guarding = [(f, tests.get((f, name), name)) if name else f for f, name in guards]
        yield FixRow(commit.id, commit.text, commit.security, status, code, guarding)


def _calls(
    code: CodeGraphDb, symbols: list[SymbolId], tests: dict[tuple[str, str], str]
) -> Iterator[Relationship]:
    """Yield the `calls`, `uses` and `overrides` relationships of the symbols."""
    callers = CallerFinder(code)
    namesakes = Counter((callers.family(file), unqualified(name)) for file, name in symbols)
    for symbol in symbols:
        count = namesakes[callers.family(symbol.file), unqualified(symbol.symbol)]
        lines: dict[tuple[End, bool, bool], list[int]] = {}
        for at, how, _ in callers.references(symbol, by_name=count <= _MAX_NAMESAKES):
            holder = tests[at.file, at.test] if at.test else at.symbol
            start = (at.file, holder) if holder else at.file
            lines.setdefault((start, how == "use", how == "call"), []).append(at.line)
        for (start, is_use, is_sure), found in lines.items():
            if is_use:
                yield "uses", start, symbol, [min(found)]
            elif is_sure or (start, False, True) not in lines:
                yield "calls", start, symbol, (min(found), len(found), is_sure)
        yield from (("overrides", symbol, base, ()) for base in callers.nearest_bases(symbol))


def co_changes(ws: Workspace, files: set[str]) -> Iterator[tuple[str, str, int, float, float]]:
    """Yield each file and partner, with the support, confidence and lift of `git coupled`."""
    with ws.store.read() as index:
        commits, total = index.history.commits_by_file(alive=True), index.history.count_commits()
    history = CoChanges({path: commits[path] for path in files.intersection(commits)})
    for pair, both in history.pairs(_MAX_COMMIT_FILES).items():
        for file, partner in (pair, pair[::-1]) if both >= _MIN_SUPPORT else ():
            sure, lift = confidence_and_lift(both, len(commits[file]), len(commits[partner]), total)
            yield file, partner, both, round(sure, 3), round(lift, 2)
