"""The search for the commit that made an anchor stale by changing its code, not just its file."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from greplica_git.audit.compare import split_excerpt
from greplica_git.audit.verdicts import ClaimJudge, Verdict
from greplica_git.git import trees
from greplica_git.git.commits import common_ancestor
from greplica_git.git.repo import GitError
from greplica_git.git.trees import BlobChange
from greplica_git.text.layout import strip_formatting

# One search parses at most this much old source. Findings past that get no commit.
MAX_PARSED_BYTES = 48 << 20
_CONTEXT_BYTES = 40  # A line added just above or below a symbol may belong to it.

Steps = list[tuple[str, list[BlobChange]]]  # Commits with their changes, oldest first.
Groups = dict[tuple[str, ...], dict[int, Verdict]]  # Numbered verdicts, by their code's paths.


class Culprit(NamedTuple):
    """The commit that made an anchor stale, if one was found, or else whether an edit did."""

    commit: str | None
    uncommitted: bool = False


def find_culprits(judge: ClaimJudge, verdicts: Sequence[Verdict]) -> list[Culprit]:
    """Return a culprit for each stale verdict. Earlier verdicts get the parse budget first."""
    if not verdicts or not judge.tree.head:
        return [Culprit(None, uncommitted=True)] * len(verdicts)
    return _CulpritSearch(judge, judge.tree.head).run(verdicts)


class _CulpritSearch:
    def __init__(self, judge: ClaimJudge, head: str) -> None:
        self._judge = judge
        self._head = head
        self._library = judge.tree.library
        self._stop_at = self._library.bytes_parsed + MAX_PARSED_BYTES
        read = self._library.blobs.read
        self._bare = lru_cache(8)(lambda blob: strip_formatting(read(blob) or b""))
        self._dirty = judge.finder.delta(head).changed

    def run(self, verdicts: Sequence[Verdict]) -> list[Culprit]:
        found = [Culprit(None, uncommitted=True)] * len(verdicts)
        groups: Groups = defaultdict(dict)
        for number, verdict in enumerate(verdicts):
            paths = self._paths(verdict)
            at_head = [self._dirty[path] for path in paths if path in self._dirty]
            if not any(self._held_before(verdict, change) for change in at_head):
                groups[paths][number] = verdict
        history = self._history(groups)
        for paths, group in groups.items():
            steps: dict[str, list[BlobChange]] = defaultdict(list)
            for _, commit, change in sorted(step for path in paths for step in history[path]):
                steps[commit].append(change)
            ordered, edited = list(steps.items()), any(path in self._dirty for path in paths)
            for number, start in self._last_seen(group, ordered).items():
                culprit = self._first_break(group[number], ordered[start:] + ordered[:start])
                found[number] = Culprit(culprit, uncommitted=edited and not culprit)
        return found

    def _paths(self, verdict: Verdict) -> tuple[str, ...]:
        baseline = verdict.baseline
        paths = [baseline["file"]]
        if "blob" not in baseline:
            # A directory goes with the last of its files.
            delta = self._judge.finder.delta(baseline.get("commit", ""))
            return tuple(path for path in delta.changed if path.startswith(f"{paths[0]}/"))
        if verdict.reason == "file_content_changed" and verdict.now:
            paths.append(verdict.now["file"])
        elif successor := self._judge.finder.file(baseline):
            paths.append(successor.path)
        return tuple(dict.fromkeys(paths))

    def _history(self, groups: Groups) -> dict[str, list[tuple[int, str, BlobChange]]]:
        """Return each path's changes since the oldest baseline, numbered from the oldest."""
        by_path = defaultdict(list)
        if paths := {path for group in groups for path in group}:
            repo = self._judge.tree.repo
            taken = {v.baseline.get("commit") for group in groups.values() for v in group.values()}
            oldest = common_ancestor(repo, [self._head, *filter(None, taken)])
            try:
                log = trees.history(repo, self._head, oldest, paths)
            except GitError:
                log = []  # A partial clone may lack older trees.
            for number, (commit, change) in enumerate(reversed(log)):
                by_path[change.path].append((number, commit, change))
        return by_path

    def _last_seen(self, group: dict[int, Verdict], steps: Steps) -> dict[int, int]:
        """Return each verdict's likely culprit: the last step that began with its text intact."""
        starts = dict.fromkeys(group, 0)
        wanted = {n: self._text(verdict) for n, verdict in group.items() if len(steps) > 1}
        for position in reversed(range(len(steps))):
            for change in steps[position][1]:
                if wanted and (blob := change.before[0]):
                    data = self._bare(blob)
                    for number, pieces in list(wanted.items()):
                        if all(piece in data for piece in pieces):
                            starts[number] = position
                            del wanted[number]
        return starts

    def _text(self, verdict: Verdict) -> list[bytes]:
        """Return the baseline's source in pieces, each with a little surrounding context."""
        if verdict.reason == "file_deleted":
            return []
        comparer = self._judge.comparer
        whole = self._bare(verdict.baseline.get("blob", ""))
        text = []
        for piece in split_excerpt(comparer.text(verdict.baseline)):
            raw = strip_formatting(piece.strip().encode(errors="replace"))
            at = whole.find(raw)
            around = slice(max(0, at - _CONTEXT_BYTES), at + len(raw) + _CONTEXT_BYTES)
            text.append(whole[around] if at >= 0 else raw)
        return text

    def _first_break(self, verdict: Verdict, steps: Steps) -> str | None:
        """Return the first commit in `steps` that broke the baseline, within the parse budget."""
        for commit, made in steps:
            if self._library.bytes_parsed > self._stop_at:
                return None
            is_intact = any(self._holds(verdict, change.path, change.after) for change in made)
            if not is_intact and any(self._held_before(verdict, change) for change in made):
                # A file that was renamed twice seems to end at the first rename.
                vanished = not any(change.after for change in made)
                if not (vanished and verdict.reason != "file_deleted"):
                    return commit
        return None

    def _held_before(self, verdict: Verdict, change: BlobChange) -> bool:
        return all(self._holds(verdict, change.path, blob) for blob in change.before)

    def _holds(self, verdict: Verdict, path: str, blob: str | None) -> bool:
        """Return whether this version predates the change that the verdict reports."""
        if blob is None or verdict.reason == "file_deleted":
            return blob is not None
        version = self._judge.comparer.stored(path, blob)
        if verdict.reason == "symbol_removed":
            return self._judge.comparer.has(verdict.baseline, version)
        return self._judge.comparer.matches(verdict.baseline, version)
