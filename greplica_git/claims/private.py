"""Keeping what git does not show to everyone out of shared files."""

from collections.abc import Iterable
from functools import cache

from greplica_git.code.tree import Tree
from greplica_git.git.trees import SYMLINK
from greplica_git.schema.objects import Baseline
from greplica_git.text.secrets import redact


class Excerpts:
    """Which baselines quote only what git shows to everyone who has the repository."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._ask = cache(tree.repo.ask)

    def withhold(self, baselines: Iterable[Baseline]) -> None:
        """A fingerprint still tells whether the code changed. Only the diff is lost."""
        for baseline in baselines:
            if "text" in baseline and self._is_public(baseline):
                baseline["text"] = redact(baseline["text"])
            else:
                baseline.pop("text", None)

    def _is_public(self, baseline: Baseline) -> bool:
        file, ask = baseline["file"], self._ask
        # A filter may be what encrypts the file.
        if not (ask("check-attr", "filter", "--", file) or "").endswith(("unspecified", "unset")):
            return False
        tag, _, entry = (ask("ls-files", "-v", "--stage", "--", file) or "").partition(" ")
        # Any other tag is a way of hiding local edits from git.
        tracked = tag in ("H", "M") and not entry.startswith(SYMLINK)
        if not tracked and (self._tree.repo.root / file).exists():
            return False
        if tracked and baseline.get("blob") == self._tree.blob(file):
            return True
        then = ask("ls-tree", baseline.get("commit", "HEAD"), "--", file) or ""
        return then.startswith("100")  # A plain file.
