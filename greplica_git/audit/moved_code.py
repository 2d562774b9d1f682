"""The search for code that has moved or been renamed since its baseline was taken."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, takewhile
from typing import NamedTuple

from greplica_git.audit.compare import BaselineComparer, same_blob, similarity, word_pairs
from greplica_git.code import syntax
from greplica_git.code.file_version import FileVersion
from greplica_git.code.tree import Tree, fold
from greplica_git.git import trees
from greplica_git.git.blobs import is_object_id
from greplica_git.git.repo import GitError, decode
from greplica_git.git.trees import BlobChange
from greplica_git.schema.objects import Anchor, Baseline
from greplica_git.text.paths import is_generated

MAX_SEARCHED_BYTES = 1 << 20
MAX_NEW_NAMES = 100
MIN_RENAME_SIMILARITY = 0.7
MAX_COMPARED_FILES = 200
MIN_MOVE_SIMILARITY = 0.5


class MoveResult(NamedTuple):
    """What a search for moved code found. Only `home` is followed; `offer` is a suggestion."""

    home: FileVersion | None = None  # The file that now holds the code, under the same name.
    file_remains: bool = False
    offer: Anchor | None = None


class TreeDelta:
    """The files that changed between one commit and the audited tree, with their renames."""

    def __init__(self, tree: Tree, commit: str, untracked: Sequence[str]) -> None:
        self._tree = tree
        self._commit = commit
        self._untracked = untracked
        self._until = tree.head if tree.committed else None
        self._successors: dict[tuple[str, str], FileVersion | None] = {}

    @cached_property
    def changed(self) -> dict[str, BlobChange]:
        """The changes by path. If the commit is unavailable, every file counts as new."""
        tracked = self._ask(renames=False)
        new = self._tree.files() if tracked is None else self._untracked
        known = {change.path: change for change in tracked or ()}
        return {path: BlobChange(path, (None,), None, path) for path in new} | known

    def earlier(self, path: str) -> BlobChange:
        """Return the change to a path, traced through a rename if the file came by one."""
        change = self.changed[path]
        return change if change.before[0] else self._renamed_to.get(path, change)

    def successor(self, file: str, blob: str) -> FileVersion | None:
        """Return the file that a missing file became, or None unless exactly one qualifies."""
        if (file, blob) not in self._successors:
            self._successors[file, blob] = self._follow(file, blob)
        return self._successors[file, blob]

    def directory(self, folder: str) -> str | None:
        """Return a directory's new path, if most of its files moved to one place."""
        inside = [c for c in self.changed.values() if c.path.startswith(f"{folder}/")]
        if not inside and self._tree.is_dir(respelled := self._tree.git_spelling(folder)):
            return respelled
        sample = inside[:: len(inside) // 20 + 1]
        places = []
        for change in sample:
            rest = change.path.removeprefix(folder)
            found = self.successor(change.path, change.before[0] or "")
            if found and found.path.endswith(rest):
                places.append(found.path.removesuffix(rest))
        return places[0] if len(set(places)) == 1 and 2 * len(places) > len(sample) else None

    def _follow(self, file: str, blob: str) -> FileVersion | None:
        # The same name in another case: git had it renamed, or never had it in this spelling.
        other = self._new.get(fold(file)) if file in self.changed else self._tree.git_spelling(file)
        if respelled := self._tree.version(other or file):
            return respelled
        if copies := [v for v in self._added.get(blob, ()) if self._may_come_from(v.path, file)]:
            return closest_by_path(file, copies)
        if file in self._renamed_from:
            renamed = self._tree.version(self._renamed_from[file])
            copies = self._added.get(renamed.blob, [renamed]) if renamed else []
            return closest_by_path(file, copies)
        # Git sees no rename to an untracked file, nor one that came with a new layout.
        name, extension = posixpath.basename(file), posixpath.splitext(file)[1]
        untracked = set(self._untracked)
        candidates = [
            version
            for version in dict.fromkeys(chain(*self._added.values()))
            if posixpath.basename(version.path) == name
            or (version.path in untracked and version.path.endswith(extension))
            if version.path not in self._renamed_to
        ]
        candidates.sort(key=lambda version: -_shared_tail(file, version.path))
        before = word_pairs(decode(self._tree.library.blobs.read(blob) or b""))
        alike = [
            version
            for version in candidates[:MAX_COMPARED_FILES]
            if similarity(before, word_pairs(decode(version.read() or b""))) >= MIN_MOVE_SIMILARITY
        ]
        return closest_by_path(file, alike)

    def _may_come_from(self, path: str, file: str) -> bool:
        """Return whether `path` may be `file` renamed, rather than an identical file renamed."""
        source = self._renamed_to[path].source if path in self._renamed_to else file
        return _shared_tail(file, path) >= _shared_tail(source, path)

    @cached_property
    def _new(self) -> dict[str, str]:
        return {fold(path): path for path, change in self.changed.items() if not change.before[0]}

    @cached_property
    def _added(self) -> dict[str, list[FileVersion]]:
        by_blob = defaultdict(list)
        for path, change in self.changed.items():
            if not change.before[0] and (version := self._tree.version(path)):
                for blob in version.ids:
                    by_blob[blob].append(version)
        return by_blob

    @cached_property
    def _renamed_to(self) -> dict[str, BlobChange]:
        return {c.path: c for c in self._ask(renames=True) or () if c.source != c.path}

    @cached_property
    def _renamed_from(self) -> dict[str, str]:
        return {change.source: path for path, change in self._renamed_to.items()}

    def _ask(self, *, renames: bool) -> list[BlobChange] | None:
        if not is_object_id(self._commit):
            return None
        try:
            return trees.changes_since(self._tree.repo, self._commit, self._until, renames=renames)
        except GitError:
            return None


class MoveFinder:
    """Finds where a baseline's file or symbol is now."""

    def __init__(self, tree: Tree, comparer: BaselineComparer) -> None:
        self._tree = tree
        self._comparer = comparer
        self._deltas: dict[str, TreeDelta] = {}
        self._sources: dict[str, bytes] = {}

    def delta(self, commit: str) -> TreeDelta:
        if commit not in self._deltas:
            self._deltas[commit] = TreeDelta(self._tree, commit, self._untracked)
        return self._deltas[commit]

    def file(self, baseline: Baseline) -> FileVersion | None:
        """Return the baseline's file under its current name, or None if it is gone."""
        file, commit = baseline["file"], baseline.get("commit", "")
        return self._tree.version(file) or self.delta(commit).successor(file, baseline["blob"])

    def search(self, baseline: Baseline) -> MoveResult:
        file, name, remains = baseline["file"], baseline.get("symbol"), self.file(baseline)
        if name is None:
            return MoveResult(remains)
        has = self._comparer.has
        if remains and has(baseline, remains) and _plainly_renamed(baseline, remains):
            return MoveResult(remains)
        holders = self._files_gaining(baseline, name)
        matches, is_split = self._comparer.matches, self.is_split_from_constants
        if exact := [v for v in holders if matches(baseline, v) or is_split(baseline, v)]:
            return MoveResult(closest_by_path(file, exact), file_remains=bool(remains))
        if remains and (has(baseline, remains) or self._comparer.has_same_lines(baseline, remains)):
            return MoveResult(remains)
        close = [v for v in holders if self._similarity(baseline, v, name) >= MIN_MOVE_SIMILARITY]
        alike = closest_by_path(file, close)
        if not remains:
            return MoveResult(alike)
        if remains.has_errors and self._is_being_edited(baseline, name, remains):
            return MoveResult(remains)
        if alike:
            return MoveResult(file_remains=True, offer={"file": alike.path, "symbol": name})
        renamed = self._new_name(baseline, name, remains)
        offer: Anchor | None = {"file": remains.path, "symbol": renamed} if renamed else None
        return MoveResult(file_remains=True, offer=offer)

    def is_split_from_constants(self, baseline: Baseline, version: FileVersion) -> bool:
        """Return whether the code is unchanged, but a move has separated it from its constants."""
        if not (apart := self._comparer.constant_changes(baseline, version)):
            return False
        (lost, gained), delta = apart, self.delta(baseline.get("commit", ""))
        if gained:
            # It has moved in with constants that were there all along.
            moved = version.path != baseline["file"] and version.path in delta.changed
            blob = delta.earlier(version.path).before[0] if moved else None
            before = self._comparer.stored(version.path, blob) if blob else None
            if not all(before and _defines(before, *each) for each in gained.items()):
                return False
        return all(
            any(_defines(other, name, digest) for other in self._mentioning(delta, name))
            for name, digest in lost.items()
        )

    def _mentioning(self, delta: TreeDelta, name: str) -> Iterator[FileVersion]:
        """Yield the changed files whose text contains every part of a dotted name."""
        words = [part.encode(errors="replace") for part in reversed(name.split("."))]
        for path in delta.changed:
            source = self._source(path)
            if source and all(word in source for word in words):
                yield from filter(None, [self._tree.version(path)])

    @cached_property
    def _untracked(self) -> list[str]:
        return [] if self._tree.committed else trees.untracked(self._tree.repo)

    def _files_gaining(self, baseline: Baseline, name: str) -> list[FileVersion]:
        delta = self.delta(baseline.get("commit", ""))
        holders = []
        for version in self._mentioning(delta, name):
            if self._comparer.has(baseline, version):
                change = delta.earlier(version.path)
                blob = change.before[0] if change.source != baseline["file"] else None
                before = self._comparer.stored(version.path, blob) if blob else None
                if not before or not self._had_namesake(baseline, before, version):
                    holders.append(version)
        return holders

    def _had_namesake(self, baseline: Baseline, before: FileVersion, now: FileVersion) -> bool:
        """Return whether the file already had a namesake, so the code did not move there."""
        has, matches = self._comparer.has, self._comparer.matches
        return has(baseline, before) and (matches(baseline, before) or not matches(baseline, now))

    def _source(self, path: str) -> bytes:
        if path not in self._sources:
            wanted = syntax.may_have_symbols(path) and not is_generated(path)
            data = (self._tree.read(path) if wanted else None) or b""
            self._sources[path] = data if len(data) <= MAX_SEARCHED_BYTES else b""
        return self._sources[path]

    def _is_being_edited(self, baseline: Baseline, name: str, version: FileVersion) -> bool:
        """Return whether a new syntax error hides the symbol, whose first line is still there."""
        leaf, lines = _leaf(name), self._comparer.text(baseline).splitlines()
        opening = next((line for line in lines if leaf in line), leaf).partition(leaf)[0] + leaf
        is_there = opening.encode(errors="replace") in (version.read() or b"")
        return is_there and not self._comparer.original(baseline).has_errors

    def _new_name(self, baseline: Baseline, name: str, version: FileVersion) -> str | None:
        """Return the symbol's likely new name in this file, if exactly one new symbol fits."""
        original = self._comparer.original(baseline)
        version = self._comparer.view(baseline, version)
        new = [other for other in version.symbols if other not in original.symbols]
        if shape := original.shape(name):
            same = [other for other in new if version.shape(other) == shape]
            # When a class is renamed, its look-alike members keep their own names.
            same = [other for other in same if _leaf(other) == _leaf(name)] or same
            if same:
                return same[0] if len(same) == 1 else None
        scores = {each: self._similarity(baseline, version, each) for each in new[:MAX_NEW_NAMES]}
        best = max(scores.values(), default=0)
        likely = [each for each, score in scores.items() if score == best >= MIN_RENAME_SIMILARITY]
        return likely[0] if len(likely) == 1 else None

    def _similarity(self, baseline: Baseline, version: FileVersion, name: str) -> float:
        before, now = self._comparer.texts(baseline, version, name)
        renamed = before.replace(_leaf(baseline["symbol"]), _leaf(name), 1)
        return similarity(word_pairs(renamed), word_pairs(now))


def _defines(version: FileVersion, constant: str, digest: str) -> bool:
    return syntax.split_fingerprint(version.fingerprint(constant) or "")[0] == digest


def _plainly_renamed(baseline: Baseline, version: FileVersion) -> bool:
    same_name = posixpath.basename(version.path) == posixpath.basename(baseline["file"])
    return same_name or same_blob(baseline, version)


def _leaf(name: str) -> str:
    return name.rpartition(".")[2]


def closest_by_path(file: str, versions: Sequence[FileVersion]) -> FileVersion | None:
    """Return the version whose path shares the longest tail with `file`, or None on a tie."""
    most = max((_shared_tail(file, version.path) for version in versions), default=0)
    best = [version for version in versions if _shared_tail(file, version.path) == most]
    return best[0] if len(best) == 1 else None


def _shared_tail(one: str, other: str) -> int:
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
