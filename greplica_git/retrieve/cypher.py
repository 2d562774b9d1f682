"""A user's Cypher query, run on a projection of both the claims and the code graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial

from greplica_git import codegraph
from greplica_git.code.syntax import language_of
from greplica_git.codegraph.callers import Callers, Code, word_of
from greplica_git.graph import allowed, confined, projection
from greplica_git.graph.building import CodeRows, End
from greplica_git.schema.objects import digest
from greplica_git.schema.results import Table
from greplica_git.store.code import CodeFile
from greplica_git.text.paths import is_generated, role
from greplica_git.workspace import Workspace

_LEAST_SUPPORT = 2
_MOST_NAMESAKES = 3  # A call by name that could mean more symbols than this says nothing.
Relationship = tuple[str, End, End, Sequence[object]]


def query(ws: Workspace, cypher: str) -> Table:
    checked = allowed.checked(cypher)
    with ExitStack() as stack:
        with codegraph.read(ws, ws.tree) as code:
            made_from = digest(code.inputs or "", repr(code.file.skips()))
            source = projection.CodeSource(made_from, cache(partial(code_rows, ws, code)))
            path = stack.enter_context(projection.file(ws.store, source))
        return confined.run(path, checked)


def code_rows(ws: Workspace, code: CodeFile) -> CodeRows:
    """Return the files, symbols and relationships to load into the projection."""
    files = {path for path in ws.tree.files() if not is_generated(path)}
    symbols = {(row[0], row[1]): row for row in code.every_symbol()}
    defined = [*map(Code._make, symbols)]
    # A test's name leaves out the module that it is in.
    functions = {(file, word_of(name), last): name for file, name, _, _, last in symbols.values()}
    tests = {}
    for file, name, first, last in code.every_test():
        full = tests[file, name] = functions.get((file, word_of(name), last), name)
        symbols[file, full] = file, full, "test", first, last
    related = [*_calls(code, defined, tests), *_changes(ws, files)]
    related += (("imports", *pair, ()) for pair in code.every_import())
    return CodeRows(
        [(path, role(path), language_of(path)) for path in sorted(files)], symbols.values(), related
    )


def _calls(
    code: CodeFile, symbols: list[Code], tests: dict[tuple[str, str], str]
) -> Iterator[Relationship]:
    """Yield the `calls`, `uses` and `overrides` relationships of the symbols."""
    callers = Callers(code)
    namesakes = Counter((callers.family(file), word_of(name)) for file, name in symbols)
    for symbol in symbols:
        by_name = namesakes[callers.family(symbol.file), word_of(symbol.symbol)] <= _MOST_NAMESAKES
        lines: dict[tuple[End, bool, bool], list[int]] = {}
        for at, how, _ in callers.references(symbol, by_name=by_name):
            holder = tests[at.file, at.test] if at.test else at.symbol
            start = (at.file, holder) if holder else at.file
            lines.setdefault((start, how == "use", how == "call"), []).append(at.line)
        for (start, is_use, is_sure), found in lines.items():
            if is_use:
                yield "uses", start, symbol, [min(found)]
            elif is_sure or (start, False, True) not in lines:
                yield "calls", start, symbol, (min(found), len(found), is_sure)
        yield from (("overrides", symbol, base, ()) for base in callers.nearest_bases(symbol))


def _changes(ws: Workspace, files: set[str]) -> Iterator[Relationship]:
    """Yield the `changes_with` relationships, with the same figures as `git coupled`."""
    with ws.store.read() as index:
        pairs = [pair for pair in index.history.pairs(_LEAST_SUPPORT) if files.issuperset(pair[:2])]
        alone, total = index.history.alone({pair[0] for pair in pairs}), index.history.size()
    for file, partner, support in pairs:
        confidence = support / alone[file].commits
        lift = confidence * total / alone[partner].commits
        yield "changes_with", file, partner, (support, round(confidence, 3), round(lift, 2))
