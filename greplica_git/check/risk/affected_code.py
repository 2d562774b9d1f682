"""What a change reaches in the code graph: tests, dependents, and claims on its callers."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from greplica_git.audit.verdicts import ClaimJudge
from greplica_git.check import tests_to_run
from greplica_git.check.risk.range_change import Diff
from greplica_git.code.calls import code_graph
from greplica_git.code.calls.callers import CallerFinder, SymbolId
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.syntax import Symbol
from greplica_git.code.workspace import Workspace
from greplica_git.git.patches import Patch
from greplica_git.history.fix_tests import may_hold_tests, read_test_cases
from greplica_git.schema.objects import Anchor, StoredClaim
from greplica_git.schema.results import CallingClaim, Place
from greplica_git.text.paths import is_test, role

MAX_FILES = 100  # The most changed.
_MOST_CHANGES = 40  # Whose tests are looked for.
_MOST_CLAIMS = 60
_FUNCTIONS = ("function", "macro")


class Reached(NamedTuple):
    tests: list[Place]
    dependents: dict[str, int]  # By changed file.
    worth_a_look: list[CallingClaim]


def reached(ws: Workspace, diff: Diff, stale: Collection[str]) -> Reached:
    """`stale` are the ids of claims that the report has already."""
    if not diff.patches:
        return Reached([], {}, [])
    patches = [p for p in diff.patches if p.lines and role(p.file) in ("source", "test")]
    patches.sort(key=lambda patch: (is_test(patch.file), -patch.added - patch.deleted))
    del patches[MAX_FILES:]
    edits = {patch.file: [*_edited(diff, patch)] for patch in patches}
    changed_tests = [test for patch in patches for test in _edited_tests(ws, diff, patch)]
    # Files take turns, so that one with many edits leaves room for the rest.
    turns = sorted(
        (place, number, file, [symbol.name] if symbol else [])
        for number, (file, symbols) in enumerate(edits.items())
        for place, symbol in enumerate[Symbol | None](symbols or [None])
    )
    changes = [tests_to_run.ChangedCode(file, names) for *_, file, names in turns[:_MOST_CHANGES]]
    with code_graph.read(ws, diff.after) as graph:
        callers = CallerFinder(graph)
        tests = tests_to_run.select_tests(ws, callers, changes, changed_tests).places
        dependents = {patch.file: len(graph.importers([patch.file])) for patch in diff.patches}
        calling: dict[SymbolId, SymbolId] = {}
        for file, symbols in edits.items():
            for code in (SymbolId(file, each.name) for each in symbols if each.kind in _FUNCTIONS):
                for at, how, _ in callers.of(code):
                    if how in ("call", "dispatch") and (at.file, at.symbol) != code:
                        calling.setdefault(SymbolId(at.file, at.symbol or ""), code)
    return Reached(tests, dependents, [*_claims(ws, diff, calling, stale)])


def _edited(diff: Diff, patch: Patch) -> Iterator[Symbol]:
    """The symbols that are new, gone or have other code, but not a class for its method's sake."""
    if not code_graph.family_of(patch.file):
        return
    old, new = diff.before.version(patch.old_file), diff.after.version(patch.file)
    before, after, sides = old.symbols if old else {}, new.symbols if new else {}, diff.sides(patch)
    touched = [symbol for symbol in after.values() if sides.touches(symbol)]
    touched += (symbol for name, symbol in before.items() if name not in after)
    owners = {symbol.name.rpartition(".")[0] for symbol in touched}
    for symbol in touched:
        if (name := symbol.name) in owners and symbol.kind not in _FUNCTIONS:
            continue
        if not (old and new and name in before) or old.fingerprint(name) != new.fingerprint(name):
            yield symbol


def _edited_tests(ws: Workspace, diff: Diff, patch: Patch) -> Iterator[CoveringTest]:
    if may_hold_tests(patch.file):
        sides = diff.sides(patch)
        data = diff.after.read(patch.file) or b""
        for name, first, last in read_test_cases(ws, patch.file, data):
            if not sides.find((first, last)):
                yield CoveringTest(patch.file, name)


def _claims(
    ws: Workspace, diff: Diff, calling: dict[SymbolId, SymbolId], stale: Collection[str]
) -> Iterator[CallingClaim]:
    """`calling` has, by caller, a changed function that it calls. Written claims come first."""
    by_file: dict[str, list[str]] = {}
    for file, symbol in calling:
        by_file.setdefault(file, []).append(symbol)
    with ws.store.read() as index:
        over = index.anchors.on_or_around
        ids = {id for file, symbols in by_file.items() for id in over(file, symbols, _MOST_CLAIMS)}
        claims = index.objects.claims(ids.difference(stale)).values()
    judge = ClaimJudge(diff.after)
    for claim in sorted(claims, key=_precedence)[:_MOST_CLAIMS]:
        standing = judge.claim(claim)
        places = [v.now for v in standing.verdicts if v.now and standing.state == "fresh"]
        if found := next(_matches(claim, places, by_file), None):
            anchor, caller = found
            yield {
                "claim_id": claim["id"],
                "kind": claim["kind"],
                "text": claim["text"],
                "origin": claim["origin"],
                "file": anchor["file"],
                "symbol": anchor.get("symbol"),
                "calls": {"file": calling[caller].file, "symbol": calling[caller].symbol},
            }


def _matches(
    claim: StoredClaim, places: Iterable[Anchor], callers: dict[str, list[str]]
) -> Iterator[tuple[Anchor, SymbolId]]:
    """Yield each of a claim's anchors that is on or around a caller, with that caller."""
    for place in places:
        own = place.get("symbol")
        for symbol in callers.get(place["file"], ()):
            if own == symbol or (claim["authored"] and (not own or symbol.startswith(f"{own}."))):
                yield place, SymbolId(place["file"], symbol)


def _precedence(claim: StoredClaim) -> tuple[bool, bool, str]:
    return not claim["authored"], claim["kind"] == "fact", claim["id"]
