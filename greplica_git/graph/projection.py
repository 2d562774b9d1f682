"""A worktree's Kuzu database file, rebuilt on demand from the index and the code graph.

It is never updated. A reader that finds it stale builds a new file and renames that into place, so
no write waits for it.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from greplica_git.graph import engine, graph_tables
from greplica_git.graph.builder import CodeRows, build
from greplica_git.schema.errors import GreplicaError, StoreBusy, StoreUnwritable
from greplica_git.schema.objects import digest
from greplica_git.store.index_refresh import LAYOUT
from greplica_git.store.stamps import FileStamp
from greplica_git.store.store import Store
from greplica_git.system.files import remove, replace

_RAM_DISK = "/dev/shm"  # Linux's folder for files that take no room on a disk.


class CodeGraphSource(NamedTuple):
    """The code graph's input hash and lazy rows. Only a reader that passes one waits for them."""

    inputs: str
    rows: Callable[[], CodeRows]


@contextmanager
def file(
    store: Store, code: CodeGraphSource | None = None, *, rebuild: bool = False
) -> Iterator[Path]:
    """Yield the path of an up-to-date graph database, to be opened read-only."""
    with store.read(rebuild=rebuild) as index:
        inputs = None if rebuild else index.inputs
    with ExitStack() as stack:
        try:
            path = stack.enter_context(_stored_file(store, inputs, code))
        except (GreplicaError, OSError) as error:
            if rebuild or isinstance(error, StoreBusy):
                raise
            path = stack.enter_context(_temporary_file(store, code, error))
        yield path


@contextmanager
def _stored_file(store: Store, inputs: str | None, code: CodeGraphSource | None) -> Iterator[Path]:
    """Yield the store's graph file, locked against replacement and as new as `inputs` or newer."""
    folder = store.worktrees.own
    own, scratch = _stamp(folder), folder / "graph.new"

    def is_current(stamp: FileStamp) -> bool:
        of_index, _, of_code = (stamp.inputs() or "").rpartition(" ")
        return bool(inputs) and of_index == inputs and (not code or of_code == code.inputs)

    def copy_or_build() -> tuple[Path, str]:
        """Copy another worktree's graph if current, or build one. Return it and its inputs."""
        for other in map(_stamp, store.worktrees.others()):
            state, copy = other.state(), scratch / "copy"
            if state and is_current(other) and other.copy_to(copy) and other.state() == state:
                return copy, state[1]
        built, of_index = _build(store, scratch, code)
        return built, f"{of_index} {code.inputs if code else ''}"

    with store.lock("projection", shared=True, folder=folder):
        if is_current(own):
            yield own.file
            return
    with store.lock("projection", folder=folder):
        if not is_current(own):
            try:
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                path, made_from = copy_or_build()
                own.remove()
                for log in folder.glob("graph.kuzu.*"):
                    remove(log)  # Kuzu would replay another file's log over this one.
                replace(path, own.file)
                own.put(made_from)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
        yield own.file


@contextmanager
def _temporary_file(
    store: Store, code: CodeGraphSource | None, failure: Exception
) -> Iterator[Path]:
    """Yield a throwaway graph file, for a full disk or a sandbox that forbids writing."""
    for parent in (None, _RAM_DISK) if os.path.isdir(_RAM_DISK) else (None,):
        with ExitStack() as stack:
            path = None
            with suppress(StoreUnwritable, OSError):
                folder = stack.enter_context(tempfile.TemporaryDirectory(dir=parent))
                path, _ = _build(store, Path(folder), code)
            if path:
                yield path
                return
    raise failure


def _build(store: Store, folder: Path, code: CodeGraphSource | None) -> tuple[Path, str]:
    """Build a graph file in `folder`, and return it with the index inputs that it reflects."""
    with store.read() as index:
        inputs, stored = index.inputs, index.objects.projection_rows()
    rows = code.rows() if code else None
    try:
        return build(folder, stored, rows), inputs
    except (RuntimeError, OSError) as error:
        failure = f"cannot write the graph in {folder.parent} ({error})"
        raise StoreUnwritable(f"{failure}; free some space or fix its permissions") from error


def _stamp(folder: Path) -> FileStamp:
    layout = digest(engine.VERSION, graph_tables.SCHEMA, LAYOUT)
    return FileStamp(folder / "graph.stamp", folder / "graph.kuzu", layout)
