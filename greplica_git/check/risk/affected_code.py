"""What a change reaches in the code graph: tests, dependents, and claims on its callers."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from greplica_git.audit.verdicts import ClaimJudge
from greplica_git.check import tests_to_run
from greplica_git.code.calls import code_graph, file_kinds
from greplica_git.code.calls.callers import CallerFinder, SymbolId
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.syntax import Symbol
from greplica_git.code.workspace import Workspace
from greplica_git.git.diffs import FileDiff
from greplica_git.history.change_set import ChangeSet
from greplica_git.history.fix_tests import read_test_cases
from greplica_git.schema.objects import Anchor, StoredClaim
from greplica_git.schema.results import CallingClaim, Place
from greplica_git.text.paths import is_test, may_hold_tests, role

MAX_FILES = 100  # The most changed.
_MOST_CHANGES = 40  # Whose tests are looked for.
_MOST_CLAIMS = 60
_FUNCTIONS = ("function", "macro")


class Reached(NamedTuple):
    tests: list[Place]
    dependents: dict[str, int]  # By changed file.
    worth_a_look: list[CallingClaim]


def reached(ws: Workspace, changes: ChangeSet, stale: Collection[str]) -> Reached:
    """`stale` are the ids of claims that the report has already."""
    if not changes.reviewed_diffs:
        return Reached([], {}, [])
    diffs = [p for p in changes.reviewed_diffs if p.hunks and role(p.path) in ("source", "test")]
    diffs.sort(key=lambda diff: (is_test(diff.path), -sum(diff.counts)))
    del diffs[MAX_FILES:]
    edits = {diff.path: [*_edited(changes, diff)] for diff in diffs}
    changed_tests = [test for diff in diffs for test in _edited_tests(ws, changes, diff)]
    # Files take turns, so that one with many edits leaves room for the rest.
    turns = sorted(
        (place, number, file, [symbol.name] if symbol else [])
        for number, (file, symbols) in enumerate(edits.items())
        for place, symbol in enumerate[Symbol | None](symbols or [None])
    )
    changed = [tests_to_run.ChangedCode(file, names) for *_, file, names in turns[:_MOST_CHANGES]]
    with code_graph.read(ws, changes.after) as graph:
        callers = CallerFinder(graph)
        tests = tests_to_run.select_tests(ws, callers, changed, changed_tests).places
        dependents = {
            diff.path: len(graph.importers([diff.path])) for diff in changes.reviewed_diffs
        }
        calling: dict[SymbolId, SymbolId] = {}
        for file, symbols in edits.items():
            for code in (SymbolId(file, each.name) for each in symbols if each.kind in _FUNCTIONS):
                for at, how, _ in callers.of(code):
                    if how in ("call", "dispatch") and (at.file, at.symbol) != code:
                        calling.setdefault(SymbolId(at.file, at.symbol or ""), code)
    return Reached(tests, dependents, [*_claims(ws, changes, calling, stale)])


def _edited(changes: ChangeSet, diff: FileDiff) -> Iterator[Symbol]:
    """The symbols that are new, gone or have other code, but not a class for its method's sake."""
    if not file_kinds.family_of(diff.path):
        return
    old, new = changes.before.version(diff.source), changes.after.version(diff.path)
    before, after, sides = (
        old.symbols if old else {},
        new.symbols if new else {},
        changes.edited(diff),
    )
    touched = [symbol for symbol in after.values() if sides.touches(symbol.spans)]
    touched += (symbol for name, symbol in before.items() if name not in after)
    owners = {symbol.name.rpartition(".")[0] for symbol in touched}
    for symbol in touched:
        if (name := symbol.name) in owners and symbol.kind not in _FUNCTIONS:
            continue
        if not (old and new and name in before) or old.fingerprint(name) != new.fingerprint(name):
            yield symbol


def _edited_tests(ws: Workspace, changes: ChangeSet, diff: FileDiff) -> Iterator[CoveringTest]:
    if may_hold_tests(diff.path):
        sides = changes.edited(diff)
        data = changes.after.read(diff.path) or b""
        for name, first, last, _ in read_test_cases(ws, diff.path, data):
            if not sides.find_unchanged((first, last)):
                yield CoveringTest(diff.path, name)


def _claims(
    ws: Workspace, changes: ChangeSet, calling: dict[SymbolId, SymbolId], stale: Collection[str]
) -> Iterator[CallingClaim]:
    """`calling` has, by caller, a changed function that it calls. Written claims come first."""
    by_file: dict[str, list[str]] = {}
    for file, symbol in calling:
        by_file.setdefault(file, []).append(symbol)
    with ws.store.read() as index:
        over = index.anchors.on_or_around
        ids = {id for file, symbols in by_file.items() for id in over(file, symbols, _MOST_CLAIMS)}
        claims = index.objects.claims(ids.difference(stale)).values()
    judge = ClaimJudge(changes.after)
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
