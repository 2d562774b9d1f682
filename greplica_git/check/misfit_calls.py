"""The calls that fitted a function's parameters before a change, and no longer do."""

import re
from collections.abc import Iterator

from greplica_git.check.removed_names import BrokenUse
from greplica_git.check.sure_absence import heads_around
from greplica_git.code.calls.callers import unqualified
from greplica_git.code.calls.file_kinds import family_of
from greplica_git.code.logic.signatures import Signature, shape_of_call, signature_of
from greplica_git.code.logic.units import CodeUnit, FileUnits
from greplica_git.history.change_set import ChangeSet
from greplica_git.history.file_change import EditedFile
from greplica_git.store.call_db import CodeGraphDb, CodeLink


def find_misfit_calls(changes: ChangeSet, graph: CodeGraphDb) -> Iterator[BrokenUse]:
    for change in changes.code_edits:
        if family_of(change.path) not in ("python", "script") or not (
            change.before and change.after
        ):
            continue
        with changes.ws.skips.guard(change.path, "comparing its parameters"):
            for unit, old, new in _changed_signatures(change):
                symbol = graph.symbol_at(change.path, unit.name, unit.span.lines[-1] + 1) or ""
                for at in graph.links_to(change.path, symbol):
                    is_sure = at.kind == "call" and _has_one_target(graph, at)
                    if is_sure and (why := _misfit(changes.units_after(at.file), at, old, new)):
                        yield BrokenUse(
                            at.file, at.line, unit.name, f"calls `{symbol}`, which now {why}"
                        )


def _changed_signatures(change: EditedFile) -> Iterator[tuple[CodeUnit, Signature, Signature]]:
    before, after = change.units
    old_lines, new_lines = change.changed_lines
    edited = [*map(before.at, old_lines), *map(after.at, new_lines)]
    for name, owner in dict.fromkeys(
        (unit.name, unit.owner) for unit in edited if unit and unit.name
    ):
        olds, news = ([u for u in side.named(name) if u.owner == owner] for side in (before, after))
        # Of Python's overloads, the last is what runs. Any other namesakes leave it in doubt.
        news = [unit for unit in news if signature_of(unit, after.language)]
        if olds and len(news) == 1:
            old, new = (
                signature_of(olds[-1], before.language),
                signature_of(news[0], after.language),
            )
            if (
                old
                and new
                and old != new
                and set(new.decorators) <= {*old.decorators, "@staticmethod", "@classmethod"}
            ):
                yield news[0], old, new


def _has_one_target(graph: CodeGraphDb, at: CodeLink) -> bool:
    """Return whether a call may be of no other function of that name."""
    namesakes = [name for name in graph.called_at(at) if unqualified(name) == unqualified(at.name)]
    return len(namesakes) == 1


def _misfit(units: FileUnits, at: CodeLink, old: Signature, new: Signature) -> str:
    """Return why a call no longer fits, in any way of reading it by which it did."""
    ancestors = units.ancestors_at(at.line - 1, at.column)
    if not (call := shape_of_call(ancestors)):
        return ""
    if re.search(r"\bTypeError\b|@ts-expect", heads_around(units, at.line, at.column)):
        return ""  # It is meant not to fit.
    label = ancestors[-1].text or b""
    if label.decode(errors="replace") not in at.name.split(".") and b".bind(" in units.source:
        return ""  # Some arguments may be bound already.
    readings = [(old.may_be_bound, new.may_be_bound)]
    # `Base.method(self)` writes what a call on an object leaves out.
    if (
        old.may_be_bound
        and (ancestors[-2].text or b"")
        .rpartition(b".")[0]
        .rpartition(b".")[2]
        .lstrip(b"_")[:1]
        .isupper()
    ):
        readings.append((False, False))
    reasons = [new.misfit(call, now) for was, now in readings if not old.misfit(call, was)]
    return reasons[0] if reasons and all(reasons) else ""
