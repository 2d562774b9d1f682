"""Leaving out of the index of history what must not be searched."""

from collections.abc import Callable

from greplica_git.git.diffs import FileDiff
from greplica_git.text.paths import is_generated


class DiffFilter:
    """Drops the diffs of excluded files, and the lines of generated ones.

    Call it on commits newest first, so that it knows an excluded file by its earlier names too.
    """

    def __init__(self, excluded: Callable[[str], bool]) -> None:
        self._excluded, self._former = excluded, set[str]()

    def __call__(self, diffs: list[FileDiff]) -> list[FileDiff]:
        kept, former = [], []
        for diff in diffs:
            if diff.path in self._former or self._excluded(diff.path):
                former.append(diff.source)
            else:
                kept.append(diff._replace(hunks=b"") if is_generated(diff.path) else diff)
        self._former.update(former)
        return kept
