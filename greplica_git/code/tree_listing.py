"""A tree's files and blob ids, listed quickly, to tell whether a derived database is current."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from greplica_git.code.tree import Tree
from greplica_git.code.workspace import Workspace
from greplica_git.git import trees
from greplica_git.git.repo import native_path

Listing = Callable[[], dict[str, str | None]]


@contextmanager
def listing(tree: Tree) -> Iterator[Listing]:
    """Start listing a tree's blobs in the background, and yield a function that gets the result."""
    if tree.committed:
        yield lambda: {path: tree.blob(path) for path in tree.files()}
    else:
        with trees.list_working_tree(tree.repo) as listed:
            yield listed


class TreeListing:
    """A tree's files and blob ids, with `inputs` as their hash. Only `wanted` files are read."""

    def __init__(
        self, ws: Workspace, tree: Tree, started: Listing | None, wanted: Callable[[str], bool]
    ) -> None:
        with nullcontext(started) if started else listing(tree) as finish:
            self._listed = listed = finish()
        for path in [path for path, blob in listed.items() if not blob]:
            is_read = wanted(path) or path.endswith(".gitattributes")
            is_link = (tree.repo.root / native_path(path)).is_symlink()
            listed[path] = tree.blob(path) if is_read and not is_link else None
        self._tree, self._patterns = tree, ws.settings.ingest_exclude
        entries = sorted(f"{path}\0{blob}" for path, blob in listed.items())
        self.inputs = hashlib.sha256("\0".join([*entries, *self._patterns]).encode()).hexdigest()

    def blobs(self) -> dict[str, str]:
        """Return each file's blob id by path, without the excluded files."""
        from greplica_git.code.excluded import ExcludedPaths

        excluded = ExcludedPaths(self._tree, self._patterns, self._listed)
        return {path: blob for path, blob in self._listed.items() if blob and not excluded(path)}
