"""Describing earlier commits for an answer: their words, files, reverts, tests and diffs."""

import re
from collections.abc import Iterable, Mapping, Sequence

from greplica_git.code.workspace import Workspace
from greplica_git.history.search.history_index import SearchableHistory
from greplica_git.schema.objects import FORGOTTEN, source_id
from greplica_git.schema.search_results import AddedTest, PastCommit, Revert
from greplica_git.store.history_db import IndexedChange, IndexedCommit
from greplica_git.store.index.blame_queries import CommitSummary
from greplica_git.text.escaping import shorten
from greplica_git.text.paths import has_code_ending, is_generated, is_test, may_hold_tests

MAX_FILES = 50
MAX_DIFF_LINES, _MAX_DIFF_FILES, _MAX_DIFF_LINE_CHARS = 60, 8, 240  # The lines are those changed.
_MAX_TESTS, _MAX_TEST_FILES, _MAX_TEST_LINES = 10, 6, 3000
_MAX_TEXT_CHARS = 300
_REVERT_BOILERPLATE = (
    r"(?i)(?:this )?reverts (?:commit )?\S*\d\S*(?: reversing changes made to \S+)?|^reverts\W*$"
)


class CommitDescriber:
    """Gives what a reader is told of commits. Text comes from the store or from git, redacted."""

    def __init__(self, ws: Workspace, history: SearchableHistory) -> None:
        self._ws, self._history, self._lineage = ws, history, history.lineage

    def describe(
        self, commits: Sequence[IndexedCommit], matching: Mapping[int, float] | None = None
    ) -> list[PastCommit]:
        """Describe commits, in order. The files whose parts score most in `matching` come first."""
        undone = {c.n: found for c in commits if (found := self._history.reverts.undoing(c))}
        said = self._summaries([*commits, *(one.revert for one in undone.values())])
        changes, scores = self._history.db.changes(c.n for c in commits), matching or {}
        described = []
        for commit in commits:
            own = sorted(changes[commit.n], key=lambda change: -scores.get(change.part, 0))
            files = self._lineage.latest_paths(commit, own[:MAX_FILES])
            revert, undoing = None, undone.get(commit.n)
            if undoing:
                why = said[undoing.revert.id]
                again = undoing.relanded and undoing.relanded.id
                revert = Revert(
                    commit=why.id,
                    date=why.date,
                    text=why.text,
                    reason=_reason(why),
                    relanded_by=again,
                )
            described.append(
                PastCommit(
                    commit=commit.id,
                    date=said[commit.id].date,
                    text=said[commit.id].text,
                    kind=said[commit.id].kind,
                    files=files,
                    more_files=len(own[MAX_FILES:]),
                    reverted_by=undoing.revert.id if undoing and not undoing.is_lifted else None,
                    revert=revert,
                )
            )
        return described

    def _summaries(self, commits: Iterable[IndexedCommit]) -> dict[str, CommitSummary]:
        ids = {commit.id for commit in commits}
        with self._ws.store.read() as index:
            found = index.lines.summaries(ids)
        if lacking := ids - found.keys():
            found |= self._from_git(lacking)
        for id in ids:
            one = found.get(id) or CommitSummary(id, None, "", "", None, "", [])
            found[id] = one._replace(text=shorten(one.text, _MAX_TEXT_CHARS))
            if self._is_forgotten(id):
                found[id] = one._replace(text=FORGOTTEN, body="", note="")
        return found

    def tests(self, commits: Sequence[IndexedCommit]) -> dict[str, list[AddedTest]]:
        """Return the tests that each commit added, or else the files of tests that it changed."""
        from greplica_git.code.testcases.finder import opened_tests
        from greplica_git.git import log
        from greplica_git.text.secrets import redact

        changes = self._history.db.changes(commit.n for commit in commits)
        wanted = {commit.id: _test_files(changes[commit.n]) for commit in commits}
        ids = [id for id, paths in wanted.items() if paths and not self._is_forgotten(id)]
        shown = log.with_diffs(self._ws.repo, ids, {path for id in ids for path in wanted[id]})
        diffs = {(commit.id, diff.path): diff for commit in shown for diff in commit.diffs}
        found: dict[str, list[AddedTest]] = {}
        for commit in commits:
            cases, files = list[AddedTest](), list[AddedTest]()
            for path in wanted[commit.id]:
                file, diff = self._lineage.latest(path, commit.order), diffs.get((commit.id, path))
                titles = opened_tests(path, diff.added_lines()) if diff else ()
                cases += (AddedTest(file=file, symbol=redact(title)) for _, title in titles)
                files += [AddedTest(file=file, symbol=None)] * is_test(path)
            found[commit.id] = (cases or files)[:_MAX_TESTS]
        return found

    def add_diff(self, commit: IndexedCommit, described: PastCommit) -> bool:
        """Give a small commit its diff, read from git and redacted. Return whether it has one.

        Where the whole is too long, the diff is of the files other than tests.
        """
        from greplica_git.git import diffs
        from greplica_git.text.secrets import redact

        own = self._history.db.changes([commit.n])[commit.n]
        every = [change for change in own if not is_generated(change.path)]
        choices = (every, [change for change in every if not is_test(change.path)])
        small = next(filter(_is_small, choices), None)
        if not small or self._is_forgotten(commit.id):
            return False
        paths = [path for change in small for path in (change.path, change.source) if path]
        # A secret can span lines, and must be found before any line is cut.
        lines = redact(diffs.of_commit(self._ws.repo, commit.id, paths)).split("\n")
        if text := "\n".join(_cut(line) for line in lines).strip():
            described["diff"] = text
        return bool(text)

    def _from_git(self, ids: set[str]) -> dict[str, CommitSummary]:
        """Summarise commits that are not ingested: by the message alone if a diff is missing."""
        from greplica_git.git import commits, log
        from greplica_git.history.blame.file_blame import BlameReader, summary_of

        reader, repo = BlameReader(self._ws), self._ws.repo
        found = reader.summaries(ids)
        bare = log.headers(repo, commits.existing(repo, [*ids - found.keys()]))
        return found | {commit.id: summary_of(commit, reader.blobs) for commit in bare}

    def _is_forgotten(self, commit: str) -> bool:
        return source_id(commit) in self._history.forgotten


def _reason(revert: CommitSummary) -> str:
    """Return the reason that mining picked out of a revert, or else whatever its body says."""
    if revert.kind == "revert" and revert.note:
        return revert.note
    return shorten(re.sub(_REVERT_BOILERPLATE, "", revert.body), _MAX_TEXT_CHARS)


def _test_files(changes: list[IndexedChange]) -> list[str]:
    tested = [c for c in changes if may_hold_tests(c.path) and 0 < c.added <= _MAX_TEST_LINES]
    tested.sort(key=lambda one: (not is_test(one.path), not has_code_ending(one.path)))
    return [change.path for change in tested[:_MAX_TEST_FILES]]


def _is_small(changes: list[IndexedChange]) -> bool:
    lines = sum(change.added + change.removed for change in changes)
    return 0 < lines <= MAX_DIFF_LINES and len(changes) <= _MAX_DIFF_FILES


def _cut(line: str) -> str:
    return line if len(line) <= _MAX_DIFF_LINE_CHARS else f"{line[:_MAX_DIFF_LINE_CHARS]}…"
