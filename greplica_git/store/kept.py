"""A file that holds what one tree's code gives, and is brought to whichever tree is asked about."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from greplica_git.errors import GreplicaError, StoreBusy
from greplica_git.files import remove
from greplica_git.schema.objects import digest
from greplica_git.store import index
from greplica_git.store.derived import Stamp
from greplica_git.store.store import Store


class Kept:
    """`inputs` stands for the tree that it holds. Only `writing` may change it."""

    def __init__(self, db: sqlite3.Connection, stamp: Stamp | None, inputs: str | None) -> None:
        self.db, self._stamp, self.inputs = db, stamp, inputs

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
            self._stamp.put(inputs)


@contextmanager
def opened(store: Store, name: str, method: str, tables: str) -> Iterator[Kept]:
    """The file, which nobody else opens meanwhile. `method` is how its content is worked out."""
    path = store.folder / f"{name}.sqlite"
    stamp = Stamp(store.folder / f"{name}.stamp", path, digest(method, tables))
    with ExitStack() as stack:
        try:
            stack.enter_context(store.turn(name))
            inputs = stamp.inputs()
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
            if inputs := stamp.inputs():
                with closing(index.connect(path, read_only=True)) as stored:
                    stored.backup(db)
        if inputs is None:
            db.executescript(f"BEGIN; {tables}")
        yield Kept(db, kept, inputs)


def discard(store: Store, name: str) -> None:
    with store.turn(name):
        remove(store.folder / f"{name}.stamp")
