"""Selection of the claims that an audit covers, and of those that need a full check."""

import posixpath
from functools import cached_property

from greplica_git.audit.verdicts import Verdict
from greplica_git.code.tree import Tree, folders_of
from greplica_git.git import trees
from greplica_git.schema.errors import GreplicaError
from greplica_git.store.index.anchor_queries import AnchorRow


class AuditScope:
    """The changed files that limit an audit to claims whose code is in them or moved there."""

    def __init__(self, tree: Tree, files: dict[str, str | None]) -> None:
        """`files` gives each path's earlier blob, where that is known."""
        self._tree = tree
        self._files = files

    @classmethod
    def between(cls, tree: Tree, older: str, newer: str) -> "AuditScope":
        changes = trees.changes_since(tree.repo, older, newer)
        return cls(tree, {change.path: change.before[0] for change in changes})

    @classmethod
    def since(cls, tree: Tree, revision: str) -> "AuditScope":
        """Return the scope of changes since the merge base with `revision`, committed or not."""
        repo = tree.repo
        if revision == "HEAD" and not tree.head:  # All is new before the first commit.
            return cls(tree, dict.fromkeys(tree.files()))
        if not (commit := repo.commit(revision)):
            raise GreplicaError(f"{revision} is not a commit here; name a branch, tag or commit")
        fork = repo.merge_base(commit, tree.head or commit) or commit
        files = dict.fromkeys(trees.untracked(repo)) | {
            change.path: change.before[0]
            for change in trees.changes_since(repo, fork, None)
            if change.before[0] is None or change.before[0] != tree.blob(change.path)
        }
        return cls(tree, files)

    def has(self, path: str) -> bool:
        return path in self._files or path in self._folders

    def may_concern(self, row: AnchorRow) -> bool:
        """Return whether a claim anchored outside the scope may have code that moved into it."""
        if _is_unchanged(self._tree, row):
            return False
        if row.placements > 1:
            return True
        version = self._tree.version(row.file)
        if row.symbol is None:
            return version is None
        return not (version and version.has(row.symbol)) and row.symbol in self._names

    def concerns(self, verdict: Verdict) -> bool:
        baseline = verdict.baseline
        if any(self.has(at["file"]) for at in (verdict.anchor, baseline, verdict.now) if at):
            return True
        # Code that was followed to one of these files, and has now gone from there too.
        name = baseline.get("symbol") or posixpath.basename(baseline["file"])
        return verdict.reason in ("symbol_removed", "file_deleted") and name in self._names

    @cached_property
    def _folders(self) -> set[str]:
        return folders_of(self._files)

    @cached_property
    def _names(self) -> set[str]:
        """The changed files' base names, and the names of their old and current symbols."""
        names = {posixpath.basename(path) for path in self._files}
        for path, blob in self._files.items():
            names.update(self._tree.symbols(path))
            names.update(self._tree.library.version(path, blob).symbols if blob else ())
        return names


def _is_unchanged(tree: Tree, row: AnchorRow) -> bool:
    return tree.blob(row.file) == row.blob if row.blob else tree.is_dir(row.file)


def triage_claims(
    tree: Tree, rows: list[AnchorRow], scope: AuditScope | None
) -> tuple[set[str], set[str]]:
    """Return the ids of the claims anchored in the scope, and of those that need a full check."""
    within = {row.claim for row in rows if scope is None or scope.has(row.file)}
    doubtful = {row.claim for row in rows if row.claim in within and not _is_unchanged(tree, row)}
    if scope:
        doubtful |= {r.claim for r in rows if r.claim not in within and scope.may_concern(r)}
    return within, doubtful
