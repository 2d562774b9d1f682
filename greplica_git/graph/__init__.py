"""The Kuzu graph: a typed projection of the index, for traversals and whole-graph reads.

It is never updated. A reader that finds it behind builds a new file and renames that into place,
so no write waits for it. This is the only package that imports Kuzu.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from greplica_git.errors import GreplicaError, StoreBusy
from greplica_git.files import remove, replace
from greplica_git.graph import engine, tables
from greplica_git.graph.building import CodeRows, build
from greplica_git.graph.queries import Graph
from greplica_git.schema.objects import digest
from greplica_git.store.derived import LAYOUT, Stamp
from greplica_git.store.store import Store


class CodeSource(NamedTuple):
    """The code graph. Only a reader that needs it gives one, so only that reader waits for it."""

    inputs: str
    rows: Callable[[], CodeRows]


@contextmanager
def read(store: Store, *, rebuild: bool = False) -> Iterator[Graph]:
    """The graph as this worktree sees it now. With `rebuild`, it and the index are made anew."""
    with file(store, rebuild=rebuild) as path, engine.connect(path, read_only=True) as query:
        yield Graph(query)


@contextmanager
def file(store: Store, code: CodeSource | None = None, *, rebuild: bool = False) -> Iterator[Path]:
    """The graph's file, to be opened read-only."""
    with store.read(rebuild=rebuild) as index:
        inputs = None if rebuild else index.inputs
    with ExitStack() as stack:
        try:
            path = stack.enter_context(_kept(store, inputs, code))
        except (GreplicaError, OSError) as error:
            if rebuild or isinstance(error, StoreBusy):
                raise
            # A store that cannot be written, as in an agent's sandbox, still answers.
            path, _ = _build(store, Path(stack.enter_context(tempfile.TemporaryDirectory())), code)
        yield path


@contextmanager
def _kept(store: Store, inputs: str | None, code: CodeSource | None) -> Iterator[Path]:
    """The store's own file, made from `inputs` or later ones. Nobody replaces it meanwhile."""
    path, scratch = store.folder / "graph.kuzu", store.folder / "graph.new"
    layout = digest(engine.VERSION, tables.SCHEMA, LAYOUT, store.worktree)
    stamp = Stamp(store.folder / "graph.stamp", path, layout)

    def is_current() -> bool:
        of_index, _, of_code = (stamp.inputs() or "").rpartition(" ")
        return bool(inputs) and of_index == inputs and (not code or of_code == code.inputs)

    with store.turn("projection", shared=True):
        if is_current():
            yield path
            return
    with store.turn("projection"):
        if not is_current():
            try:
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                built, inputs = _build(store, scratch, code)
                for log in store.folder.glob("graph.kuzu.*"):
                    remove(log)  # Kuzu would replay another file's log over this one.
                replace(built, path)
                stamp.put(f"{inputs} {code.inputs if code else ''}")
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
        yield path


def _build(store: Store, folder: Path, code: CodeSource | None) -> tuple[Path, str]:
    """A new file in `folder`, and the inputs that it was made from."""
    with store.read() as index:
        inputs, everything = index.inputs, index.objects.everything(store.worktree)
    rows = code.rows() if code else None
    try:
        return build(folder, everything, rows), inputs
    except (RuntimeError, OSError) as error:
        raise GreplicaError(
            f"cannot write the graph in {folder.parent} ({error}); free some space or fix "
            "its permissions"
        ) from error
