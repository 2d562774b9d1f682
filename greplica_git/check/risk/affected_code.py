"""What a change affects in the code graph: tests, dependents, and claims on its callers."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from greplica_git.audit.verdicts import ClaimJudge
from greplica_git.check.risk.affected_claims import as_touched
from greplica_git.check.tests_to_run import ChangedCode, select_tests
from greplica_git.code.calls import code_graph, file_kinds
from greplica_git.code.calls.callers import CallerFinder, SymbolId
from greplica_git.code.calls.covering_tests import CoveringTest
from greplica_git.code.syntax import Symbol
from greplica_git.git.diffs import FileDiff
from greplica_git.history.change_set import ChangeSet
from greplica_git.history.fix_tests import read_test_cases
from greplica_git.schema.objects import Anchor, StoredClaim
from greplica_git.schema.results import CallingClaim, Place
from greplica_git.text.paths import is_test, may_hold_tests, role

_MAX_FILES = 100  # Those with the most changed lines are taken.
_MAX_TESTED_CHANGES = 40  # Symbols or files whose tests are looked for.
_MAX_CLAIMS = 60
_CALLABLE_KINDS = ("function", "macro")


class AffectedCode(NamedTuple):
    tests: list[Place]
    dependents: dict[str, int]  # How many files import each changed file.
    worth_a_look: list[CallingClaim]


def find_affected_code(changes: ChangeSet, listed: Collection[str]) -> AffectedCode:
    """Return a change's tests, dependents and claims on callers, but for the claim ids `listed`."""
    if not (reviewed := changes.reviewed_diffs):
        return AffectedCode([], {}, [])
    diffs = [diff for diff in reviewed if diff.hunks and role(diff.path) in ("source", "test")]
    diffs.sort(key=lambda diff: (is_test(diff.path), -sum(diff.counts)))
    del diffs[_MAX_FILES:]
    edits = {diff.path: [*_edited_symbols(changes, diff)] for diff in diffs}
    changed_tests = [test for diff in diffs for test in _edited_tests(changes, diff)]
    # Files take turns, so that one with many edits leaves room for the rest.
    turns = sorted(
        (place, number, file, [symbol.name] if symbol else [])
        for number, (file, symbols) in enumerate(edits.items())
        for place, symbol in enumerate[Symbol | None](symbols or [None])
    )
    changed = [ChangedCode(file, names) for *_, file, names in turns[:_MAX_TESTED_CHANGES]]
    with code_graph.read(changes.ws, changes.after) as graph:
        callers = CallerFinder(graph)
        tests = select_tests(changes.ws, callers, changed, changed_tests).places
        dependents = {diff.path: len(graph.importers([diff.path])) for diff in reviewed}
        calling: dict[SymbolId, SymbolId] = {}
        for file, symbols in edits.items():
            for code in (SymbolId(file, s.name) for s in symbols if s.kind in _CALLABLE_KINDS):
                for at, how, _ in callers.of(code):
                    if how in ("call", "dispatch") and (at.file, at.symbol) != code:
                        calling.setdefault(SymbolId(at.file, at.symbol or ""), code)
    return AffectedCode(tests, dependents, [*_claims_on_callers(changes, calling, listed)])


def _edited_symbols(changes: ChangeSet, diff: FileDiff) -> Iterator[Symbol]:
    """Yield the new, deleted and changed symbols, but not a class for a change to its member."""
    if not file_kinds.family_of(diff.path):
        return
    old, new = changes.before.version(diff.source), changes.after.version(diff.path)
    before, after = old.symbols if old else {}, new.symbols if new else {}
    edited = changes.edited(diff)
    touched = [symbol for symbol in after.values() if edited.touches(symbol.spans)]
    touched += (symbol for name, symbol in before.items() if name not in after)
    owners = {symbol.name.rpartition(".")[0] for symbol in touched}
    for symbol in touched:
        if (name := symbol.name) in owners and symbol.kind not in _CALLABLE_KINDS:
            continue
        if not (old and new and name in before) or old.fingerprint(name) != new.fingerprint(name):
            yield symbol


def _edited_tests(changes: ChangeSet, diff: FileDiff) -> Iterator[CoveringTest]:
    if may_hold_tests(diff.path):
        edited = changes.edited(diff)
        data = changes.after.read(diff.path) or b""
        for name, first, last, _ in read_test_cases(changes.ws, diff.path, data):
            if not edited.find_unchanged((first, last)):
                yield CoveringTest(diff.path, name)


def _claims_on_callers(
    changes: ChangeSet, calling: dict[SymbolId, SymbolId], listed: Collection[str]
) -> Iterator[CallingClaim]:
    """Yield fresh claims on the callers, which `calling` maps to a changed function each."""
    by_file: dict[str, list[str]] = {}
    for file, symbol in calling:
        by_file.setdefault(file, []).append(symbol)
    with changes.ws.store.read() as index:
        over = index.anchors.on_or_around
        ids = {id for file, symbols in by_file.items() for id in over(file, symbols, _MAX_CLAIMS)}
        claims = index.objects.claims(ids.difference(listed)).values()
    judge = ClaimJudge(changes.after)
    for claim in sorted(claims, key=_precedence)[:_MAX_CLAIMS]:
        standing = judge.claim(claim)
        places = [v.now for v in standing.verdicts if v.now and standing.state == "fresh"]
        if found := next(_anchors_on_callers(claim, places, by_file), None):
            anchor, caller = found
            file, symbol = calling[caller]
            yield {**as_touched(claim, anchor), "calls": {"file": file, "symbol": symbol}}


def _anchors_on_callers(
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
