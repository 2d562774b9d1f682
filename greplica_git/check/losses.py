"""Which of a change's differences in behaviour take away something that one commit put there."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from greplica_git.check.fix_diff import FixDiff
from greplica_git.code.logic.comparison import ChangeComparer, ChangedFile, UnitChange
from greplica_git.code.logic.differences import Difference
from greplica_git.code.logic.terms import SourceSpan
from greplica_git.history.blame.file_blame import Owners
from greplica_git.history.file_change import EditedFile
from greplica_git.store.index.blame_queries import CommitSummary
from greplica_git.store.skips import SkipLog
from greplica_git.text.layout import is_code

_MAX_LINES_BESIDE = 2  # If an edit loses more that is no fix's, it removes what the fix served.
_WORD = re.compile(rb"[\w$]+")

Blame = Callable[[EditedFile, Collection[int]], Owners]  # Exact for the lines that are asked for.


class CommitLoss(NamedTuple):
    """What a change undoes of one commit."""

    change: EditedFile  # The file of the first loss.
    lines: range  # The commit's lines there, as positions before the change.
    differences: list[Difference]
    restored: list[str]  # Lines that the commit took out, and that are back.
    is_part: bool  # Some of the commit's work stays.
    is_moot: bool  # The code that it served is deleted with it.


class _Located(NamedTuple):
    difference: Difference
    unit: UnitChange
    change: EditedFile


class LossDetector:
    """Measures one change against each commit that it may undo.

    `examined` are the files that such commits touched. Code may have gone to any of `changes`, or of
    `earlier`, which is read only if some seems to be lost.
    """

    def __init__(
        self,
        examined: list[EditedFile],
        changes: list[EditedFile],
        earlier: Callable[[], Iterable[EditedFile]],
        blame: Blame,
        guarded: Collection[str],
        skips: SkipLog,
    ) -> None:
        self._examined, self._changes, self._earlier = examined, changes, earlier
        self._blame, self._guarded, self._skips = blame, guarded, skips

    def loss(self, commit: CommitSummary, diffs: list[FixDiff], files: int) -> CommitLoss | None:
        """Return what is undone of a commit that changed so many source `files`, or None."""
        is_reversed = len(diffs) == files and all(diff.is_reversed for diff in diffs)
        restored = [
            (diff, hunk)
            for diff in diffs
            for hunk in diff.restored
            if (is_reversed and commit.kind != "minor")
            or self._has_effect(diff.change, hunk.lines, commit.id)
        ]
        if commit.kind == "minor" and not is_reversed:
            return None
        lost = [each for each in self._losses if self._is_of(commit, each, diffs)]
        if commit.kind == "revert":
            back = sum(len(hunk.lines) for _, hunk in restored)
            if not is_reversed and 2 * back <= sum(diff.lines_removed for diff in diffs):
                return None
        lost = [each for each in lost if not self._has_moved(each)]
        if not (commit.security or restored):
            lost = [each for each in lost if not self._is_superseded(each)]
        if not (lost or restored):
            return None
        live = [each for each in lost if not self._is_moot(each)]
        lost = sorted(
            live or lost, key=lambda each: each.difference.code.path != each.change.old_path
        )
        change = lost[0].change if lost else restored[0][0].change
        owners = self._owners[change]
        if lost:
            near = [
                at
                for each in lost
                if each.change is change
                for at in self._lines(each.difference, change)
            ]
            lines = _run_around(
                owners, commit.id, [at for at in near if owners[at] == commit.id] or near, change
            )
        else:
            lines = change.before_position(restored[0][1].at)
        texts = [
            diff.change.new[at].decode(errors="replace").strip()
            for diff, hunk in restored
            for at in hunk.lines
        ]
        is_part = not is_reversed and (
            len(diffs) < files or any(self._keeps_lines(diff, commit.id) for diff in diffs)
        )
        return CommitLoss(
            change,
            lines,
            [each.difference for each in lost],
            texts,
            is_part,
            not (live or restored),
        )

    def rewritten_at(self, commit: str) -> tuple[EditedFile, int] | None:
        """Return where the change edits a commit's code in a unit that is still there, if it does."""
        for change, units in self._units.items():
            owners = self._owners[change]
            kept = {
                at
                for unit in units
                if not unit.is_deleted
                for span in unit.spans
                if span.source is self._files[change].old.source
                for at in span.lines
            }
            if own := [
                at
                for at in change.removed_code()
                if owners[at] == commit
                and at in kept
                and change.old_plain[at] not in change.new_plain
            ]:
                return change, own[0]
        return None

    @cached_property
    def _files(self) -> dict[EditedFile, ChangedFile]:
        return {
            change: ChangedFile(*change.units, *change.changed_lines) for change in self._changes
        }

    @cached_property
    def _units(self) -> dict[EditedFile, list[UnitChange]]:
        comparer = ChangeComparer([*self._files.values()])
        found: dict[EditedFile, list[UnitChange]] = {change: [] for change in self._examined}
        for change in self._examined:
            with self._skips.guard(change.path, "comparing its logic"):
                found[change] = [*comparer.compare(self._files[change])]
        return found

    @cached_property
    def _differences(self) -> list[_Located]:
        units = ((change, unit) for change, found in self._units.items() for unit in found)
        return [_Located(each, unit, change) for change, unit in units for each in unit.differences]

    @cached_property
    def _losses(self) -> list[_Located]:
        return [each for each in self._differences if each.difference.is_loss]

    @cached_property
    def _owners(self) -> dict[EditedFile, Owners]:
        wanted = {change: set(change.changed_lines[0]) for change in self._examined}
        for difference, _, change in self._losses:
            wanted[change].update(self._lines(difference, change))
        return {change: self._blame(change, lines) for change, lines in wanted.items()}

    def _pieces(
        self, difference: Difference, change: EditedFile
    ) -> Iterator[tuple[SourceSpan, range]]:
        """Yield the code in one file that a difference is about, with the lines that stand for it."""
        for span in (difference.code, *difference.causes):
            if span.source is self._files[change].old.source:
                yield span, span.lines if span == difference.code else span.lines[:1]

    def _lines(self, difference: Difference, change: EditedFile) -> list[int]:
        return [
            at
            for _, lines in self._pieces(difference, change)
            for at in lines
            if at < len(change.old)
        ]

    def _is_of(self, commit: CommitSummary, loss: _Located, diffs: list[FixDiff]) -> bool:
        """Return whether a commit wrote what is lost."""
        difference, unit, change = loss
        own, owners = [diff for diff in diffs if diff.change is change], self._owners[change]
        for span, lines in self._pieces(difference, change):
            for at in lines:
                if at < len(owners) and owners[at] == commit.id and is_code(change.old[at]):
                    if all(diff.wrote(span, change.old[at]) for diff in own):
                        return True
        return any(diff.once_wrote(difference.code, unit.name) for diff in own)

    def _has_effect(self, change: EditedFile, lines: list[int], commit: str) -> bool:
        """Return whether lines that are back make the code do something that it did not."""
        new = self._files[change].new.source
        for difference, _, where in self._differences:
            for span in (difference.code, difference.other) if where is change else ():
                if span and span.source is new and not set(lines).isdisjoint(span.lines):
                    return True
        units = {unit for at in lines if (unit := self._files[change].new.at(at))}
        return (
            any(not self._files[change].old.named(unit.name) for unit in units if unit.name)
            and len(lines) > 2
        )

    def _has_moved(self, loss: _Located) -> bool:
        """Return whether code outside its unit gains every name and constant of what is lost."""
        difference, unit, _ = loss
        if difference.kind in ("misgoverns", "reordered"):
            return False
        gained = self._gained_words.copy()
        for span in dict.fromkeys(unit.spans):
            for change, file in self._files.items():
                for side, lines, edited, sign in (
                    (file.old, change.old, file.old_lines, 1),
                    (file.new, change.new, file.new_lines, -1),
                ):
                    if span.source is side.source:
                        within = span.lines
                        for word in _words(lines[at] for at in edited if at in within):
                            gained[word] += sign
        words = {word.encode() for word in difference.words}
        return bool(words) and all(gained[word] > 0 for word in words)

    @cached_property
    def _gained_words(self) -> Counter[bytes]:
        gained: Counter[bytes] = Counter()
        for change in (*self._changes, *self._earlier()):
            old, new = change.changed_lines
            gained.update(_words(change.new[at] for at in new))
            gained.subtract(_words(change.old[at] for at in old))
        return gained

    def _is_superseded(self, loss: _Located) -> bool:
        """Return whether the edit that loses something brings in a new idea of its own."""
        import os

        difference, unit, change = loss
        new, lines = self._files[change].new.source, self._lines(difference, change)
        is_local = difference.kind not in ("misgoverns", "reordered") and not os.environ.get("UNIT")
        near = {
            at for edit in change.edits if not set(lines).isdisjoint(edit.old) for at in edit.new
        }
        for each in unit.differences:
            if (
                each.kind == "added"
                and each.words
                and not (
                    is_local
                    and near
                    and each.code.source is new
                    and near.isdisjoint(each.code.lines)
                )
            ):
                if not is_local or near:
                    if not any(word in old for word in each.words for old in difference.words):
                        return True
        return False

    def _is_moot(self, loss: _Located) -> bool:
        """Return whether a loss is part of a larger one, of code that was no fix."""
        difference, unit, change = loss
        if unit.is_deleted:
            return True
        owners, lines = self._owners[change], self._lines(difference, change)
        around = {
            at for edit in change.edits if not set(lines).isdisjoint(edit.old) for at in edit.old
        }
        others = (
            each.difference
            for each in self._losses
            if each.change is change and each.difference.kind.endswith("gone")
        )
        lost = {at for each in others for at in self._lines(each, change)[:1] if at in around}
        return sum(owners[at] not in self._guarded for at in lost) > _MAX_LINES_BESIDE

    def _keeps_lines(self, diff: FixDiff, commit: str) -> bool:
        change = diff.change
        cut = {
            at
            for edit in change.edits
            if not any(is_code(change.new[n]) for n in edit.new)
            for at in edit.old
        }
        return any(
            owner == commit and at not in cut and is_code(change.old[at])
            for at, owner in enumerate(self._owners[change])
        )


def _words(lines: Iterable[bytes]) -> list[bytes]:
    return _WORD.findall(b"\n".join(filter(is_code, lines)))


def _run_around(owners: Owners, commit: str, lines: list[int], change: EditedFile) -> range:
    """Return the commit's run of edited lines that holds the first of some lines."""
    first = last = min(lines)
    edited = {at for at in (*change.removed(), *lines) if at < len(owners) and owners[at] == commit}
    while first - 1 in edited:
        first -= 1
    while last + 1 in edited:
        last += 1
    return range(first, last + 1)
