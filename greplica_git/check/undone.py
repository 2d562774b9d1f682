"""Detection of the fixes that a change removes, and of the reverted work that it restores."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from greplica_git.check.losses import CommitLoss, LossDetector
from greplica_git.code.workspace import Workspace
from greplica_git.git import commits
from greplica_git.history.blame.file_blame import BlameReader, Blames
from greplica_git.history.file_change import EditedFile
from greplica_git.history.fix_tests import FixTestFinder, Read, find_weakened_tests
from greplica_git.schema.results import Place, UndoneWork, WeakenedTest
from greplica_git.store.index.blame_queries import CommitSummary
from greplica_git.text.escaping import shorten
from greplica_git.text.layout import line_key
from greplica_git.text.paths import is_source, may_hold_tests

_MAX_EXPLANATION_CHARS = 420
_CALLED = rb"\b(\w{3,80})\("


class FixGuard:
    """Checks one change set from the commit `base`. `read` returns a file's content before it."""

    def __init__(self, ws: Workspace, blame: BlameReader, base: str, read: Read) -> None:
        self._ws, self._blame, self._base, self._read = ws, blame, base, read

    def undone(
        self, changes: list[EditedFile], owners: Blames, earlier: Iterable[EditedFile] = ()
    ) -> list[UndoneWork]:
        """Return the undone fixes and reverts, worst first.

        `owners` is the blame before the change. Code that `earlier` changes wrote does not count
        as lost; they are read only if some seems to be.
        """
        losses = dict(self._losses([c for c in changes if is_source(c.old_path)], owners, earlier))
        if not losses:
            return []
        # What came later, or on another branch, is not this change's to keep.
        for id in commits.rev_list(self._ws.repo, losses, without=[self._base]):
            losses.pop(id, None)
        summaries = self._blame.summaries(losses)
        tests = FixTestFinder(self._ws, self._blame, self._read).find_all([*summaries.values()])
        with self._ws.store.read() as index:
            claims = index.lines.claims(losses)
        edited = _EditedTests(self._ws, changes)
        found: list[UndoneWork] = []
        for id, loss in losses.items():
            surviving, weakened = edited.after_change(tests[id])
            if loss.is_moot and (weakened or not self._is_still_tested(loss, surviving)):
                continue  # A feature is removed, and no test says that it should stay.
            commit = summaries[id]
            work: UndoneWork = {
                "commit": id,
                "how": "revert_reapplied" if commit.kind == "revert" else "fix_removed",
                "text": explain_commit(commit, [claim.text for claim in claims.get(id, [])]),
                "date": commit.date,
                "file": loss.change.path,
                "lines": [max(1, loss.lines.start + bool(loss.lines)), max(1, loss.lines.stop)],
                "partly": loss.is_part,
                "tests": surviving,
                "weakened_tests": weakened,
            }
            found.append(work)
        return sort_by_severity(sorted(found, key=lambda one: -losses[one["commit"]].share))

    def _is_still_tested(self, loss: CommitLoss, tests: list[Place]) -> bool:
        """Return whether these tests' files call a name that the change removes from its file."""
        change = loss.change
        gone = set(re.findall(_CALLED, change.before)) - set(re.findall(rb"\w+", change.after))
        texts = (self._read(file) or b"" for file in {test["file"] for test in tests})
        return any(not gone.isdisjoint(re.findall(_CALLED, text)) for text in texts)

    def _losses(
        self, changes: list[EditedFile], owners: Blames, earlier: Iterable[EditedFile]
    ) -> Iterator[tuple[str, CommitLoss]]:
        blamed = (change for change in changes if change.path in owners)
        suspects = {owners[change.path][at] for change in blamed for at in change.removed_code()}
        by_latest_path = {}
        with self._ws.store.read() as index:
            for change in changes:
                number, latest = index.history.find_file(change.old_path)
                by_latest_path[latest] = change
                keys = {line_key(change.new[at]) for at in change.added()}
                suspects.update(index.lines.fixes_removing(number, keys))
        kinds = {id: one.kind for id, one in self._blame.summaries(suspects).items() if one.kind}
        if not kinds:
            return
        diffs = {
            id: [diff for diff in found if is_source(diff.path)]
            for id, found in self._blame.diffs(sorted(kinds)).items()
        }
        with self._ws.store.read() as index:
            paths = {diff.path for found in diffs.values() for diff in found}
            latest_paths = {path: index.history.find_file(path)[1] for path in paths}
        detector = LossDetector(changes, owners, self._blame.blobs.read, earlier)
        for id, found in diffs.items():
            pairs = [(by_latest_path.get(latest_paths[diff.path]), diff) for diff in found]
            if not (loss := detector.loss(id, pairs)):
                continue
            if {"fix": True, "revert": not loss.is_part, "minor": loss.is_reversal}[kinds[id]]:
                yield id, loss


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
    """Sort findings: those with weakened tests first, then those with any tests."""
    return sorted(found, key=lambda one: (not one["weakened_tests"], not one["tests"]))


class _EditedTests:
    """The changed files that may hold tests, compared once for all the undone fixes."""

    def __init__(self, ws: Workspace, changes: list[EditedFile]) -> None:
        self._ws = ws
        self._changed = {c.old_path: c for c in changes if may_hold_tests(c.old_path)}

    def after_change(self, tests: list[Place]) -> tuple[list[Place], list[WeakenedTest]]:
        """Return the surviving tests at their current locations, and the weakened tests."""
        if self._changed.keys().isdisjoint(test["file"] for test in tests):
            return tests, []
        compared, files, weakened = self._comparison
        harmed = [one for one in weakened if any(_is_same_test(test, one) for test in tests)]
        surviving: list[Place] = []
        for test in tests:
            file, name = test["file"], test["symbol"]
            if file not in compared:
                surviving.append(test)
            elif name in files or (not name and self._changed[file].after):
                home = files[name] if name else self._changed[file].path
                surviving.append({"file": home, "symbol": name})
        return surviving, harmed

    @cached_property
    def _comparison(self) -> tuple[set[str], dict[str, str], list[WeakenedTest]]:
        """The readable files, each test's current file, and the weakened tests."""
        from greplica_git.code.testcases.finder import find_cases

        ws, readable, files = self._ws, {}, dict[str, str]()
        for path, change in self._changed.items():
            with ws.skips.guard(change.path, "reading test cases", ws.repo.blob_id(change.after)):
                files |= {case.name: change.path for case in find_cases(change.path, change.after)}
                readable[path] = change
        return set(readable), files, find_weakened_tests(ws, readable)


def _is_same_test(test: Place, weakened: WeakenedTest) -> bool:
    """Return whether both mean one test. A weakened one's name lacks its class; None is a file."""
    full, plain = test["symbol"], weakened["test"]
    return test["file"] == weakened["file"] and (
        not (full and plain) or f".{full}".endswith(f".{plain}") or full == plain.replace(", ", ".")
    )
