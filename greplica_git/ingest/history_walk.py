"""Walking history backwards, through renames and reverts, to find what survives of each commit."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from greplica_git.code.excluded import ExcludedPaths
from greplica_git.code.tree import Tree
from greplica_git.git import trees
from greplica_git.git.diffs import FileDiff
from greplica_git.git.log import GitCommit
from greplica_git.git.repo import GitError
from greplica_git.history import messages
from greplica_git.ingest.anchoring.code_lines import HeadLines
from greplica_git.ingest.anchoring.remains import FileLines, Remains, RemainsReader, Tier, tier_of
from greplica_git.ingest.miner_state import MinerState
from greplica_git.schema.objects import CommitRecord
from greplica_git.text.paths import is_generated

BULK_COMMIT_FILES = 25
_MAX_SUBJECT_CHARS = 300
_MAX_BODY_CHARS = 2000
SHORT_ID_CHARS = 7


class WalkedCommit(NamedTuple):
    """One commit of the walk, with its parsed message, current paths and surviving lines."""

    commit: GitCommit
    message: messages.ParsedMessage
    record: CommitRecord
    diffs: list[tuple[str, FileDiff]]  # Each after its file's path at HEAD.
    remains: Remains
    main_file: str  # The name, without its folder, of the first file in its tier.
    noise: bool
    undone: bool  # A later commit reverted it.


class HistoryWalk:
    """One pass over commits, newest first, that tracks renames and reverts."""

    def __init__(
        self,
        head: HeadLines,
        notes: MinerState,
        changed: dict[str, str | None],
        excluded: ExcludedPaths,
        blamed_on: Callable[[str], FileLines],
    ) -> None:
        """`changed` maps each path changed since the last ingest to its blob, or None if gone."""
        self._renames: dict[str, str] = {}  # Found on this walk: an older path, and its latest.
        self.reverted: set[str] = set()  # Abbreviated ids of the commits that remain reverted.
        self._reverted_subjects: set[str] = set()
        self._moves = _moves(head.tree, notes, changed)
        self._earlier_renames = chain_renames(notes.renames, self._moves)
        self._deleted: set[str] = set()
        self._at_head = set(head.tree.files())
        self._excluded = excluded
        self._remains, self._skips = RemainsReader(head, blamed_on), head.tree.skips

    def steps(
        self, commits: Iterable[tuple[GitCommit, messages.ParsedMessage]]
    ) -> Iterator[WalkedCommit]:
        """Yield a step per commit, newest first. Those that await a rename come at the end."""
        waiting = []
        for commit, message in commits:
            undone = self._follow_reverts(commit, message)
            self._deleted.update(diff.path for diff in commit.diffs if diff.deleted)
            if all(self._accounted_for(diff.path) for diff in commit.diffs):
                yield self._step(commit, message, undone)
            else:
                # A branch can edit a file after the trunk has renamed it. That rename is to come.
                waiting.append((commit, message, undone))
            self._follow_renames(commit)
        for commit, message, undone in waiting:
            yield self._step(commit, message, undone)

    def renames(self) -> dict[str, str]:
        """Return the latest path of each old path that the walk has seen so far."""
        gone = (old for old in (*self._moves, *self._renames) if old not in self._at_head)
        return {old: new for old in gone if (new := self._latest(old)) != old}

    def _latest(self, path: str) -> str:
        """Return the path that a file has at HEAD, or the last that it had."""
        path = self._renames.get(path, path)
        for _ in range(8):  # Renames on two branches can form a ring.
            later = self._renames.get(path) or self._earlier_renames.get(path)
            if path in self._at_head or not later:
                break
            path = later
        return path

    def _accounted_for(self, path: str) -> bool:
        latest = self._latest(path)
        return latest in self._at_head or latest in self._deleted or self._excluded(latest)

    def _follow_renames(self, commit: GitCommit) -> None:
        # All at once, because a commit can give one file the old name of another.
        moved = [diff for diff in commit.diffs if diff.source != diff.path]
        self._renames |= {diff.source: self._latest(diff.path) for diff in moved}

    def _follow_reverts(self, commit: GitCommit, message: messages.ParsedMessage) -> bool:
        """Return whether a later commit reverted this one. If none did, record its own reverts."""
        if (
            commit.id[:SHORT_ID_CHARS] in self.reverted
            or message.subject in self._reverted_subjects
        ):
            self._reverted_subjects.discard(message.subject)
            return True
        self.reverted.update(id[:SHORT_ID_CHARS] for id in message.reverts)
        if message.reverted_subject and not message.reverts:
            self._reverted_subjects.add(message.reverted_subject)
        return False

    def _step(
        self, commit: GitCommit, message: messages.ParsedMessage, undone: bool
    ) -> WalkedCommit:
        diffs = [(self._latest(diff.path), diff) for diff in commit.diffs]
        tier, main = _main_diffs(diffs)
        if self._excluded:  # A message about code that is left out is not about its other files.
            diffs, main = ([d for d in some if not self._excluded(d[0])] for some in (diffs, main))
        paths = [diff.path for _, diff in diffs]
        is_revert = bool(message.reverts or message.reverted_subject)
        noise, remains = True, Remains(tier)
        with self._skips.guard(commit.id, "finding what is left of it", kind="commit"):
            remains = self._remains.read(commit.id, main, tier, is_revert=is_revert or undone)
            noise = messages.is_noise(message, commit.author, commit.email, paths)
        record: CommitRecord = {
            "id": commit.id,
            "time": commit.time,
            "author": commit.author,
            "subject": message.subject[:_MAX_SUBJECT_CHARS],
            "body": message.body[:_MAX_BODY_CHARS],
            "files": [(path, *diff.counts) for path, diff in diffs],
            "noise": noise
            or not paths
            or sum(not is_generated(p) for p in paths) >= BULK_COMMIT_FILES,
            "fix": message.is_fix,
        }
        main_file = min((diff.path.rpartition("/")[2] for _, diff in main), default="")
        return WalkedCommit(commit, message, record, diffs, remains, main_file, noise, undone)


def chain_renames(first: dict[str, str], then: dict[str, str]) -> dict[str, str]:
    """Compose two rename maps into one."""
    both = {old: then.get(new, new) for old, new in first.items()} | then
    return {old: new for old, new in both.items() if old != new}


def _moves(tree: Tree, notes: MinerState, changed: dict[str, str | None]) -> dict[str, str]:
    """Return the renames since the last HEAD, which no new commit shows after a branch switch."""
    if all(changed.values()) or changed.keys() <= notes.blobs.keys():
        return {}
    try:
        found = trees.changes_since(tree.repo, notes.progress["head"], tree.head, renames=True)
    except GitError:
        return {}
    return {change.source: change.path for change in found if change.source != change.path}


def _main_diffs(diffs: list[tuple[str, FileDiff]]) -> tuple[Tier, list[tuple[str, FileDiff]]]:
    """Return a commit's best tier and its diffs in that tier, never those of generated files."""
    edits = [(tier_of(path), path, diff) for path, diff in diffs if diff.hunks]
    best = min((tier for tier, _, _ in edits), default=Tier.GENERATED)
    return best, [(path, diff) for tier, path, diff in edits if tier == best != Tier.GENERATED]
