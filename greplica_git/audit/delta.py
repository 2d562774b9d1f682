"""How a tree differs from an earlier commit, and where its files went."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, takewhile

from greplica_git.audit.compare import likeness, phrases
from greplica_git.code.tree import Tree, fold
from greplica_git.code.versions import Version
from greplica_git.git import trees
from greplica_git.git.blobs import is_object_id
from greplica_git.git.repo import GitError, decode
from greplica_git.git.trees import Change

MAX_COMPARED_FILES = 200
ALIKE = 0.5


class Delta:
    def __init__(self, tree: Tree, commit: str, untracked: Sequence[str]) -> None:
        self._tree = tree
        self._commit = commit
        self._untracked = untracked
        self._until = tree.head if tree.committed else None
        self._successors: dict[tuple[str, str], Version | None] = {}

    @cached_property
    def changed(self) -> dict[str, Change]:
        """Without the commit to compare with, every file may be new."""
        tracked = self._ask(renames=False)
        new = self._tree.files() if tracked is None else self._untracked
        known = {change.path: change for change in tracked or ()}
        return {path: Change(path, (None,), None, path) for path in new} | known

    def earlier(self, path: str) -> Change:
        """A changed file's history, through a rename if it came by one."""
        change = self.changed[path]
        return change if change.before[0] else self._renamed_to.get(path, change)

    def successor(self, file: str, blob: str) -> Version | None:
        """What became of a file that is gone, if just one file can be it."""
        if (file, blob) not in self._successors:
            self._successors[file, blob] = self._follow(file, blob)
        return self._successors[file, blob]

    def directory(self, folder: str) -> str | None:
        """Where a directory went, if most of its files went to one place."""
        inside = [c for c in self.changed.values() if c.path.startswith(f"{folder}/")]
        if not inside and self._tree.is_dir(respelled := self._tree.spelled(folder)):
            return respelled
        sample = inside[:: len(inside) // 20 + 1]
        places = []
        for change in sample:
            rest = change.path.removeprefix(folder)
            found = self.successor(change.path, change.before[0] or "")
            if found and found.path.endswith(rest):
                places.append(found.path.removesuffix(rest))
        return places[0] if len(set(places)) == 1 and 2 * len(places) > len(sample) else None

    def _follow(self, file: str, blob: str) -> Version | None:
        # The same name in another case: git had it renamed, or never had it in this spelling.
        other = self._new.get(fold(file)) if file in self.changed else self._tree.spelled(file)
        if respelled := self._tree.version(other or file):
            return respelled
        if copies := [v for v in self._added.get(blob, ()) if self._may_come_from(v.path, file)]:
            return nearest(file, copies)
        if file in self._renamed_from:
            renamed = self._tree.version(self._renamed_from[file])
            return nearest(file, self._added.get(renamed.blob, [renamed])) if renamed else None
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
        before = phrases(decode(self._tree.library.blobs.read(blob) or b""))
        alike = [
            version
            for version in candidates[:MAX_COMPARED_FILES]
            if likeness(before, phrases(decode(version.read() or b""))) >= ALIKE
        ]
        return nearest(file, alike)

    def _may_come_from(self, path: str, file: str) -> bool:
        """Of two identical files, the one that was deleted did not move along with the other."""
        source = self._renamed_to[path].source if path in self._renamed_to else file
        return _shared_tail(file, path) >= _shared_tail(source, path)

    @cached_property
    def _new(self) -> dict[str, str]:
        return {fold(path): path for path, change in self.changed.items() if not change.before[0]}

    @cached_property
    def _added(self) -> dict[str, list[Version]]:
        by_blob = defaultdict(list)
        for path, change in self.changed.items():
            if not change.before[0] and (version := self._tree.version(path)):
                for blob in version.ids:
                    by_blob[blob].append(version)
        return by_blob

    @cached_property
    def _renamed_to(self) -> dict[str, Change]:
        return {c.path: c for c in self._ask(renames=True) or () if c.source != c.path}

    @cached_property
    def _renamed_from(self) -> dict[str, str]:
        return {change.source: path for path, change in self._renamed_to.items()}

    def _ask(self, *, renames: bool) -> list[Change] | None:
        if not is_object_id(self._commit):
            return None
        try:
            return trees.since(self._tree.repo, self._commit, self._until, renames=renames)
        except GitError:
            return None


def nearest(file: str, versions: Sequence[Version]) -> Version | None:
    """The only one, or the only one that keeps the most of the file's path."""
    most = max((_shared_tail(file, version.path) for version in versions), default=0)
    best = [version for version in versions if _shared_tail(file, version.path) == most]
    return best[0] if len(best) == 1 else None


def _shared_tail(one: str, other: str) -> int:
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
