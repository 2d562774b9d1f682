"""Checking that HEAD still has the identifiers that a claim mentions, or the test it quotes."""

from greplica_git.code.names_in_tree import identifiers, is_code_or_settings, names_of
from greplica_git.git.diffs import FileDiff
from greplica_git.ingest.mined_results import MinedResults
from greplica_git.ingest.miner_state import TrackedClaim

_MAX_FILES_SEARCHED = 12  # Per commit, when looking for a name.


def record_needed_names(found: MinedResults, draft: TrackedClaim, diffs: list[FileDiff]) -> None:
    """Record the identifiers that a draft depends on, and set it aside if one is already gone.

    A name that neither HEAD nor the commit's files have is external or was removed, and is ignored.
    """
    near = [anchor["file"] for anchor in draft["claim"]["code_anchors"]]
    blobs = [d.blob for d in diffs if d.hunks and is_code_or_settings(d.path)][:_MAX_FILES_SEARCHED]
    then: set[bytes] | None = None
    for name in identifiers(draft["names"]):
        if not found.names.has(name, near):
            if then is None:
                then = set().union(
                    *(names_of(found.tree.library.blobs.read(b) or b"") for b in blobs)
                )
            if name.encode() not in then:
                continue
            draft["aside"] = True
        draft.setdefault("needs", []).append(name)


class MentionCheck:
    """A check that the identifiers or the test title in a claim still exist at HEAD."""

    def __init__(self, found: MinedResults, renames: dict[str, str]) -> None:
        self._found, self._renames = found, renames

    def may_differ(self, tracked: TrackedClaim) -> bool:
        """Return whether the files changed since the last ingest could change `holds`."""
        if "test" in tracked:
            file = tracked["test"][0]
            return file in self._found.blobs or self._renamed(file) in self._found.blobs
        return any(name.encode() in self._found.changed_names for name in tracked.get("needs", ()))

    def holds(self, tracked: TrackedClaim) -> bool:
        if "test" in tracked:
            file, title = tracked["test"]
            return title.encode() in (self._found.tree.read(self._renamed(file)) or b"")
        near = [anchor["file"] for anchor in tracked["claim"]["code_anchors"]]
        return all(self._found.names.has(name, near) for name in tracked.get("needs", ()))

    def _renamed(self, file: str) -> str:
        return file if self._found.tree.blob(file) else self._renames.get(file, file)
