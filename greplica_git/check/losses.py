"""Whether a change undoes a commit's work, or only moves, renames or reworks it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from greplica_git.check import token_grams
from greplica_git.check.token_grams import Gram
from greplica_git.git.diffs import FileDiff, Hunk
from greplica_git.history.blame.file_blame import Owners
from greplica_git.history.file_change import EditedFile, LineEdit
from greplica_git.text.layout import is_code, unspaced

_MIN_BULK_SHARE = 0.7  # The share of some code that counts as nearly all of it.
_MIN_REMNANT_SHARE = 0.25  # Of a commit's added code. Removing less is only a partial loss.
_MIN_REFOUND_SHARE = 0.4  # Share of removed grams that must be added again somewhere.
_MIN_NAMES_REUSED = 0.6  # Share of removed lines' names that a rework must use.
_MAX_SHRINK_SHARE = 0.5  # Share of the removed tokens by which a rework may be shorter.
_MIN_RUN_GRAMS = 4  # Changing one token changes three grams.
_MIN_DISTINCTIVE_GRAMS = 20  # So many count as restored anywhere in the file.
_MIN_RARE_NAME_CHARS = 8  # A name this long does not recur by chance.
_NEARBY_LINES = 10


class CommitLoss(NamedTuple):
    """How much of a commit's work a change undoes, and the main place where it does."""

    share: float  # Of what is left of the commit's work.
    change: EditedFile
    lines: range  # Positions before the change.
    is_part: bool  # Much of that work stays.
    is_reversal: bool  # All that the commit removed is back, and all that it added is gone.
    is_moot: bool  # The code that its lines served is deleted with them.


class _UndoneRun(NamedTuple):
    """One run of lines where a commit's code is removed, or what it deleted is restored."""

    size: int  # In grams.
    change: EditedFile
    lines: range
    is_whole: bool  # A statement or a hunk is undone, and nothing new is in its place.
    is_moot: bool = False


class LossDetector:
    """Measures one change set against each commit that it may undo."""

    def __init__(
        self,
        changes: list[EditedFile],
        owners: dict[str, Owners],
        read_blob: Callable[[str], bytes | None],
        earlier: Iterable[EditedFile] = (),
    ) -> None:
        self._changes, self._owners, self._read_blob = changes, owners, read_blob
        self._earlier = earlier

    def loss(
        self, commit: str, diffs: list[tuple[EditedFile | None, FileDiff]]
    ) -> CommitLoss | None:
        """Return what is undone of `commit`, given its diffs, each with the change to its file."""
        sides = [hunk.sides() for _, diff in diffs for hunk in diff.each_hunk()]
        old, new = (
            {gram for side in sides for gram in token_grams.trigrams(side[n])} for n in (0, 1)
        )
        back, removed = self._find_restored(commit, diffs, new)
        lost, live = self._find_lost(commit, old, {(piece.change, piece.lines) for piece in back})
        if not (lost or back):
            return None
        dropped, restored = (sum(piece.size for piece in pieces) for pieces in (lost, back))
        share = (dropped + restored) / (live + (removed if back else 0))
        whole = [piece for piece in lost + back if piece.is_whole]
        is_part = share < _MIN_BULK_SHARE or (
            not back and dropped < _MIN_REMNANT_SHARE * len(new - old)
        )
        if is_part and not whole:
            return None
        chief = max(whole or lost or back, key=lambda piece: (not piece.is_moot, piece.size))
        is_reversal = bool(back) and share == 1
        return CommitLoss(share, chief.change, chief.lines, is_part, is_reversal, chief.is_moot)

    def _find_restored(
        self, commit: str, diffs: list[tuple[EditedFile | None, FileDiff]], new: set[Gram]
    ) -> tuple[list[_UndoneRun], int]:
        """Return the commit's deletions that are restored, and the size of all its deletions."""
        back, removed = [], 0
        for change, diff in diffs:
            moved = {unspaced(line) for hunk in diff.each_hunk() for line in hunk.sides()[1]}
            for hunk in diff.each_hunk():
                was, became = hunk.sides()
                kept = set(map(unspaced, became))
                if not (
                    gone := [
                        line for line in token_grams.code_lines(was) if unspaced(line) not in kept
                    ]
                ):
                    continue
                # A line that was only put elsewhere, or made longer, has no gram of its own.
                removed += (size := len(token_grams.trigrams(gone) - new) or 1)
                if change and (
                    edit := self._restoring_edit(commit, change, diff, hunk, gone, moved)
                ):
                    is_whole = (
                        not token_grams.code_lines(became)
                        and token_grams.has_logic(gone)
                        and size >= _MIN_RUN_GRAMS
                    )
                    back.append(_UndoneRun(size, change, edit.old, is_whole))
        return back, removed

    def _restoring_edit(
        self,
        commit: str,
        change: EditedFile,
        diff: FileDiff,
        hunk: Hunk,
        gone: list[bytes],
        moved: set[bytes],
    ) -> LineEdit | None:
        """Return the edit that restores deleted lines to where the commit removed them, if any."""
        added = {change.new_plain[at]: edit for edit in change.edits for at in edit.new}
        if not (edits := [added[line] for line in map(unspaced, gone) if line in added]):
            return None
        taken = token_grams.trigrams(gone)
        if len(taken) >= _MIN_DISTINCTIVE_GRAMS:
            again = taken & self._written - self._removed - token_grams.trigrams(change.old)
            if len(again) >= _MIN_REFOUND_SHARE * len(taken):
                return edits[0]
        if len(edits) < _MIN_BULK_SHARE * len(gone):
            return None
        owners = self._owners.get(change.path, [])
        if own := [edit for edit in edits if commit in owners[edit.old.start : edit.old.stop]]:
            return own[0]
        if taken <= self._removed and not moved.issuperset(map(unspaced, gone)):
            return None  # The change only moves a copy that the commit left.
        then, end = (
            unspaced(self._read_blob(diff.before) or b"").split(b"\n"),
            hunk.old + hunk.old_count,
        )
        above, inside, below = (
            list(filter(is_code, then[max(0, first) : last]))
            for first, last in (
                (hunk.old - _NEARBY_LINES, hunk.old),
                (hunk.old, end),
                (end, end + _NEARBY_LINES),
            )
        )
        seams = [seam for seam in (above[-1:] + inside[:1], inside[-1:] + below[:1]) if seam[1:]]
        is_back = any(
            _count_adjacent(change.new_plain, s) > _count_adjacent(change.old_plain, s)
            for s in seams
        )
        return edits[0] if is_back or not (seams or change.old) else None

    def _find_lost(
        self, commit: str, old: set[Gram], restored: set[tuple[EditedFile, range]]
    ) -> tuple[list[_UndoneRun], int]:
        """Return the commit's lines that are removed for good, and the size of all its lines."""
        lost, live = [], 0
        for change in self._changes:
            owners = self._owners.get(change.path, [])
            for run, edit in _runs(commit, owners, change.edits):
                lines = change.old[run.start : run.stop]
                live += len(own := token_grams.trigrams(lines) - old)
                is_cut = edit is not None and not token_grams.code_lines(
                    change.new[at] for at in edit.new
                )
                if is_cut and not own and not self._reappears(token_grams.trigrams(lines)):
                    # The commit only put them here.
                    live += len(own := token_grams.trigrams(lines))
                if not (edit and own):
                    continue
                if is_reversed := (change, edit.old) in restored:
                    is_lost = len(own & self._written) < _MIN_BULK_SHARE * len(own)
                else:
                    is_lost = not (
                        self._reappears(own) or self._is_reworked(change, edit, own, old)
                    )
                if is_lost and len(own & self._written_earlier) < _MIN_BULK_SHARE * len(own):
                    others = token_grams.code_lines(
                        change.old[at] for at in edit.old if owners[at] != commit
                    )
                    is_moot = (
                        is_cut
                        and len(others) > 2
                        and not self._reappears(token_grams.trigrams(others))
                    )
                    is_whole = token_grams.has_logic(lines) and len(own) >= (
                        _MIN_RUN_GRAMS - 1 if is_cut else _MIN_RUN_GRAMS
                    )
                    is_whole &= is_cut or is_reversed
                    lost.append(_UndoneRun(len(own), change, run, is_whole, is_moot))
        return lost, live

    def _reappears(self, own: set[Gram]) -> bool:
        """Return whether the change adds enough of these grams anywhere, allowing for renames."""
        gone, renamed = self._renaming
        found = sum(
            gram in self._written or token_grams.mask_names(gram, gone) in renamed for gram in own
        )
        return found >= _MIN_REFOUND_SHARE * len(own)

    def _is_reworked(
        self, change: EditedFile, edit: LineEdit, own: set[Gram], old: set[Gram]
    ) -> bool:
        """Return whether removed lines give way to as much code, or to code with their names."""
        first, last = edit.old.start - _NEARBY_LINES, edit.old.stop + _NEARBY_LINES
        near = [e for e in change.edits if first <= e.old.stop and e.old.start <= last]
        before = token_grams.tokens(change.old[at] for e in near for at in e.old)
        after = token_grams.tokens(change.new[at] for e in near for at in e.new)
        is_replaced = token_grams.code_lines(change.new[at] for at in edit.new)
        if is_replaced and len(before) - len(after) < _MAX_SHRINK_SHARE * max(1, len(own) - 2):
            return True
        names = token_grams.names(own) - token_grams.names(old) or token_grams.names(own)
        words, long = (
            token_grams.words(names),
            {name for name in names if len(name) >= _MIN_RARE_NAME_CHARS},
        )
        if words and len(words & token_grams.words(after)) >= _MIN_NAMES_REUSED * len(words):
            return True
        return bool(long) and len(long & self._fresh_names) >= _MIN_NAMES_REUSED * len(long)

    @cached_property
    def _written(self) -> set[Gram]:
        return _all_written(self._changes)

    @cached_property
    def _written_earlier(self) -> set[Gram]:
        return _all_written(self._earlier)

    @cached_property
    def _removed(self) -> set[Gram]:
        pieces = (c.old[e.old.start : e.old.stop] for c in self._changes for e in c.edits)
        return {gram for lines in pieces for gram in token_grams.trigrams(lines)}

    @cached_property
    def _fresh_names(self) -> set[bytes]:
        """The names in code that the change newly wrote, rather than moved."""
        return token_grams.names(self._written - self._removed)

    @cached_property
    def _renaming(self) -> tuple[set[bytes], set[Gram]]:
        """The names that the change drops, and its added grams with the new names masked."""
        old, new = token_grams.names(self._removed), token_grams.names(self._written)
        brought = new - old
        return old - new, {token_grams.mask_names(gram, brought) for gram in self._written} - {
            (b"",) * 3
        }


def _all_written(changes: Iterable[EditedFile]) -> set[Gram]:
    pieces = (c.new[edit.new.start : edit.new.stop] for c in changes for edit in c.edits)
    return {gram for lines in pieces for gram in token_grams.trigrams(lines)}


def _runs(
    commit: str, owners: Owners, edits: list[LineEdit]
) -> Iterator[tuple[range, LineEdit | None]]:
    """Yield each run of the commit's consecutive lines, with the edit that covers it or None."""
    if commit not in owners:
        return
    edit_of = {at: edit for edit in edits for at in edit.old}
    own = enumerate(at for at, owner in enumerate(owners) if owner == commit)
    for (_, edit), run in groupby(own, lambda pair: (pair[1] - pair[0], edit_of.get(pair[1]))):
        places = [at for _, at in run]
        yield range(places[0], places[-1] + 1), edit


def _count_adjacent(lines: list[bytes], pair: list[bytes]) -> int:
    """Count how often `pair[1]` is the next line of code after `pair[0]`."""
    starts = (at + 1 for at, line in enumerate(lines) if line == pair[0])
    return sum(
        next(filter(is_code, lines[at : at + _NEARBY_LINES]), None) == pair[1] for at in starts
    )
