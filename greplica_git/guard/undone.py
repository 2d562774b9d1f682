"""Detection of the fixes that a change removes, and of the reverted work that it restores."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from greplica_git.git import commits
from greplica_git.git.repo import decode
from greplica_git.guard.change import FileChange
from greplica_git.guard.losses import Comparison, Loss
from greplica_git.guard.origins import Origins, Owners
from greplica_git.guard.tests import Read, Tests, guarded_weakened, may_hold_tests
from greplica_git.schema.results import Place, Undone, WeakenedTest
from greplica_git.store.index.lines import Told
from greplica_git.text.layout import line_key
from greplica_git.text.markdown import shorten
from greplica_git.text.paths import is_source
from greplica_git.workspace import Workspace

_LONGEST_TEXT = 420
_CALLED = rb"\b(\w{3,80})\("


class Guard:
    """Checks one change set from the commit `base`. `read` returns a file's content before it."""

    def __init__(self, ws: Workspace, origins: Origins, base: str, read: Read) -> None:
        self._ws, self._origins, self._base, self._read = ws, origins, base, read

    def undone(
        self,
        changes: list[FileChange],
        owners: dict[str, Owners],
        earlier: Iterable[FileChange] = (),
    ) -> list[Undone]:
        """Return the undone fixes and reverts, worst first. `owners` is the blame before the
        change.

        Code that `earlier` changes wrote does not count as lost. They are read only if some seems
        to be.
        """
        losses = dict(self._losses([c for c in changes if is_source(c.old_path)], owners, earlier))
        if not losses:
            return []
        # What came later, or on another branch, is not this change's to keep.
        for id in commits.listed(self._ws.repo, losses, without=[self._base]):
            losses.pop(id, None)
        told = self._origins.told(losses)
        tests = Tests(self._ws, self._origins, self._read).of_each(list(told.values()))
        with self._ws.store.read() as index:
            claims = index.lines.claims(losses)
        edited = _EditedTests(self._ws, changes)
        found: list[Undone] = []
        for id, loss in losses.items():
            kept, weakened = edited.fate(tests[id])
            if loss.is_moot and (weakened or not self._is_still_tested(loss, kept)):
                continue  # A feature is removed, and no test says that it should stay.
            found.append(
                {
                    "commit": id,
                    "how": "revert_reapplied" if told[id].kind == "revert" else "fix_removed",
                    "text": account(told[id], [claim.text for claim in claims.get(id, [])]),
                    "date": told[id].date,
                    "file": loss.change.path,
                    "lines": [max(1, loss.lines.start + bool(loss.lines)), max(1, loss.lines.stop)],
                    "partly": loss.is_part,
                    "tests": kept,
                    "weakened_tests": weakened,
                }
            )
        return gravest_first(sorted(found, key=lambda one: -losses[one["commit"]].share))

    def _is_still_tested(self, loss: Loss, tests: list[Place]) -> bool:
        """Return whether these tests' files call a name that the change removes from its file."""
        change = loss.change
        gone = set(re.findall(_CALLED, change.before)) - set(re.findall(rb"\w+", change.after))
        texts = (self._read(file) or b"" for file in {test["file"] for test in tests})
        return any(not gone.isdisjoint(re.findall(_CALLED, text)) for text in texts)

    def _losses(
        self, changes: list[FileChange], owners: dict[str, Owners], earlier: Iterable[FileChange]
    ) -> Iterator[tuple[str, Loss]]:
        suspects = {
            owners[change.path][at]
            for change in changes
            if change.path in owners
            for at in change.removed_code()
        }
        by_latest_path = {}
        with self._ws.store.read() as index:
            for change in changes:
                number, latest = index.history.file(change.old_path)
                by_latest_path[latest] = change
                keys = {line_key(change.new[at]) for at in change.added()}
                suspects.update(index.lines.removing(number, keys))
        kinds = {id: told.kind for id, told in self._origins.told(suspects).items() if told.kind}
        if not kinds:
            return
        diffs = {
            id: [diff for diff in found if is_source(diff.path)]
            for id, found in self._origins.diffs(sorted(kinds)).items()
        }
        with self._ws.store.read() as index:
            latest_paths = {
                d.path: index.history.file(d.path)[1] for f in diffs.values() for d in f
            }
        comparison = Comparison(changes, owners, self._origins.blobs.read, earlier)
        for id, found in diffs.items():
            pairs = [(by_latest_path.get(latest_paths[diff.path]), diff) for diff in found]
            loss = comparison.loss(id, pairs)
            if (
                loss
                and {"fix": True, "revert": not loss.is_part, "minor": loss.is_reversal}[kinds[id]]
            ):
                yield id, loss


def account(told: Told, claims: list[str]) -> str:
    """Describe what a commit did and why, preferring the reason that a mined claim picked out."""
    why = told.note
    if not why and told.kind != "revert":
        explained = (claim.partition(". ")[2] for claim in claims)
        why = next(filter(None, explained), told.body.partition("\n")[0])
    if told.kind == "revert":
        why = f"Its reason: {why}" if why else "It gives no reason."
    return shorten(f"{told.text.rstrip('.')}. {why}" if why else told.text, _LONGEST_TEXT)


def gravest_first(found: Iterable[Undone]) -> list[Undone]:
    """Sort findings: those with weakened tests first, then those with any tests."""
    return sorted(found, key=lambda one: (not one["weakened_tests"], not one["tests"]))


class _EditedTests:
    """The changed files that may hold tests, compared once for all the undone fixes."""

    def __init__(self, ws: Workspace, changes: list[FileChange]) -> None:
        self._ws = ws
        self._changed = {c.old_path: c for c in changes if may_hold_tests(c.old_path)}

    def fate(self, tests: list[Place]) -> tuple[list[Place], list[WeakenedTest]]:
        """Return the surviving tests at their current locations, and the weakened tests."""
        if self._changed.keys().isdisjoint(test["file"] for test in tests):
            return tests, []
        compared, homes, weakened = self._comparison
        harmed = [
            finding
            for finding in weakened
            if any(
                test["file"] == finding["file"] and _is_one(test["symbol"], finding["test"])
                for test in tests
            )
        ]
        kept: list[Place] = []
        for test in tests:
            file, name = test["file"], test["symbol"]
            if file not in compared:
                kept.append(test)
            elif name in homes or (not name and self._changed[file].after):
                home = homes[name] if name else self._changed[file].path
                kept.append({"file": home, "symbol": name})
        return kept, harmed

    @cached_property
    def _comparison(self) -> tuple[set[str], dict[str, str], list[WeakenedTest]]:
        """The readable files, each test's current file, and the weakened tests."""
        from greplica_git.code.cases import cases

        ws, texts, homes = self._ws, {}, dict[str, str]()
        for path, change in self._changed.items():
            with ws.skips.guard(change.path, "reading test cases", ws.repo.blob_id(change.after)):
                homes |= {case.name: change.path for case in cases(change.path, change.after)}
                texts[path] = decode(change.before), decode(change.after)
        return set(texts), homes, guarded_weakened(ws, texts)


def _is_one(case: str | None, plain: str | None) -> bool:
    """Return whether two names mean one test. `plain` lacks its class; None is a whole file."""
    return (
        not (case and plain) or f".{case}".endswith(f".{plain}") or case == plain.replace(", ", ".")
    )
