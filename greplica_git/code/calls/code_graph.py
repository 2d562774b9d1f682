"""Opening the code graph, and bringing it up to date with a tree first.

A `LinkReader` extracts each file's links alone, a `RouteResolver` follows them across files, and
`CodeGraphUpdate` keeps the result current. `CallerFinder` and `CoveringTestSearch` query it.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext

from greplica_git.code import syntax
from greplica_git.code.calls import links
from greplica_git.code.tree import Tree
from greplica_git.code.workspace import Workspace
from greplica_git.git import trees
from greplica_git.git.repo import native_path
from greplica_git.schema.results import Coverage
from greplica_git.store import call_db
from greplica_git.store.call_db import CodeGraphDb
from greplica_git.store.parse_cache import ParseCache
from greplica_git.text.paths import is_generated, is_test

_GRAPH_VERSION = f"{links.LINKS_VERSION} {syntax.method('')}"
_TESTS_WITH_NO_GRAMMAR = (".bats", ".tcl")
_MANIFESTS = ("package.json", "go.mod", "Cargo.toml", "pubspec.yaml", "pyproject.toml", "setup.cfg")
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


@contextmanager
def read(ws: Workspace, tree: Tree, started: Listing | None = None) -> Iterator[CodeGraphDb]:
    """Yield the code graph, updated to `tree`. Other processes in this worktree wait meanwhile."""
    present = TreeListing(ws, tree, started, is_wanted)

    def update(graph: CodeGraphDb) -> None:
        from greplica_git.code.calls.graph_update import CodeGraphUpdate

        CodeGraphUpdate(
            graph, ParseCache(ws.store.folder / call_db.LINK_CACHE_FILE), tree, present.blobs()
        ).run()

    with call_db.open_code_graph(ws.store, _GRAPH_VERSION, present.inputs, update) as graph:
        for skip in graph.file.skips():
            tree.skips.add(skip)
        yield graph


def family_of(path: str) -> str | None:
    return links.FAMILIES.get(syntax.language_of(path) or "")


def coverage(families: Iterable[str | None]) -> Coverage:
    """Return the best level of call resolution that any of these language families has."""
    present = set(filter(None, families))
    return (
        "resolved"
        if present & {*links.RESOLVED_FAMILIES.values()}
        else "names"
        if present
        else "none"
    )


def manifest_kind(path: str) -> str | None:
    """Return the file's key in `READERS` if it is a manifest that affects imports, or None."""
    name = path.rpartition("/")[2]
    if name.startswith(("tsconfig", "jsconfig")) and name.endswith(".json"):
        return "tsconfig.json"
    return name if name in _MANIFESTS else None


def is_wanted(path: str) -> bool:
    """Return whether the code graph reads this file: source, a manifest or tests, not generated."""
    has_cases = path.endswith(_TESTS_WITH_NO_GRAMMAR) and is_test(path)
    return bool(family_of(path) or manifest_kind(path) or has_cases) and not is_generated(path)
