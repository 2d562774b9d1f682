"""The `impact` query: the callers, dependents and tests of some code, and their claims."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from typing import cast

from greplica_git import codegraph
from greplica_git.audit.verdicts import Judge
from greplica_git.code.syntax import resolve
from greplica_git.code.tree import CommitTree, Tree, Unresolved
from greplica_git.codegraph.callers import Callers, Code, Reference, holder_of
from greplica_git.retrieve import packet, results, testing
from greplica_git.retrieve.target import Target
from greplica_git.retrieve.why import claims_on
from greplica_git.schema.results import CallSite, Impact, ImpactClaim, Place, Ranked, Relation, Site
from greplica_git.store.code import CodeFile
from greplica_git.store.index.anchors import Anchors
from greplica_git.text.impact import render
from greplica_git.text.paths import is_test
from greplica_git.workspace import Workspace

_MOST_FILES_TESTED = 20  # Of a folder: those with the most dependents.
_CLAIM_LENGTH = 280
_ORDER = ("call", "dispatch", "use", "name")
_MOST_ASKED = 200  # Files whose claims are looked up, and claims that are read.


def impact(ws: Workspace, asked: str, depth: int, limit: int) -> Impact:
    with ExitStack() as stack:
        listing = stack.enter_context(codegraph.listing(ws.tree))
        target = _by_symbol(ws.tree, Target.parse(ws.tree, asked))
        name, is_gone = _symbol(ws, target)
        own, _ = claims_on(ws, target, most_claims := (limit + 1) // 2, (), {})
        graph = stack.enter_context(codegraph.read(ws, ws.tree, listing))
        callers = Callers(graph)
        files = graph.inside(target.path) if ws.tree.is_dir(target.path) else [target.path]
        starts = {path: _members(callers.symbols(path), name) for path in files}
        if name and is_gone:
            starts[target.path] = [name]
        sites = [*_sites(callers, starts, target.path, name, depth)]
        dependents = _dependents(graph, files, depth)
        tested = sorted(files, key=lambda path: -len(graph.importers([path])))[:_MOST_FILES_TESTED]
        tests = testing.to_run(ws, callers, [testing.Changed(p, starts[p]) for p in tested])
        coverage = codegraph.coverage(graph.family(path) for path in tested if graph.surface(path))
    found: Impact = {
        "target": {"file": target.path, "symbol": name},
        "gone": is_gone,
        "coverage": coverage,
        "callers": [_call(each, n) for each, n in sites if each.how != "use"],
        "uses": [_site(each, n) for each, n in sites if each.how == "use"],
        "dependents": dependents,
        "tests": tests.places,
        "test_reasons": tests.reasons,
        "claims": [],
        "markdown": "",
        "skipped": [],
    }
    found["claims"] = _claims(ws, own, found, most_claims)
    found["markdown"] = render(found, limit, packet.claims(found["claims"], _CLAIM_LENGTH))
    return found


def _by_symbol(tree: Tree, target: Target) -> Target:
    """Replace a line range with the innermost symbol that contains it, or else its file."""
    if not target.lines:
        return target
    (first, last), symbols = target.lines, tree.symbols(target.path)
    holding = [
        n for n in target.names if any(a <= first and last <= b for a, b in symbols[n].spans)
    ]
    return Target.of(tree, target.path, max(holding, key=len, default=None))


def _symbol(ws: Workspace, target: Target) -> tuple[str | None, bool]:
    """Return the symbol's full name and whether an edit just removed it. May raise `Unresolved`."""
    if len(target.names) == 1:
        return target.names[0], False
    if target.symbol and not target.names and ws.tree.blob(target.path) and ws.tree.head:
        before = CommitTree(ws.repo, ws.cache_file, ws.tree.head).symbols(target.path)
        if len(names := resolve(before, target.symbol)) == 1:
            return names[0], True
    if target.symbol or not (ws.tree.blob(target.path) or ws.tree.is_dir(target.path)):
        try:
            ws.tree.baseline(target.anchor)
        except Unresolved as error:
            raise Unresolved(str(error).replace("anchor to", "ask about")) from error
    return None, False


def _members(symbols: Iterable[str], name: str | None) -> list[str]:
    """Return the symbol `name` and those nested in it, or all symbols if there is no name."""
    return [each for each in symbols if not name or f"{each}.".startswith(f"{name}.")]


def _sites(
    callers: Callers, starts: dict[str, list[str]], path: str, name: str | None, depth: int
) -> Iterator[tuple[Reference, int]]:
    """Yield each reference with its depth. A match by name alone is listed but not followed."""
    if name and callers.symbols(path).get(name) in ("function", "prototype", "macro"):
        starts = {path: [name]}  # Definitions inside a function are local to it.
    level = [Code(file, symbol) for file, symbols in starts.items() for symbol in symbols]
    met, listed, is_alone = set(level), set[object](), len(level) == 1

    # Among the names of a whole file or class are many such as `get`, which all code calls.
    is_picky = not is_alone and codegraph.coverage(map(callers.graph.family, starts)) == "resolved"
    importers = set(callers.graph.importers(starts))

    def is_left_out(reference: Reference) -> bool:
        at = reference.at
        if is_picky and reference.how == "name" and at.file not in importers:
            return True
        if not name:
            return at.file in starts
        is_recursive = is_alone and reference.how != "use"
        return at.file == path and f"{at.symbol}.".startswith(f"{name}.") and not is_recursive

    for distance in range(1, depth + 1):
        found = [each for code in level for each in callers.of(code) if not is_left_out(each)]
        level = []
        for each in sorted(
            found, key=lambda each: (_ORDER.index(each.how), is_test(each.at.file), each.at[:3])
        ):
            if each.at[:3] not in listed:
                listed.add(each.at[:3])
                yield each, distance
                holder = Code(each.at.file, each.at.symbol or "")
                if each.how != "name" and holder.symbol and holder not in met:
                    met.add(holder)
                    level.append(holder)
        if not level:
            break


def _site(reference: Reference, depth: int) -> Site:
    at, _, to = reference
    return {
        "file": at.file,
        "line": at.line,
        "symbol": holder_of(at),
        "to": {"file": to.file, "symbol": to.symbol},
        "depth": depth,
    }


def _call(reference: Reference, depth: int) -> CallSite:
    how = reference.how
    return cast(CallSite, {**_site(reference, depth), "sure": how == "call", "how": how})


def _dependents(graph: CodeFile, files: list[str], depth: int) -> list[str]:
    """Return the files that import `files` within `depth` steps, nearest first."""
    found, level = dict.fromkeys(files), files
    while level and depth:
        level, depth = [path for path in graph.importers(level) if path not in found], depth - 1
        found |= dict.fromkeys(level)
    return list(found)[len(files) :]


def _claims(ws: Workspace, own: list[Ranked], found: Impact, limit: int) -> list[ImpactClaim]:
    """Return the target's `own` claims, then related ones, which may take half of `limit`."""
    with ws.store.read() as index:
        relations = _related(index.anchors, found, limit)
        for item in own:
            relations.pop(item["object"]["id"], None)
        loaded = results.load(index, list(relations)[:_MOST_ASKED])
    ids = [id for id in relations if id in loaded]
    ids.sort(key=lambda id: not loaded[id].claim["authored"])
    judge, room = Judge(ws.tree), max(limit - len(own), limit // 2)
    served = filter(None, (results.served(judge, loaded[id], 1) for id in ids))
    others = [*islice(served, room)]

    def shown(item: Ranked) -> ImpactClaim:
        on = relations.get(item["object"]["id"], "target")
        return cast(ImpactClaim, {**item["object"], "stale": item["stale"], "on": on})

    return [*map(shown, own[: limit - len(others)] + others)]


def _related(anchors: Anchors, found: Impact, limit: int) -> dict[str, Relation]:
    """Map the claims on callers, dependents and tests to that relation, closest first."""
    sites: list[Place] = [*(c for c in found["callers"] if c["how"] != "name"), *found["uses"]]
    groups: dict[Relation, Iterable[Place]] = {
        "caller": sites,
        "dependent": ({"file": path, "symbol": None} for path in found["dependents"]),
        "test": found["tests"],
    }
    ids: dict[str, Relation] = {}
    for relation, places in groups.items():
        symbols: dict[str, set[str]] = {}
        for place in places:
            symbols.setdefault(place["file"], set()).add(place["symbol"] or "")
        for file in list(symbols)[:_MOST_ASKED]:
            for id in anchors.over(file, symbols[file], limit):
                ids.setdefault(id, relation)
    return ids
