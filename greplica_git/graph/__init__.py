"""The Kuzu graph: a typed projection of the index, for traversals and whole-graph reads.

It is never updated. A reader that finds it behind builds a new file and renames that into place,
so no write waits for it. This is the only package that imports Kuzu.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from greplica_git.errors import GreplicaError, StoreBusy
from greplica_git.files import remove, replace
from greplica_git.graph import engine, tables
from greplica_git.graph.building import build
from greplica_git.graph.queries import Graph
from greplica_git.schema.objects import digest
from greplica_git.store.derived import LAYOUT, Stamp
from greplica_git.store.store import Store


@contextmanager
def read(store: Store, *, rebuild: bool = False) -> Iterator[Graph]:
    """The graph as this worktree sees it now. With `rebuild`, it and the index are made anew."""
    with store.read(rebuild=rebuild) as index:
        inputs = None if rebuild else index.inputs
    with ExitStack() as stack:
        try:
            path = stack.enter_context(_kept(store, inputs))
        except (GreplicaError, OSError) as error:
            if rebuild or isinstance(error, StoreBusy):
                raise
            # A store that cannot be written, as in an agent's sandbox, still answers.
            path, _ = _build(store, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        yield Graph(stack.enter_context(engine.connect(path, read_only=True)))


@contextmanager
def _kept(store: Store, inputs: str | None) -> Iterator[Path]:
    """The store's own file, made from `inputs` or later ones. Nobody replaces it meanwhile."""
    path, scratch = store.folder / "graph.kuzu", store.folder / "graph.new"
    layout = digest(engine.VERSION, tables.SCHEMA, LAYOUT, store.worktree)
    stamp = Stamp(store.folder / "graph.stamp", path, layout)
    with store.turn("projection", shared=True):
        if inputs and stamp.inputs() == inputs:
            yield path
            return
    with store.turn("projection"):
        if not inputs or stamp.inputs() != inputs:
            try:
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                built, inputs = _build(store, scratch)
                for log in store.folder.glob("graph.kuzu.*"):
                    remove(log)  # Kuzu would replay another file's log over this one.
                replace(built, path)
                stamp.put(inputs)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
        yield path


def _build(store: Store, folder: Path) -> tuple[Path, str]:
    """A new file in `folder`, and the inputs that it was made from."""
    with store.read() as index:
        inputs, everything = index.inputs, index.objects.everything(store.worktree)
    try:
        return build(folder, everything), inputs
    except (RuntimeError, OSError) as error:
        raise GreplicaError(
            f"cannot write the graph in {folder.parent} ({error}); free some space or fix "
            "its permissions"
        ) from error
