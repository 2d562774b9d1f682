"""The code graph: which files import which, and which symbols call which.

`code.links` reads each file alone. Here the files meet: `resolver` follows their routes by each
language's `rules`, `updating` keeps the result true to a tree, and `callers` and `reach` read it.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from greplica_git.code import links, syntax
from greplica_git.code.tree import Tree
from greplica_git.errors import StoreBusy
from greplica_git.git import trees
from greplica_git.schema.results import Coverage
from greplica_git.store import code
from greplica_git.store.cache import Cache
from greplica_git.store.code import CodeFile
from greplica_git.store.store import Store
from greplica_git.text.paths import is_generated, is_test

_METHOD = f"{links.METHOD} {syntax.method('')}"
_TESTS_WITH_NO_GRAMMAR = (".bats", ".dart", ".exs", ".tcl")
Listing = Callable[[], dict[str, str | None]]


@contextmanager
def listing(tree: Tree) -> Iterator[Listing]:
    """For `read`. Git is at work on it meanwhile."""
    if tree.committed:
        yield lambda: {path: tree.blob(path) for path in tree.files()}
    else:
        with trees.working(tree.repo) as listed:
            yield listed


def present(
    tree: Tree, started: Listing | None, wanted: Callable[[str], bool]
) -> tuple[dict[str, str], str]:
    """The blob of each file, and a digest of them all. Only a `wanted` file is ever read."""
    with nullcontext(started) if started else listing(tree) as finish:
        listed = finish()
    for path in [path for path, blob in listed.items() if not blob]:
        is_link = (tree.repo.root / path).is_symlink()
        listed[path] = tree.blob(path) if wanted(path) and not is_link else None
    blobs = {path: blob for path, blob in listed.items() if blob}
    text = "".join(sorted(f"{path}\0{blob}" for path, blob in listed.items()))
    return blobs, hashlib.sha256(text.encode()).hexdigest()


@contextmanager
def read(store: Store, tree: Tree, started: Listing | None = None) -> Iterator[CodeFile]:
    """The graph of this tree. Others wait meanwhile."""
    blobs, inputs = present(tree, started, is_wanted)
    with code.opened(store, _METHOD) as graph:
        if graph.inputs != inputs:
            from greplica_git.codegraph.updating import Update

            with graph.writing(inputs):
                Update(graph, Cache(store.folder / code.LINKS), tree, blobs).run()
        yield graph


@contextmanager
def as_it_was(store: Store) -> Iterator[CodeFile | None]:
    """The graph of the tree that was last read, for a hint that is not worth any wait."""
    with ExitStack() as stack:
        try:
            graph = stack.enter_context(code.opened(store.impatient(), _METHOD))
        except StoreBusy:
            graph = None
        yield graph if graph and graph.inputs else None


def family_of(path: str) -> str | None:
    return links.FAMILIES.get(syntax.language_of(path) or "")


def coverage(families: Iterable[str | None]) -> Coverage:
    """The best that files of these families have."""
    present = set(filter(None, families))
    return "resolved" if present & {*links.RESOLVED.values()} else "names" if present else "none"


def manifest_kind(path: str) -> str | None:
    """Its key in `manifests.READERS`, if it says how imports are resolved."""
    name = path.rpartition("/")[2]
    if name.startswith(("tsconfig", "jsconfig")) and name.endswith(".json"):
        return "tsconfig.json"
    return name if name in ("package.json", "go.mod", "Cargo.toml") else None


def is_wanted(path: str) -> bool:
    has_cases = path.endswith(_TESTS_WITH_NO_GRAMMAR) and is_test(path)
    return bool(family_of(path) or manifest_kind(path) or has_cases) and not is_generated(path)
