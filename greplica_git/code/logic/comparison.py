"""Pairing each unit that a change edits with what it became, and comparing the two."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from greplica_git.code.logic.behaviour import SharedLogic
from greplica_git.code.logic.boolean import TooComplex
from greplica_git.code.logic.condition_differences import TestComparison
from greplica_git.code.logic.differences import Difference, StepComparison
from greplica_git.code.logic.evaluation import Evaluator
from greplica_git.code.logic.order_differences import find_reordered
from greplica_git.code.logic.terms import UNDEFINED, SourceSpan, Term, names_in, parameter_names
from greplica_git.code.logic.units import CodeUnit, FileUnits
from greplica_git.code.logic.idioms import is_standard

_WORD = re.compile(r"[\w$#]+")


class ChangedFile(NamedTuple):
    """A file's two versions, and the positions of the lines that differ in each."""

    old: FileUnits
    new: FileUnits
    old_lines: list[int]
    new_lines: list[int]


class UnitChange(NamedTuple):
    """What became of one unit."""

    name: str
    differences: list[Difference]
    is_deleted: bool
    spans: list[SourceSpan]  # All that was compared, in both versions.
    lost_parameters: frozenset[str] = frozenset()


class ChangeComparer:
    """Compares the units of one change, following code into and out of any of its files."""

    def __init__(self, files: list[ChangedFile]) -> None:
        self._files = files
        self._named: Callable[[FileUnits, str], list[CodeUnit]] = cache(FileUnits.named)

    def compare(self, file: ChangedFile) -> Iterator[UnitChange]:
        """Yield the change to each unit of a file that has an edited line."""
        old, new = file.old, file.new
        if not old.root or not (new.root or not new.source):
            yield self._by_lines(file, file.old_lines, file.new_lines)
            return
        edited, written = _units_at(old, file.old_lines), _units_at(new, file.new_lines)
        for unit in written:
            earlier = unit.name and self._namesake(unit, new, old)
            edited += [earlier] if earlier and earlier not in edited else []
        changes, followed = [], list[SourceSpan]()
        for unit in filter(lambda unit: unit.name, edited):
            changes.append((unit, change := self._compare_unit(file, unit)))
            followed += () if change.is_deleted else (s for s in change.spans if s != unit.span)
        loose = [
            _block(side, [u for u in units if not u.name])
            for side, units in ((old, edited), (new, written))
        ]
        if loose[0].parts or loose[1].parts:
            try:
                change = self._compare_terms("", file, loose[0], new, loose[1])
            except (TooComplex, RecursionError):
                change = UnitChange("", [], False, [])
            yield change
            followed += change.spans
        for unit, change in changes:
            # A helper that is gone has been judged as a part of its callers.
            if not (change.is_deleted and any(map(unit.span.contains, followed))):
                yield change

    def _compare_unit(self, file: ChangedFile, unit: CodeUnit) -> UnitChange:
        home, now = self._successor(file, unit) or (file.new, None)
        try:
            if now and now.node.has_error and not unit.node.has_error:
                return UnitChange(unit.name, [], False, [])  # It is halfway through being written.
            after = home.term(now) if now else _block(home, [])
            change = self._compare_terms(unit.name, file, file.old.term(unit), home, after)
        except (TooComplex, RecursionError):
            within = unit.span.lines
            change = self._by_lines(
                file, [at for at in file.old_lines if at in within], file.new_lines
            )
        return change._replace(is_deleted=not now)

    def _by_lines(self, file: ChangedFile, old: list[int], new: list[int]) -> UnitChange:
        return self._compare_terms(
            "", file, file.old.lines_term(old), file.new, file.new.lines_term(new)
        )

    def _compare_terms(
        self, name: str, file: ChangedFile, before: Term, home: FileUnits, after: Term
    ) -> UnitChange:
        logic, old_words = SharedLogic(), names_in(before)

        def old_helper(name: str, is_member: bool) -> Term | None:
            """Follow what the change took away. What stays is judged on its own."""
            if name in new_words:
                return None
            found = self._find(name, file.old, "old", before)
            is_local = found and before.span.contains(found.span)
            return (
                found if is_local or (found and not self._find(name, home, "new", after)) else None
            )

        def new_helper(name: str, is_member: bool) -> Term | None:
            """Follow what the unit did not use before. Another's `get` or `add` is not ours."""
            is_known = name in old_words or (is_member and is_standard(name))
            return None if is_known else self._find(name, home, "new", after)

        new_words = names_in(after)
        old = Evaluator(logic, cache(old_helper), file.old.language).run(before, {})
        old_words |= {
            word
            for span in old.inlined
            for word in _WORD.findall(span.text)
            if self._stays(word, file, home)
        }
        new = Evaluator(logic, cache(new_helper), home.language).run(after, _renamed(before, after))
        own = (
            part.span
            for term in (before, after)
            for part in (term.parts if term.kind == "block" else [term])
        )
        steps = StepComparison(old, new)
        found = chain(
            steps.differences(),
            TestComparison(logic, steps).differences(),
            find_reordered(logic, old, new),
        )
        return UnitChange(
            name,
            [*dict.fromkeys(found)],
            False,
            [*own, *old.inlined, *new.inlined],
            _lost_parameters(before, after),
        )

    def _stays(self, name: str, file: ChangedFile, home: FileUnits) -> bool:
        return name.encode() in home.source and bool(
            self._named(file.old, name) and self._named(home, name)
        )

    def _find(self, name: str, near: FileUnits, side: str, user: Term) -> Term | None:
        """Return the definition of a name in one side of the change, trying `near` first."""
        others = (getattr(file, side) for file in self._files)
        for units in (near, *(each for each in others if each is not near)):
            found = self._named(units, name) if name.encode() in units.source else []
            if seen := [
                unit
                for unit in found
                if not unit.scope or unit.scope.contains(user.span) or user.span.contains(unit.span)
            ]:
                term = units.term(seen[-1])
                return None if term[:2] == ("constant", UNDEFINED) else term  # Only declared.
        return None

    def _namesake(self, unit: CodeUnit, home: FileUnits, other: FileUnits) -> CodeUnit | None:
        """Return the unit of the same name and owner in another version, or the likest of several."""
        found = [each for each in self._named(other, unit.name) if each.owner == unit.owner]
        if len(found) < len(
            own := [u for u in self._named(home, unit.name) if u.owner == unit.owner]
        ):
            found = [each for each in found if _likest(each, own) == unit]
        return _likest(unit, found)

    def _successor(self, file: ChangedFile, unit: CodeUnit) -> tuple[FileUnits, CodeUnit] | None:
        """Return what a unit became: its namesake here, or else one that the change wrote."""
        if found := self._namesake(unit, file.old, file.new):
            return file.new, found
        words, best = set(_WORD.findall(unit.span.text)), []
        for other in self._files:
            written = other.new.words_at(other.new_lines)
            if unit.name in written or 2 * len(words & written) > len(words):
                for each in _units_at(other.new, other.new_lines):
                    if each.name and not self._namesake(each, other.new, other.old):
                        best.append(
                            (each.name == unit.name, _likeness(unit, each), other.new, each)
                        )
        is_named, likeness, *found_ = max(
            best, key=lambda row: row[:2], default=(False, 0, None, None)
        )
        return (found_[0], found_[1]) if is_named or likeness > 0.5 else None


def _units_at(units: FileUnits, lines: Iterable[int]) -> list[CodeUnit]:
    return list({unit.span.start: unit for unit in map(units.at, lines) if unit}.values())


def _block(units: FileUnits, statements: list[CodeUnit]) -> Term:
    whole = [unit for unit in statements if not unit.node.has_error]
    return Term(
        "block", "", tuple(map(units.term, whole)), SourceSpan(units.path, units.source, 0, 0)
    )


def _likeness(one: CodeUnit, other: CodeUnit) -> float:
    """Return the share of two units' words that both have."""
    ours, theirs = ({*_WORD.findall(unit.span.text)} for unit in (one, other))
    return len(ours & theirs) / len(ours | theirs)


def _likest(unit: CodeUnit, others: list[CodeUnit]) -> CodeUnit | None:
    def rank(other: CodeUnit) -> tuple[float, int]:
        return _likeness(unit, other), -abs(unit.span.start - other.span.start)

    return max(others, key=rank) if others[1:] else next(iter(others), None)


def _renamed(before: Term, after: Term) -> dict[str, str]:
    """Map each renamed parameter to its old name."""
    if (before.kind, after.kind) != ("function", "function"):
        return {}
    old, new = parameter_names(before), parameter_names(after)
    pairs = zip(new, old, strict=False)
    return {now: was for now, was in pairs if now not in old and was not in new}


def _lost_parameters(before: Term, after: Term) -> frozenset[str]:
    if (before.kind, after.kind) != ("function", "function"):
        return frozenset()
    kept = {*parameter_names(after), *_renamed(before, after).values()}
    return frozenset(parameter_names(before)) - kept
