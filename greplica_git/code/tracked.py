"""Limiting the code that is copied into a store, a page or an answer to what git tracks."""

from collections.abc import Collection, Iterable
from functools import cache, cached_property, partial

from greplica_git.code.syntax import split_fingerprint
from greplica_git.code.tree import Tree
from greplica_git.git import trees
from greplica_git.schema.objects import Anchor, Baseline, digest


def without_names(fingerprint: str) -> str:
    """Return a hash of a fingerprint, which hides the names of the constants in it."""
    return digest(fingerprint, length=32)


class ExcerptPolicy:
    """A check that baselines quote only code that anyone with the repository can see."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._has_plain_file = cache(partial(trees.has_plain_file, tree.repo))

    @cached_property
    def files(self) -> set[str]:
        """The tracked working files that anyone with the repository can read."""
        return trees.plainly_tracked(self._tree.repo)

    def may_quote(self, baseline: Baseline, now: Anchor | None) -> bool:
        """Return whether a diff from a baseline to its current code may be shown."""
        was_public = baseline["file"] in self.files or self._is_public(baseline, ())
        return was_public and (not now or now["file"] in self.files)

    def withhold(self, baselines: Iterable[Baseline]) -> None:
        """Drop the text of baselines that quote private code. Fingerprints still show change."""
        quoting = [baseline for baseline in baselines if "text" in baseline]
        paths = {baseline["file"] for baseline in quoting}
        tracked = trees.plainly_tracked(self._tree.repo, paths) if paths else ()
        for baseline in quoting:
            if not self._is_public(baseline, tracked):
                del baseline["text"]
                if split_fingerprint(fingerprint := baseline.get("fingerprint", ""))[1]:
                    baseline["fingerprint"] = without_names(fingerprint)
                    baseline["method"] = f"{baseline.get('method')}/digested"

    def _is_public(self, baseline: Baseline, tracked: Collection[str]) -> bool:
        file, repo = baseline["file"], self._tree.repo
        if file in tracked:
            if baseline.get("blob") == self._tree.blob(file):
                return True
        elif (repo.root / file).exists() or not trees.unfiltered(repo, [file]):
            return False
        return self._has_plain_file(baseline.get("commit", "HEAD"), file)
