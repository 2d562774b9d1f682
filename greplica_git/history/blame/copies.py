"""Following the lines of a file that began as a copy back to the commits of its original.

Git must read a whole tree to find a copy. So an ingest does not look, and each file is asked about
once, when a change first edits the lines that it began with.
"""

import json
from collections.abc import Collection

from greplica_git.code.workspace import Workspace
from greplica_git.git import trees
from greplica_git.history.blame.file_blame import BlameReader, Owners, carry_blame
from greplica_git.history.file_change import EditedFile
from greplica_git.store.parse_cache import ParseCache
from greplica_git.text.layout import count_lines


class CopyFollower:
    def __init__(self, ws: Workspace, blame: BlameReader) -> None:
        self._ws, self._blame = ws, blame

    def through_copy(self, change: EditedFile, owners: Owners, wanted: Collection[int]) -> Owners:
        """Return a file's blame before a change, with the original's commits for copied lines."""
        with self._ws.store.read() as index:
            number = index.history.find_file(change.old_path)[0]
            first, names = index.history.first_commit(number), index.history.former_paths(number)
        if not first or all(owners[at] != first for at in wanted):
            return owners
        cache, key = ParseCache(self._ws.cache_file), f"copy {first} {change.old_path}"
        if (answer := cache.get(key)) is None:
            cache.put(key, answer := json.dumps(self._original(first, [change.old_path, *names])))
        if not (original := json.loads(answer)):
            return owners
        blob, earlier = original
        since = EditedFile(change.old_path, self._blame.blobs.read(blob) or b"", change.before)
        pairs = zip(owners, carry_blame(earlier, since), strict=True)
        return [copied or own if own == first else own for own, copied in pairs]

    def _original(self, commit: str, paths: list[str]) -> tuple[str, Owners] | None:
        """Return the blob that a commit copied to one of these paths, with its blame."""
        from greplica_git.code.tree import CommitTree

        ws = self._ws
        if not (copy := trees.copy_made_by(ws.repo, commit, paths)):
            return None
        parent = CommitTree(ws.repo, ws.cache_file, ws.repo.commit(f"{commit}^") or commit)
        lines = range(count_lines(parent.read(copy.source) or b""))
        owners = self._blame.exact_blame(parent, {copy.source: lines})[copy.source]
        return parent.blob(copy.source) or "", owners
