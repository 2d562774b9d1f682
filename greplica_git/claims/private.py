"""Keeping what git does not show to everyone out of shared files."""

from collections.abc import Iterable
from functools import cache, cached_property

from greplica_git.code.tree import Tree
from greplica_git.git.repo import decode
from greplica_git.git.trees import SYMLINK
from greplica_git.schema.objects import Anchor, Baseline
from greplica_git.text.secrets import redact

_UNFILTERED = ("unspecified", "unset")  # A filter may be what encrypts a file.


def _is_tracked(entry: str) -> bool:
    """By its line of `ls-files -v --stage`. Any other tag hides local edits from git."""
    return entry[:2] in ("H ", "M ") and not entry.startswith(SYMLINK, 2)


class Excerpts:
    """Which baselines quote only what git shows to everyone who has the repository."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._ask = cache(tree.repo.ask)

    @cached_property
    def files(self) -> set[str]:
        """The working files that git tracks as they are."""
        repo = self._tree.repo
        entries = (line.partition("\t") for line in repo.names("ls-files", "-z", "-v", "--stage"))
        tracked = {path for entry, _, path in entries if _is_tracked(entry)}
        asked = "\0".join([*tracked, ""]).encode()
        told = decode(repo.run("check-attr", "-z", "--stdin", "filter", stdin=asked)).split("\0")
        return {
            path for path, how in zip(told[::3], told[2::3], strict=False) if how in _UNFILTERED
        }

    def may_quote(self, baseline: Baseline, now: Anchor | None) -> bool:
        """Whether a diff from a baseline to its code as it is now may be passed on."""
        was_public = baseline["file"] in self.files or self._is_public(baseline)
        return was_public and (not now or now["file"] in self.files)

    def withhold(self, baselines: Iterable[Baseline]) -> None:
        """A fingerprint still tells whether the code changed. Only the diff is lost."""
        for baseline in baselines:
            if "text" in baseline and self._is_public(baseline):
                baseline["text"] = redact(baseline["text"])
            else:
                baseline.pop("text", None)

    def _is_public(self, baseline: Baseline) -> bool:
        file, ask = baseline["file"], self._ask
        if not (ask("check-attr", "filter", "--", file) or "").endswith(_UNFILTERED):
            return False
        tracked = _is_tracked(entry := ask("ls-files", "-v", "--stage", "--", file) or "")
        is_assumed_unchanged = entry[:1].islower()
        if is_assumed_unchanged or (not tracked and (self._tree.repo.root / file).exists()):
            return False
        if tracked and baseline.get("blob") == self._tree.blob(file):
            return True
        then = ask("ls-tree", baseline.get("commit", "HEAD"), "--", file) or ""
        return then.startswith("100")  # A plain file.
