"""Whether a change undoes a commit's work, or only moves, renames or reworks it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from greplica_git.check import token_grams
from greplica_git.check.token_grams import Grams, code_lines, has_logic, mask_names, trigrams
from greplica_git.git.diffs import FileDiff, Hunk
from greplica_git.history.blame.file_blame import Blames, Owners
from greplica_git.history.file_change import EditedFile, LineEdit
from greplica_git.history.fix_tests import Read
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

_CommitDiffs = list[tuple[EditedFile | None, FileDiff]]  # Each with the change to its file, if any.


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
    """Measures one change set against each commit that it may undo. `read` takes a blob id."""

    def __init__(
        self, changes: list[EditedFile], owners: Blames, read: Read, earlier: Iterable[EditedFile]
    ) -> None:
        self._changes, self._owners, self._read_blob = changes, owners, read
        self._earlier = earlier

    def loss(self, commit: str, diffs: _CommitDiffs) -> CommitLoss | None:
        """Return what the change undoes of `commit`, or None if that is too little to report."""
        sides = [hunk.sides() for _, diff in diffs for hunk in diff.each_hunk()]
        old, new = ({gram for side in sides for gram in trigrams(side[n])} for n in (0, 1))
        back, removed = self._find_restored(commit, diffs, new)
        lost, live = self._find_lost(commit, old, {(run.change, run.lines) for run in back})
        if not (lost or back):
            return None
        dropped, restored = (sum(run.size for run in runs) for runs in (lost, back))
        share = (dropped + restored) / (live + (removed if back else 0))
        whole = [run for run in lost + back if run.is_whole]
        is_remnant = not back and dropped < _MIN_REMNANT_SHARE * len(new - old)
        is_part = share < _MIN_BULK_SHARE or is_remnant
        if is_part and not whole:
            return None
        chief = max(whole or lost or back, key=lambda run: (not run.is_moot, run.size))
        is_reversal = bool(back) and share == 1
        return CommitLoss(share, chief.change, chief.lines, is_part, is_reversal, chief.is_moot)

    def _find_restored(
        self, commit: str, diffs: _CommitDiffs, new: Grams
    ) -> tuple[list[_UndoneRun], int]:
        """Return the commit's deletions that are restored, and the size of all its deletions."""
        back, removed = [], 0
        for change, diff in diffs:
            for hunk in diff.each_hunk():
                was, became = hunk.sides()
                unchanged = set(map(unspaced, became))
                if not (gone := [one for one in code_lines(was) if unspaced(one) not in unchanged]):
                    continue
                # A line that was only put elsewhere, or made longer, has no gram of its own.
                removed += (size := len(trigrams(gone) - new) or 1)
                if change and (edit := self._restoring_edit(commit, change, diff, hunk, gone)):
                    is_whole = not code_lines(became) and has_logic(gone) and size >= _MIN_RUN_GRAMS
                    back.append(_UndoneRun(size, change, edit.old, is_whole))
        return back, removed

    def _restoring_edit(
        self, commit: str, change: EditedFile, diff: FileDiff, hunk: Hunk, gone: list[bytes]
    ) -> LineEdit | None:
        """Return the edit that restores deleted lines to where the commit removed them, if any."""
        added = {change.new_plain[at]: edit for edit in change.edits for at in edit.new}
        if not (edits := [added[line] for line in map(unspaced, gone) if line in added]):
            return None
        taken = trigrams(gone)
        if len(taken) >= _MIN_DISTINCTIVE_GRAMS:
            again = taken & self._written - self._removed - trigrams(change.old)
            if len(again) >= _MIN_REFOUND_SHARE * len(taken):
                return edits[0]
        if len(edits) < _MIN_BULK_SHARE * len(gone):
            return None
        owners = self._owners.get(change.path, [])
        if own := [edit for edit in edits if commit in owners[edit.old.start : edit.old.stop]]:
            return own[0]
        moved = (unspaced(line) for each in diff.each_hunk() for line in each.sides()[1])
        if taken <= self._removed and not set(moved).issuperset(map(unspaced, gone)):
            return None  # The change only moves a copy that the commit left.
        then = unspaced(self._read_blob(diff.before) or b"").split(b"\n")
        end = hunk.old + hunk.old_count
        bounds = (max(0, hunk.old - _NEARBY_LINES), hunk.old, end, end + _NEARBY_LINES)
        above, inside, below = ([*filter(is_code, then[a:b])] for a, b in pairwise(bounds))
        seams = [seam for seam in (above[-1:] + inside[:1], inside[-1:] + below[:1]) if seam[1:]]
        old, new = change.old_plain, change.new_plain
        is_back = any(_count_adjacent(new, seam) > _count_adjacent(old, seam) for seam in seams)
        return edits[0] if is_back or not (seams or change.old) else None

    def _find_lost(
        self, commit: str, old: Grams, restored: set[tuple[EditedFile, range]]
    ) -> tuple[list[_UndoneRun], int]:
        """Return the commit's lines that are removed for good, and the size of all its lines."""
        lost, live = [], 0
        for change in self._changes:
            owners = self._owners.get(change.path, [])
            for run, edit in _runs(commit, owners, change.edits):
                lines = change.old[run.start : run.stop]
                live += len(own := trigrams(lines) - old)
                is_cut = edit is not None and not code_lines(change.new[at] for at in edit.new)
                if is_cut and not own and not self._reappears(trigrams(lines)):
                    # The commit only put them here.
                    live += len(own := trigrams(lines))
                if not (edit and own):
                    continue
                bulk = _MIN_BULK_SHARE * len(own)
                if is_reversed := (change, edit.old) in restored:
                    survives = len(own & self._written) >= bulk
                else:
                    survives = self._reappears(own) or self._is_reworked(change, edit, own, old)
                if not survives and len(own & self._written_earlier) < bulk:
                    others = code_lines(change.old[at] for at in edit.old if owners[at] != commit)
                    is_moot = is_cut and len(others) > 2 and not self._reappears(trigrams(others))
                    least = _MIN_RUN_GRAMS - 1 if is_cut else _MIN_RUN_GRAMS
                    is_whole = (is_cut or is_reversed) and has_logic(lines) and len(own) >= least
                    lost.append(_UndoneRun(len(own), change, run, is_whole, is_moot))
        return lost, live

    def _reappears(self, own: Grams) -> bool:
        """Return whether the change adds enough of these grams anywhere, allowing for renames."""
        gone, renamed = self._renaming
        found = sum(gram in self._written or mask_names(gram, gone) in renamed for gram in own)
        return found >= _MIN_REFOUND_SHARE * len(own)

    def _is_reworked(self, change: EditedFile, edit: LineEdit, own: Grams, old: Grams) -> bool:
        """Return whether removed lines give way to as much code, or to code with their names."""
        first, last = edit.old.start - _NEARBY_LINES, edit.old.stop + _NEARBY_LINES
        near = [e for e in change.edits if first <= e.old.stop and e.old.start <= last]
        before = token_grams.tokens(change.old[at] for e in near for at in e.old)
        after = token_grams.tokens(change.new[at] for e in near for at in e.new)
        is_replaced = code_lines(change.new[at] for at in edit.new)
        if is_replaced and len(before) - len(after) < _MAX_SHRINK_SHARE * max(1, len(own) - 2):
            return True
        names = token_grams.names(own) - token_grams.names(old) or token_grams.names(own)
        words = token_grams.words(names)
        long = {name for name in names if len(name) >= _MIN_RARE_NAME_CHARS}
        if words and len(words & token_grams.words(after)) >= _MIN_NAMES_REUSED * len(words):
            return True
        return bool(long) and len(long & self._fresh_names) >= _MIN_NAMES_REUSED * len(long)

    @cached_property
    def _written(self) -> Grams:
        return _all_written(self._changes)

    @cached_property
    def _written_earlier(self) -> Grams:
        return _all_written(self._earlier)

    @cached_property
    def _removed(self) -> Grams:
        pieces = (c.old[e.old.start : e.old.stop] for c in self._changes for e in c.edits)
        return {gram for lines in pieces for gram in trigrams(lines)}

    @cached_property
    def _fresh_names(self) -> set[bytes]:
        """The names in code that the change newly wrote, rather than moved."""
        return token_grams.names(self._written - self._removed)

    @cached_property
    def _renaming(self) -> tuple[set[bytes], Grams]:
        """The names that the change drops, and its added grams with the new names masked."""
        old, new = token_grams.names(self._removed), token_grams.names(self._written)
        brought = new - old
        return old - new, {mask_names(gram, brought) for gram in self._written} - {(b"",) * 3}


def _all_written(changes: Iterable[EditedFile]) -> Grams:
    pieces = (c.new[edit.new.start : edit.new.stop] for c in changes for edit in c.edits)
    return {gram for lines in pieces for gram in trigrams(lines)}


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
    following = [next(filter(is_code, lines[at : at + _NEARBY_LINES]), None) for at in starts]
    return following.count(pair[1])
