"""Following the lines of a file that began as a copy back to the commits of its original.

Git must read a whole tree to find a copy. So an ingest does not look, and a commit is asked about
once, when a change first edits the lines that it began a file with.
"""

import json
from collections.abc import Callable, Collection
from posixpath import splitext
from typing import TypeVar, cast

from greplica_git.code.workspace import Workspace
from greplica_git.git import trees
from greplica_git.history.blame.file_blame import BlameReader, Owners, carry_blame
from greplica_git.history.file_change import EditedFile
from greplica_git.store.parse_cache import ParseCache
from greplica_git.text.layout import count_lines

Answer = TypeVar("Answer")


class CopyFollower:
    """Follows those of the files at `paths` that are copies."""

    def __init__(self, ws: Workspace, blame: BlameReader, paths: Collection[str]) -> None:
        self._ws, self._blame, self._cache = ws, blame, ParseCache(ws.cache_file)
        with ws.store.read() as index:
            numbers = {path: index.history.find_file(path)[0] for path in paths}
            self._first = {path: index.history.first_commit(n) for path, n in numbers.items()}
            self._former = {path: index.history.former_paths(n) for path, n in numbers.items()}

    def through_copy(self, change: EditedFile, owners: Owners, wanted: Collection[int]) -> Owners:
        """Return a file's blame before a change, with the original's commits for copied lines."""
        path = change.old_path
        if not (first := self._first.get(path)) or all(owners[at] != first for at in wanted):
            return owners
        ending = splitext(path)[1]
        sources = self._kept(
            f"copies {first} {ending}", lambda: trees.copies_made_by(self._ws.repo, first, ending)
        )
        if not (source := next(filter(None, map(sources.get, (path, *self._former[path]))), None)):
            return owners
        blob, earlier = self._kept(f"original {first} {source}", lambda: self._was(first, source))
        since = EditedFile(path, self._blame.blobs.read(blob) or b"", change.before)
        pairs = zip(owners, carry_blame(earlier, since), strict=True)
        return [copied or own if own == first else own for own, copied in pairs]

    def _kept(self, key: str, work: Callable[[], Answer]) -> Answer:
        if (text := self._cache.get(key)) is None:
            self._cache.put(key, text := json.dumps(work()))
        return cast(Answer, json.loads(text))

    def _was(self, commit: str, path: str) -> tuple[str, Owners]:
        """Return a file's blob and blame just before a commit."""
        from greplica_git.code.tree import CommitTree

        ws = self._ws
        parent = CommitTree(ws.repo, ws.cache_file, ws.repo.commit(f"{commit}^") or commit)
        lines = range(count_lines(parent.read(path) or b""))
        return parent.blob(path) or "", self._blame.exact_blame(parent, {path: lines})[path]
