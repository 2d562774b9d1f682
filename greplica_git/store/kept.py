"""A file that holds what one tree's code gives, and is brought to whichever tree is asked about."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from greplica_git.errors import GreplicaError, StoreBusy
from greplica_git.files import remove
from greplica_git.schema.objects import digest
from greplica_git.store import index
from greplica_git.store.derived import Stamp
from greplica_git.store.skips import Skip
from greplica_git.store.store import Store

_SKIPS = "CREATE TABLE skips(kind, path, version, step, reason, build, PRIMARY KEY (path, step));"


class Kept:
    """`inputs` stands for the tree that it holds. Only `writing` may change it."""

    def __init__(
        self, db: sqlite3.Connection, stamp: Stamp | None, method: str, inputs: str | None
    ) -> None:
        self.db, self._stamp, self._method, self.inputs = db, stamp, method, inputs

    def skips(self) -> list[Skip]:
        """Return the files that it lacks, in whole or in part, because reading them failed."""
        return [*map(Skip._make, self.db.execute("SELECT * FROM skips ORDER BY path, step"))]

    def to_retry(self) -> dict[str, str]:
        """Return the files that another release skipped, each with a blob that matches none."""
        return {skip.subject: "" for skip in self.skips() if skip.is_outdated}

    def set_skips(self, path: str, steps: Collection[str], met: Iterable[Skip]) -> None:
        """Record how these steps went for one file. `met` has its skips, if any."""
        self.db.executemany(
            "DELETE FROM skips WHERE path = ? AND step = ?", [(path, step) for step in steps]
        )
        rows = [skip for skip in met if skip.step in steps]
        self.db.executemany("INSERT OR REPLACE INTO skips VALUES (?, ?, ?, ?, ?, ?)", rows)

    @contextmanager
    def writing(self, inputs: str) -> Iterator[None]:
        if self._stamp:
            self._stamp.remove()
        try:
            yield
            self.db.commit()
        except sqlite3.OperationalError as error:
            raise GreplicaError(
                f"cannot write the code's index ({error}); free some space, and try again"
            ) from error
        self.inputs = inputs
        if self._stamp:
            self._stamp.put(self._method + inputs)


@contextmanager
def opened(store: Store, name: str, method: str, tables: str) -> Iterator[Kept]:
    """The file, which nobody else opens meanwhile. `method` is how its content is worked out."""
    (path, stamp), method = _files(store, name, tables), digest(method)

    def held() -> str | None:
        found = stamp.inputs()
        return found.removeprefix(method) if found and found.startswith(method) else None

    with ExitStack() as stack:
        try:
            stack.enter_context(store.turn(name))
            inputs = held()
            if inputs is None:
                remove(path)
            path.open("ab").close()
            db = stack.enter_context(closing(index.connect(path, read_only=False)))
            db.execute("PRAGMA synchronous = NORMAL")
            kept: Stamp | None = stamp
        except (GreplicaError, OSError) as error:
            if isinstance(error, StoreBusy):
                raise
            # A store that cannot be written, as in an agent's sandbox, still answers.
            db, kept = stack.enter_context(closing(sqlite3.connect(":memory:"))), None
            if inputs := held():
                with closing(index.connect(path, read_only=True)) as stored:
                    stored.backup(db)
        if inputs is None:
            db.executescript(f"BEGIN; {tables} {_SKIPS}")
        yield Kept(db, kept, method, inputs)


@contextmanager
def as_it_was(store: Store, name: str, tables: str) -> Iterator[Kept | None]:
    """Of the tree that was last read, by whatever method, for a hint that is worth no wait."""
    path, stamp = _files(store, name, tables)
    with ExitStack() as stack:
        file = None
        with suppress(GreplicaError, OSError):
            stack.enter_context(store.impatient().turn(name, shared=True))
            if stamp.inputs():
                db = stack.enter_context(closing(index.connect(path, read_only=True)))
                file = Kept(db, None, "", None)
        yield file


def _files(store: Store, name: str, tables: str) -> tuple[Path, Stamp]:
    path = store.folder / f"{name}.sqlite"
    return path, Stamp(store.folder / f"{name}.stamp", path, digest(tables, _SKIPS))


def discard(store: Store, name: str) -> None:
    with store.turn(name):
        remove(store.folder / f"{name}.stamp")
