"""Per-worktree databases derived from one tree's code: the code graph and the word index."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from greplica_git.schema.errors import GreplicaError, StoreUnwritable
from greplica_git.schema.objects import digest
from greplica_git.store import stamps
from greplica_git.store.database import connect
from greplica_git.store.skips import Skip
from greplica_git.store.stamps import FileStamp
from greplica_git.store.store import Store
from greplica_git.system.files import remove

_SKIPS_TABLE = (
    "CREATE TABLE skips(kind, path, version, step, reason, build, PRIMARY KEY (path, step));"
)


class TreeDatabase:
    """An open database derived from one tree. `inputs` is the signature of that tree."""

    def __init__(self, db: sqlite3.Connection, inputs: str | None) -> None:
        self.db, self.inputs = db, inputs

    def skips(self) -> list[Skip]:
        """Return the files that are wholly or partly missing because reading them failed."""
        return [*map(Skip._make, self.db.execute("SELECT * FROM skips ORDER BY path, step"))]

    def to_retry(self) -> dict[str, str]:
        """Return the files that another release skipped, each with a blob id that matches none."""
        return {skip.subject: "" for skip in self.skips() if skip.is_outdated}

    def set_skips(self, path: str, steps: Collection[str], met: Iterable[Skip]) -> None:
        """Replace a file's skips for these steps with the matching ones in `met`."""
        keys = [(path, step) for step in steps]
        self.db.executemany("DELETE FROM skips WHERE path = ? AND step = ?", keys)
        rows = [skip for skip in met if skip.step in steps]
        self.db.executemany("INSERT OR REPLACE INTO skips VALUES (?, ?, ?, ?, ?, ?)", rows)


_Update = Callable[[TreeDatabase], None]


@contextmanager
def open_current(
    store: Store, name: str, method: str, tables: str, inputs: str, update: _Update
) -> Iterator[TreeDatabase]:
    """Open this worktree's database for the tree `inputs`, under an exclusive lock.

    `method` identifies how the content is computed. If the database is out of date, `update` brings
    it to that tree. A worktree that has none starts from a copy of another's.
    """
    folder, method = store.worktrees.own, digest(method)
    own, wanted = _stamp(folder, name, tables), method + inputs

    def fill(db: sqlite3.Connection, is_empty: bool) -> None:
        if is_empty:
            db.executescript(f"BEGIN; {tables} {_SKIPS_TABLE}")
        update(TreeDatabase(db, inputs))

    def base() -> FileStamp | None:
        others = stamps.newest_first(_stamp(f, name, tables) for f in store.worktrees.others())
        others.sort(key=lambda stamp: stamp.inputs() != wanted)
        usable = (one for one in (own, *others) if (one.inputs() or "").startswith(method))
        return next(usable, None)

    with ExitStack() as stack:
        try:
            stack.enter_context(store.lock(name, folder=folder))
            db = connect(own.file, read_only=True) if own.inputs() == wanted else None
            if db and TreeDatabase(db, inputs).to_retry():
                db.close()
                db = None
            if not db:
                stamps.update_on_disk(own, base(), wanted, fill)
                store.sweep()
                db = connect(own.file, read_only=True)
        except StoreUnwritable:  # A full disk, or an agent's sandbox, still gets its answer.
            db = stamps.update_in_memory(base(), fill)
        yield TreeDatabase(stack.enter_context(closing(db)), inputs)


@contextmanager
def open_last_built(store: Store, name: str, tables: str) -> Iterator[TreeDatabase | None]:
    """Open the database as last built, by any method, for a hint that is not worth a wait.

    A worktree that has none yet gets another's. Yields None if it is missing or locked.
    """
    stamp = _stamp(store.worktrees.own, name, tables)
    if not stamp.inputs():
        others = stamps.newest_first(_stamp(f, name, tables) for f in store.worktrees.others())
        stamp = next(iter(others), stamp)
    with ExitStack() as stack:
        file = None
        with suppress(GreplicaError, OSError):
            lock = store.without_waiting().lock(name, shared=True, folder=stamp.file.parent)
            stack.enter_context(lock)
            if stamp.inputs():
                db = stack.enter_context(closing(connect(stamp.file, read_only=True)))
                file = TreeDatabase(db, None)
        yield file


def discard(store: Store, name: str) -> None:
    """Force a rebuild, in every worktree, since otherwise one would copy from another."""
    for folder in (store.worktrees.own, *store.worktrees.others()):
        with store.lock(name, folder=folder):
            remove(folder / f"{name}.stamp")


def _stamp(folder: Path, name: str, tables: str) -> FileStamp:
    return stamps.database_stamp(folder, name, digest(tables, _SKIPS_TABLE))
