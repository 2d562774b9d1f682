"""Looking for code that is no longer where its baseline was taken."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from greplica_git.audit.compare import Comparer, likeness, phrases, same_blob
from greplica_git.audit.delta import ALIKE, Delta, nearest
from greplica_git.code import syntax
from greplica_git.code.tree import Tree
from greplica_git.code.versions import Version
from greplica_git.git import trees
from greplica_git.schema.objects import Anchor, Baseline
from greplica_git.text.paths import is_generated

MAX_SEARCHED_BYTES = 1 << 20
MAX_NEW_NAMES = 100
ALIKE_RENAMED = 0.7


class Trail(NamedTuple):
    """What a search found. Only `home` is ever followed."""

    home: Version | None = None  # The file that now holds the code, under the same name.
    file_remains: bool = False
    offer: Anchor | None = None


class Finder:
    def __init__(self, tree: Tree, comparer: Comparer) -> None:
        self._tree = tree
        self._comparer = comparer
        self._deltas: dict[str, Delta] = {}
        self._sources: dict[str, bytes] = {}

    def delta(self, commit: str) -> Delta:
        if commit not in self._deltas:
            self._deltas[commit] = Delta(self._tree, commit, self._untracked)
        return self._deltas[commit]

    def file(self, baseline: Baseline) -> Version | None:
        """The baseline's file, under whatever name it has now."""
        file, commit = baseline["file"], baseline.get("commit", "")
        return self._tree.version(file) or self.delta(commit).successor(file, baseline["blob"])

    def search(self, baseline: Baseline) -> Trail:
        file, name, remains = baseline["file"], baseline.get("symbol"), self.file(baseline)
        if name is None:
            return Trail(remains)
        if remains and remains.has(name) and _plainly_renamed(baseline, remains):
            return Trail(remains)
        holders = self._holders(baseline, name)
        matches = self._comparer.matches
        if exact := [v for v in holders if matches(baseline, v) or self.parted(baseline, v)]:
            return Trail(nearest(file, exact), file_remains=bool(remains))
        if remains and (remains.has(name) or self._comparer.untouched(baseline, remains)):
            return Trail(remains)
        alike = nearest(file, [v for v in holders if self._alike(baseline, v, name) >= ALIKE])
        if not remains:
            return Trail(alike)
        if remains.has_errors and self._is_being_edited(baseline, name, remains):
            return Trail(remains)
        if alike:
            return Trail(file_remains=True, offer={"file": alike.path, "symbol": name})
        renamed = self._new_name(baseline, name, remains)
        offer: Anchor | None = {"file": remains.path, "symbol": renamed} if renamed else None
        return Trail(file_remains=True, offer=offer)

    def parted(self, baseline: Baseline, version: Version) -> bool:
        """Whether the code is the same, but that a move has parted it from its constants."""
        if not (apart := self._comparer.apart(baseline, version)):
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

    def _mentioning(self, delta: Delta, name: str) -> Iterator[Version]:
        """The changed files that spell out a name."""
        words = [part.encode(errors="replace") for part in reversed(name.split("."))]
        for path in delta.changed:
            source = self._source(path)
            if source and all(word in source for word in words):
                yield from filter(None, [self._tree.version(path)])

    @cached_property
    def _untracked(self) -> list[str]:
        return [] if self._tree.committed else trees.untracked(self._tree.repo)

    def _holders(self, baseline: Baseline, name: str) -> list[Version]:
        """The files that have gained a symbol of this name."""
        delta = self.delta(baseline.get("commit", ""))
        holders = []
        for version in self._mentioning(delta, name):
            if version.has(name):
                change = delta.earlier(version.path)
                blob = change.before[0] if change.source != baseline["file"] else None
                before = self._comparer.stored(version.path, blob) if blob else None
                if not before or not self._had(baseline, before, version):
                    holders.append(version)
        return holders

    def _had(self, baseline: Baseline, before: Version, now: Version) -> bool:
        """Whether this is a namesake that was there all along, and not the code arriving."""
        matches = self._comparer.matches
        return before.has(baseline["symbol"]) and (
            matches(baseline, before) or not matches(baseline, now)
        )

    def _source(self, path: str) -> bytes:
        if path not in self._sources:
            wanted = syntax.language_of(path) and not is_generated(path)
            data = (self._tree.read(path) if wanted else None) or b""
            self._sources[path] = data if len(data) <= MAX_SEARCHED_BYTES else b""
        return self._sources[path]

    def _is_being_edited(self, baseline: Baseline, name: str, version: Version) -> bool:
        """Whether a new syntax error hides the symbol, whose first line is still there."""
        leaf = name.rpartition(".")[2]
        lines = self._comparer.text(baseline).splitlines()
        opening = next((line for line in lines if leaf in line), leaf).partition(leaf)[0] + leaf
        return opening.encode(errors="replace") in (version.read() or b"") and (
            not self._comparer.original(baseline).has_errors
        )

    def _new_name(self, baseline: Baseline, name: str, version: Version) -> str | None:
        original = self._comparer.original(baseline)
        new = [other for other in version.symbols if other not in original.symbols]
        if shape := original.shape(name):
            same = [other for other in new if version.shape(other) == shape]
            # When a class is renamed, its look-alike members keep their own names.
            same = [other for other in same if _leaf(other) == _leaf(name)] or same
            if same:
                return same[0] if len(same) == 1 else None
        scores = {other: self._alike(baseline, version, other) for other in new[:MAX_NEW_NAMES]}
        best = max(scores.values(), default=0)
        likely = [other for other, score in scores.items() if score == best >= ALIKE_RENAMED]
        return likely[0] if len(likely) == 1 else None

    def _alike(self, baseline: Baseline, version: Version, name: str) -> float:
        before, now = self._comparer.texts(baseline, version, name)
        return likeness(
            phrases(before.replace(_leaf(baseline["symbol"]), _leaf(name), 1)), phrases(now)
        )


def _defines(version: Version, constant: str, digest: str) -> bool:
    return syntax.split_fingerprint(version.fingerprint(constant) or "")[0] == digest


def _plainly_renamed(baseline: Baseline, version: Version) -> bool:
    same_name = posixpath.basename(version.path) == posixpath.basename(baseline["file"])
    return same_name or same_blob(baseline, version)


def _leaf(name: str) -> str:
    return name.rpartition(".")[2]
