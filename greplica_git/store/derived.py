"""Keeping the index true to the files that it is derived from."""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.errors import GreplicaError, StoreBusy
from greplica_git.files import remove
from greplica_git.schema.objects import ACYCLIC, digest
from greplica_git.store import index, inputs
from greplica_git.store.index import cycles
from greplica_git.store.index.tables import INDEXES, TABLES
from greplica_git.store.mined import DamagedSegment, MinedLayer

if TYPE_CHECKING:
    from greplica_git.store.replay import State

log = logging.getLogger(__name__)

# Raise the number when replay or the search index would make something else of the same files.
LAYOUT = digest("6", TABLES, INDEXES)
_REBUILD_INPUT_BYTES = 4 << 20  # Past this much new input, a new file is the better deal.


class Stamp:
    """What a derived file was made from, and how it looked on disk afterwards.

    A kill, a full disk or any outside change leaves the two apart, so a damaged file is made
    again and never opened.
    """

    def __init__(self, path: Path, of: Path, layout: str) -> None:
        self._path, self._of, self._layout = path, of, layout

    def inputs(self) -> str | None:
        """None unless the file is as it was written, in this version's layout."""
        try:
            *looks, inputs = json.loads(self._path.read_bytes())
            return str(inputs) if looks == self._looks() else None
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def put(self, inputs: str) -> None:
        self._path.write_text(json.dumps([*self._looks(), inputs]))

    def remove(self) -> None:
        remove(self._path)

    def _looks(self) -> list[object]:
        stat = self._of.stat()
        return [self._layout, stat.st_size, stat.st_mtime_ns]


class IndexFile:
    """Every method needs the index's lock, and only `refresh` needs it alone."""

    def __init__(self, folder: Path, look: Callable[[], inputs.Inputs]) -> None:
        self._path = folder / "index.sqlite"
        self._stamp = Stamp(folder / "stamp", self._path, LAYOUT)
        self._folder = folder
        self._look = look

    def is_current(self) -> bool:
        return self._stamp.inputs() == self._look().signature()

    @contextmanager
    def open(self) -> Iterator[index.Index]:
        with closing(index.connect(self._path, read_only=True)) as db:
            yield index.Index(db, self._stamp.inputs() or "")

    def refresh(self, *, may_rebuild: bool, force: bool = False) -> None:
        try:
            self._refresh(may_rebuild, force)
        except DamagedSegment as error:
            log.warning("%s", error)
            MinedLayer(self._folder / "mined").discard()
            self._refresh(may_rebuild, force)

    def _refresh(self, may_rebuild: bool, force: bool) -> None:
        found = self._look()
        signature = found.signature()
        stamped = None if force else self._stamp.inputs()
        if stamped == signature:
            return
        listing = found.listing()
        if self._look().signature() != signature:
            signature = ""  # Git is moving shared files, so the next command must look again.
        state = None if stamped is None else self._catch_up(listing)
        if state is None and not may_rebuild:
            raise StoreBusy("the index needs rebuilding; run `greplica graph rebuild`")
        state = state or self._rebuild(listing)
        self._stamp.put(signature)
        _report_rivals(state)
        if any(link.written and link.edge["kind"] in ACYCLIC for link in state.links):
            with self.open() as opened:
                for cycle in opened.cycles():
                    log.warning("%s; %s", *cycles.described(cycle))

    def _catch_up(self, listing: dict[str, inputs.Input]) -> "State | None":
        """Apply the files that came, changed or went. None if that takes a rebuild."""
        from greplica_git.store import facts
        from greplica_git.store.index import writing

        with closing(index.connect(self._path, read_only=True)) as db:
            known = writing.applied(db)
        gone = known.keys() - listing.keys()
        changed = {k: found for k, found in listing.items() if found.stamp != known.get(k, "-")[0]}
        if (
            any(key.startswith("mined/") for key in gone | (changed.keys() & known.keys()))
            or sum(changed[key].size for key in changed.keys() - known) > _REBUILD_INPUT_BYTES
        ):
            return None
        read = {
            key: (new.stamp, *facts.read(key, new, known[key][1] if key in known else None))
            for key, new in changed.items()
        }
        with self._writing() as db:
            return writing.update(db, gone, read)

    def _rebuild(self, listing: dict[str, inputs.Input]) -> "State":
        from greplica_git.store.index import writing

        self._stamp.remove()
        remove(self._path)
        with self._writing() as db:
            return writing.build(db, listing)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self._stamp.remove()
        try:
            with closing(index.connect(self._path, read_only=False)) as db:
                yield db
                db.commit()
        except sqlite3.OperationalError as error:
            raise GreplicaError(
                f"cannot write the index in {self._folder} ({error}); free some space or fix "
                "its permissions, and the next command rebuilds it"
            ) from error


def _report_rivals(state: "State") -> None:
    from greplica_git.store.facts import family

    active = {id for id, node in state.nodes.items() if node.status == "active"}
    for id in sorted(id for id in active if family(id) != id and family(id) in active):
        log.warning(
            "the id %s was given to two different objects; the later one is kept as %s. "
            "Retire or supersede one of them",
            family(id),
            id,
        )
