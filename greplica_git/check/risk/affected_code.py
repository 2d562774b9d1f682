"""What a change affects in the code graph: tests, dependents, and claims on its callers."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from greplica_git.audit.verdicts import ClaimJudge
from greplica_git.check.affected_claims import as_touched
from greplica_git.check.changed_symbols import CALLABLE_KINDS, ChangedSymbols
from greplica_git.code.calls import code_graph
from greplica_git.code.calls.callers import CallerFinder, SymbolId
from greplica_git.history.change_set import ChangeSet
from greplica_git.schema.objects import Anchor, StoredClaim
from greplica_git.schema.results import CallingClaim, Place

_MAX_CLAIMS = 60


class AffectedCode(NamedTuple):
    tests: list[Place]
    dependents: dict[str, int]  # How many files import each changed file.
    worth_a_look: list[CallingClaim]


def find_affected_code(changes: ChangeSet, listed: Collection[str]) -> AffectedCode:
    """Return a change's tests, dependents and claims on callers, but for the claim ids `listed`."""
    if not (reviewed := changes.reviewed_diffs):
        return AffectedCode([], {}, [])
    changed = ChangedSymbols(changes)
    with code_graph.read(changes.ws, changes.after) as graph:
        callers = CallerFinder(graph)
        tests = changed.tests(callers)
        dependents = {diff.path: len(graph.importers([diff.path])) for diff in reviewed}
        calling: dict[SymbolId, SymbolId] = {}
        for file, symbols in changed.by_file.items():
            for code in (SymbolId(file, s.name) for s in symbols if s.kind in CALLABLE_KINDS):
                for at, how, _ in callers.of(code):
                    if how in ("call", "dispatch") and (at.file, at.symbol) != code:
                        calling.setdefault(SymbolId(at.file, at.symbol or ""), code)
    return AffectedCode(tests, dependents, [*_claims_on_callers(changes, calling, listed)])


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
