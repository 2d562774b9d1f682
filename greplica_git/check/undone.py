"""Detection of the fixes that a change removes, and of the reverted work that it restores."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from greplica_git.code.workspace import Workspace
from greplica_git.git import commits
from greplica_git.history.blame.copies import CopyFollower
from greplica_git.history.blame.file_blame import BlameReader, Owners
from greplica_git.history.file_change import EditedFile
from greplica_git.history.fix_tests import EditedTests, FixTestFinder, Read
from greplica_git.schema.results import Place, UndoneWork
from greplica_git.store.index.blame_queries import CommitSummary
from greplica_git.text.escaping import shorten
from greplica_git.text.layout import is_code, line_key
from greplica_git.text.paths import is_source

if TYPE_CHECKING:
    from greplica_git.check.losses import Blame, CommitLoss, LossDetector

_MAX_EXPLANATION_CHARS = 420
_CALLED = rb"\b(\w{3,80})\("


class RewrittenFix(NamedTuple):
    """A fix whose lines a change edits, though all that it does seems to survive."""

    commit: CommitSummary
    file: str
    line: int  # After the change.
    tests: list[Place]


class GuardVerdict(NamedTuple):
    undone: list[UndoneWork]  # The gravest first.
    rewritten: list[RewrittenFix]


class FixGuard:
    """Checks one change from the commit `base`.

    `read` returns a file's content before the change, and `blame` its lines' commits.
    """

    def __init__(
        self, ws: Workspace, history: BlameReader, base: str, read: Read, blame: "Blame"
    ) -> None:
        self._ws, self._history, self._base, self._read = ws, history, base, read
        self._plain_blame, self._copies = blame, CopyFollower(ws, history)

    def judge(
        self, changes: list[EditedFile], earlier: Callable[[], Iterable[EditedFile]] = tuple
    ) -> GuardVerdict:
        """Return what became of past fixes and reverts. Code in `earlier` changes is not lost."""
        source = [c for c in changes if is_source(c.old_path) and c.changed_lines != ([], [])]
        suspects = {change: self._suspects(change) for change in source}
        known = self._history.summaries(id for ids in suspects.values() for id in ids)
        fixes = {id: known[id] for id in sorted(known) if known[id].kind}
        # What came later, or on another branch, is not this change's to keep.
        for id in commits.rev_list(self._ws.repo, fixes, without=[self._base]) if fixes else ():
            fixes.pop(id, None)
        if not fixes:
            return GuardVerdict([], [])
        from greplica_git.check.losses import LossDetector

        examined = [change for change, ids in suspects.items() if not ids.isdisjoint(fixes)]
        detector = LossDetector(
            fixes, examined, changes, earlier, self._blame, self._read, self._ws
        )
        losses = dict(self._losses(detector, fixes, examined))
        guarded = (id for id, fix in fixes.items() if fix.kind == "fix" and id not in losses)
        rewritten = {id: place for id in guarded if (place := detector.rewritten_at(id))}
        finder = FixTestFinder(self._ws, self._history, self._read)
        tests = finder.find_all([fixes[id] for id in (*losses, *rewritten)], by_name=bool(losses))
        edited = EditedTests(self._ws, changes)
        undone = (self._undone(fixes[id], loss, tests[id], edited) for id, loss in losses.items())
        return GuardVerdict(
            sort_by_severity(filter(None, undone)),
            [
                RewrittenFix(
                    fixes[id],
                    change.path,
                    change.after_position(at) + 1,
                    edited.after_change(tests[id])[0],
                )
                for id, (change, at) in rewritten.items()
            ],
        )

    def _blame(self, change: EditedFile, wanted: Collection[int]) -> Owners:
        return self._copies.through_copy(change, self._plain_blame(change, wanted), wanted)

    def _suspects(self, change: EditedFile) -> set[str]:
        """Return the commits that a file's change may undo, by its lines alone."""
        touched = [at for at in change.disturbed_lines() if is_code(change.old[at])]
        owners = self._blame(change, touched) if touched else []
        with self._ws.store.read() as index:
            number = index.history.find_file(change.old_path)[0]
            keys = {line_key(change.new[at]) for at in change.added()}
            others = index.lines.fixes_removing(number, keys)
            others += index.lines.security_fixes(number) if touched else ()
        return {*others, *filter(None, (owners[at] for at in touched))}

    def _losses(
        self, detector: "LossDetector", fixes: dict[str, CommitSummary], examined: list[EditedFile]
    ) -> "Iterator[tuple[str, CommitLoss]]":
        from greplica_git.check.fix_diff import FixDiff

        diffs = {
            id: [diff for diff in found if is_source(diff.path) and diff.hunks]
            for id, found in self._history.diffs(fixes).items()
        }
        paths = {diff.path for found in diffs.values() for diff in found}
        with self._ws.store.read() as index:
            latest = {
                p: index.history.find_file(p)[1] for p in paths | {c.old_path for c in examined}
            }
        changed = {latest[change.old_path]: change for change in examined}
        read = self._history.blobs.read
        for id, found in diffs.items():
            own = [
                FixDiff(d, changed[latest[d.path]], read)
                for d in found
                if latest[d.path] in changed
            ]
            if loss := detector.loss(fixes[id], own, len(found)):
                yield id, loss

    def _undone(
        self, commit: CommitSummary, loss: "CommitLoss", tests: list[Place], edited: EditedTests
    ) -> UndoneWork | None:
        from greplica_git.check.loss_wording import describe

        surviving, weakened = edited.after_change(tests)
        if loss.is_moot and (weakened or not self._is_still_tested(loss.change, surviving)):
            return None  # A feature is removed, and no test says that it should stay.
        with self._ws.store.read() as index:
            claims = index.lines.claims([commit.id]).get(commit.id, [])
        return {
            "commit": commit.id,
            "how": "revert_reapplied" if commit.kind == "revert" else "fix_removed",
            "security": commit.security,
            "text": explain_commit(commit, [claim.text for claim in claims]),
            "missing": describe(loss),
            "date": commit.date,
            "file": loss.change.path,
            "lines": [max(1, loss.lines.start + bool(loss.lines)), max(1, loss.lines.stop)],
            "line": loss.change.after_position(loss.lines.start) + 1,
            "partly": loss.is_part,
            "tests": surviving,
            "weakened_tests": weakened,
        }

    def _is_still_tested(self, change: EditedFile, tests: list[Place]) -> bool:
        """Return whether these tests' files call a name that the change removes from its file."""
        gone = set(re.findall(_CALLED, change.before)) - set(re.findall(rb"\w+", change.after))
        texts = (self._read(file) or b"" for file in {test["file"] for test in tests})
        return any(not gone.isdisjoint(re.findall(_CALLED, text)) for text in texts)


def explain_commit(commit: CommitSummary, claims: list[str]) -> str:
    """Describe what a commit did and why, preferring the reason that a mined claim picked out."""
    why = commit.note
    if not why and commit.kind != "revert":
        explained = (claim.partition(". ")[2] for claim in claims)
        why = next(filter(None, explained), commit.body.partition("\n")[0])
    if commit.kind == "revert":
        why = f"Its reason: {why}" if why else "It gives no reason."
    text = f"{commit.text.rstrip('.')}. {why}" if why else commit.text
    return shorten(text, _MAX_EXPLANATION_CHARS)


def sort_by_severity(found: Iterable[UndoneWork]) -> list[UndoneWork]:
    """Put security fixes first, then those with weakened tests, any tests, and a whole loss."""
    return sorted(
        found,
        key=lambda one: (
            not one["security"],
            not one["weakened_tests"],
            not one["tests"],
            one["partly"],
        ),
    )
