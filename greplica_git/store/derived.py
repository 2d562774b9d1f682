"""Keeping the graph and the index true to the files that they are derived from.

The file `stamp` says what both were made from, and how each looked on disk afterwards. It is
removed before a write and put back after, so a kill, a full disk or any outside change to either
file leads to a rebuild, and Kuzu is never asked to open a damaged file.
"""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from greplica_git.errors import GreplicaError, StoreBusy
from greplica_git.schema.objects import Json, digest
from greplica_git.store import index, inputs, tables
from greplica_git.store.facts import Fact, family
from greplica_git.store.mined import DamagedSegment, MinedLayer
from greplica_git.store.replay import State, replay

log = logging.getLogger(__name__)

# Raise the number when replay or the search index would make something else of the same files.
_LAYOUT = digest("1", tables.SCHEMA, index.SCHEMA)
# Past this much new input, or this much growth from rewritten rows, a new file is the better deal.
_REBUILD_INPUT_BYTES = 4 << 20
_REBUILD_GROWTH_BYTES = 64 << 20


class Derived:
    """Every method needs the store's lock, and only `is_current` can do with a shared one."""

    def __init__(self, folder: Path, root: Path) -> None:
        self.graph_file = folder / "graph.kuzu"
        self.index_file = folder / "index.sqlite"
        self._stamp_file = folder / "stamp"
        self._folder = folder
        self._root = root

    def is_current(self) -> bool:
        stamp = self._intact_stamp()
        return bool(stamp and stamp["inputs"] == inputs.signature(self._folder, self._root))

    def refresh(self, *, may_rebuild: bool, force: bool = False) -> None:
        try:
            self._refresh(may_rebuild, force)
        except DamagedSegment as error:
            log.warning("%s", error)
            MinedLayer(self._folder / "mined").discard()
            self._refresh(may_rebuild, force)

    def _refresh(self, may_rebuild: bool, force: bool) -> None:
        signature = inputs.signature(self._folder, self._root)
        stamp = None if force else self._intact_stamp()
        if stamp and stamp["inputs"] == signature:
            return
        listing = inputs.listing(self._folder, self._root)
        if inputs.signature(self._folder, self._root) != signature:
            signature = ""  # Git is moving shared files, so the next command must look again.
        if stamp and self._catch_up(listing, may_rebuild and self._bloated(stamp)):
            built = stamp["built"]
        elif may_rebuild:
            self._rebuild(listing)
            built = self.graph_file.stat().st_size
        else:
            raise StoreBusy("the graph needs rebuilding; run `greplica graph rebuild`")
        stamp = {"layout": _LAYOUT, "inputs": signature, "built": built, "files": self._looks()}
        self._stamp_file.write_text(json.dumps(stamp))

    def _looks(self) -> list[list[int]]:
        stats = (self.graph_file.stat(), self.index_file.stat())
        return [[stat.st_size, stat.st_mtime_ns] for stat in stats]

    def _intact_stamp(self) -> Json | None:
        try:
            stamp: Json = json.loads(self._stamp_file.read_bytes())
            intact = stamp["layout"] == _LAYOUT and stamp["files"] == self._looks()
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None
        return stamp if intact and not Path(f"{self.graph_file}.wal").exists() else None

    def _bloated(self, stamp: Json) -> bool:
        return bool(self.graph_file.stat().st_size > 2 * stamp["built"] + _REBUILD_GROWTH_BYTES)

    def _catch_up(self, listing: dict[str, inputs.Input], bloated: bool) -> bool:
        """Apply the files that came, changed or went. False if that takes a rebuild."""
        from greplica_git.store import graph_writes

        with closing(index.connect(self.index_file, read_only=True)) as db:
            known = index.applied(db)
        gone = known.keys() - listing.keys()
        changed = {k: found for k, found in listing.items() if found.stamp != known.get(k, "-")[0]}
        if (
            bloated
            or any(key.startswith("mined/") for key in gone | (changed.keys() & known.keys()))
            or sum(changed[key].size for key in changed.keys() - known) > _REBUILD_INPUT_BYTES
        ):
            return False
        records = {
            key: inputs.read(key, found.folder, known[key][1] if key in known else None)
            for key, found in changed.items()
        }
        with self._writing() as db:
            had = {fact for key in gone for fact in index.forget(db, key)}
            has: set[Fact] = set()
            for key, (checksum, record) in records.items():
                if record:
                    had |= index.forget(db, key)
                    index.learn(db, key, changed[key].stamp, checksum, record)
                    has.update(record.facts)
                else:
                    index.restamp(db, key, changed[key].stamp)
            if had != has:
                dropped, state = index.replay_change(db, has - had, had - has)
                index.update(db, dropped, state)
                graph_writes.update(self.graph_file, dropped, state)
                _report_rivals(state)
        return True

    def _rebuild(self, listing: dict[str, inputs.Input]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        from greplica_git.store import graph_writes

        self._stamp_file.unlink(missing_ok=True)
        for old in (*self._folder.glob("graph.kuzu*"), *self._folder.glob("index.sqlite*")):
            old.unlink()
        records = {key: inputs.read(key, found.folder, None) for key, found in listing.items()}
        state = replay({fact for _, record in records.values() if record for fact in record.facts})
        # Kuzu and SQLite both let go of the interpreter while they work.
        with self._writing() as db, ThreadPoolExecutor(1) as other_core:
            building = other_core.submit(graph_writes.build, self.graph_file, state)
            db.executescript(index.SCHEMA)
            for key, (checksum, record) in records.items():
                assert record
                index.learn(db, key, listing[key].stamp, checksum, record)
            index.update(db, (), state)
            building.result()
        _report_rivals(state)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self._stamp_file.unlink(missing_ok=True)
        try:
            with closing(index.connect(self.index_file, read_only=False)) as db:
                yield db
                db.commit()
        except (RuntimeError, sqlite3.OperationalError) as error:
            raise GreplicaError(
                f"cannot write the graph in {self._folder} ({error}); free some space or fix "
                "its permissions, and the next command rebuilds it"
            ) from error


def _report_rivals(state: State) -> None:
    active = {id for id, node in state.nodes.items() if node.value["status"] == "active"}
    for id in sorted(id for id in active if family(id) != id and family(id) in active):
        log.warning(
            "the id %s was given to two different objects; the later one is kept as %s. "
            "Retire or supersede one of them",
            family(id),
            id,
        )
