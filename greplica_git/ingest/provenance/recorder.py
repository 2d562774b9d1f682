"""What one ingest learns of HEAD's lines and of the fixes among its commits."""

from collections.abc import Iterable, Iterator
from functools import partial

from greplica_git.git import commits, log
from greplica_git.git.log import Commit
from greplica_git.ingest import messages
from greplica_git.ingest.findings import Findings
from greplica_git.ingest.provenance import fixes, tracing
from greplica_git.ingest.provenance.tracer import Tracer
from greplica_git.ingest.window import Window
from greplica_git.schema.objects import each_line
from greplica_git.text.paths import is_generated

# A branch of more commits than this did more than the one thing that its title says.
_ONE_CHANGE = 6


class Recorder:
    def __init__(self, found: Findings, window: Window, *, afresh: bool) -> None:
        """With `afresh`, the commits to come are all that are mined, and no line is known."""
        self._found, self._window, self._afresh = found, window, afresh
        self._new = set(window.new)
        self._tracer, self._manners = Tracer(), tracing.Manners(found.tree)
        self._merges: dict[str, messages.Message | None] = {}
        for path in found.tree.files() if afresh else found.blobs:
            self._follow(path)

    def reading(self, history: Iterable[Commit]) -> Iterator[tuple[Commit, messages.Message]]:
        """Pass the commits on, each with its message."""
        found = self._found
        for commit in history:
            message = messages.parse(commit.message)
            if message.reverts and message.blocks:
                message = self._without_original(commit, message)
            fix = None if commit.parents[1:] else fixes.recognise(commit, message)
            if commit.id in self._new:
                found.progress["oldest"] = min(found.progress["oldest"], commit.time)
                if fix:
                    found.fixes[commit.id] = fix
                elif commit.parents[1:]:
                    self._merges[commit.id] = fixes.merge_title(message)
            # After an amend or a rebase, a file can be the same and have other commits.
            for diff in () if self._afresh else commit.diffs:
                if diff.blob == found.tree.blob(diff.path):
                    self._follow(diff.path)
            self._tracer.read(commit, partial(self._manners.of, commit, message, fix))
            yield commit, message

    def finish(self) -> None:
        found, tracer = self._found, self._tracer
        if not self._afresh:
            tracing.settle(tracer, self._known)
            tip, since = self._window.head, found.progress["oldest"]
            tracing.trace_files(
                found.tree.repo, tracer, tip, self._manners, self._known, since=since
            )
        found.lines = {f"{found.tree.blob(path)} {path}": runs for path, runs in tracer.results()}
        found.retraced = self._afresh
        self._join([*self._branches(), *found.merged])

    def _follow(self, path: str) -> None:
        blob = self._found.tree.blob(path)
        if blob and not is_generated(path) and (size := self._found.head.size(path)):
            self._tracer.follow(path, blob, size)

    def _known(self, blob: str, path: str) -> list[str | None] | None:
        by_path = self._found.notes.lines_by_blob.get(blob, {})
        runs = by_path.get(path) or next(iter(by_path.values()), None)
        is_dead = runs and any(commit in self._window.dead for commit, _ in runs)
        return each_line(runs) if runs and not is_dead else None

    def _without_original(self, commit: Commit, message: messages.Message) -> messages.Message:
        """A revert may repeat the words of what it reverts, which are no reason of its own."""
        repo = self._found.tree.repo
        reverted = log.headers(repo, [*filter(None, map(repo.commit, message.reverts[:3]))])
        said = frozenset(line.strip() for one in reverted for line in one.message.split("\n"))
        return messages.parse(commit.message, said)

    def _branches(self) -> Iterator[tuple[list[str], messages.Message | None]]:
        """The commits that each new merge brought, with its title if that tells of a fix."""
        if not self._merges:
            return
        graph = commits.parents(self._found.tree.repo, [self._window.head])
        for merge, brought in commits.brought(graph, self._window.head, _ONE_CHANGE):
            if merge in self._merges:
                yield brought, self._merges[merge]

    def _join(self, branches: list[tuple[list[str], messages.Message | None]]) -> None:
        """A branch's commits are fixes if its title says so, and they share their tests."""
        found = self._found
        branches = [(ids, title) for ids, title in branches if len(ids) <= _ONE_CHANGE]
        if not branches:
            return
        known = found.notes.fixes | found.fixes
        titles = {
            id: title
            for ids, title in branches
            for id in ids
            if title and (id not in known or known[id]["kind"] == "minor")
        }
        for commit in log.changed(found.tree.repo, titles):
            if fix := fixes.part_of(commit, titles[commit.id]):
                known[commit.id] = found.fixes[commit.id] = fix
        for ids, _ in branches:
            for id in filter(known.__contains__, ids if ids[1:] else ()):
                found.fixes[id] = known[id] | {"beside": [other for other in ids if other != id]}
