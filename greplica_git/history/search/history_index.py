"""Opening the index of history for the commits of a tip, after adding those that it lacks."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.code.workspace import Workspace
from greplica_git.git import commits
from greplica_git.history.search.file_lineage import FileLineage
from greplica_git.history.search.reverted import RevertLog
from greplica_git.schema.errors import StoreBusy, StoreUnwritable
from greplica_git.schema.objects import digest
from greplica_git.store import history_db
from greplica_git.store.history_db import HistoryDb
from greplica_git.store.stamps import STORE_VERSION
from greplica_git.system.logs import log

if TYPE_CHECKING:
    from greplica_git.history.search.history_writer import HistoryWriter, ReadCommit


_TERMS_VERSION = "2"  # Raise it when a commit would give other terms.
_MIN_COMMITS_FOR_NOTICE = 2000


class SearchableHistory:
    """The open index, with the mask of the commits that one tip contains."""

    def __init__(self, db: HistoryDb, mask: bytes, root: Path, forgotten: set[str]) -> None:
        self.db, self.mask = db, mask
        self.forgotten = forgotten  # The ids of the sources whose words must not be shown.
        self.lineage = FileLineage(db, mask, root)
        self.reverts = RevertLog(db, mask, self.lineage)

    def numbers(self) -> set[int]:
        return set(compress(range(len(self.mask)), self.mask))


class HistoryIndex:
    """A workspace's way to the index of history."""

    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        rulings = ws.store.unshared_rulings("forgetting")
        self._forgotten = {mark for ruling in rulings for mark in ruling.get("marks", ())}
        silenced = sorted(mark for mark in self._forgotten if mark.startswith("source.git."))
        boundary = sorted(commits.shallow_boundary(ws.repo))
        patterns = ws.settings.ingest_exclude
        self._method = digest(_TERMS_VERSION, STORE_VERSION, *silenced, *boundary, *patterns)

    @contextmanager
    def complete(self, tip: str, also: list[str]) -> Iterator[SearchableHistory]:
        """Open the index with a tip's commits, as far back as ingests read, and `also` these."""
        store, update = self._ws.store, partial(self._add_tip, tip=tip, also=also)
        with ExitStack() as stack:
            db = stack.enter_context(history_db.open_as_built(store, self._method))
            if not (db and db.mask(tip) and len(db.numbers(also)) == len(also)):
                stack.close()
                updating = history_db.open_updated(store, self._method, update, or_in_memory=True)
                db = stack.enter_context(updating)
            mask = _moved(db, db.mask(tip) or b"", also, [])
            yield SearchableHistory(db, mask, self._ws.repo.root, self._forgotten)

    @contextmanager
    def as_ingested(self) -> Iterator[SearchableHistory | None]:
        """Open the index for HEAD's commits without reading new ones. None if it is not at hand.

        Where history was ingested and the index is missing, as after an upgrade, it is made first.
        """
        store, head = self._ws.store, self._ws.repo.head()
        if not (head and store.mined.exists()):
            yield None
            return
        with ExitStack() as stack:
            db = None
            with suppress(StoreBusy, StoreUnwritable):
                reading = history_db.open_as_built(store.without_waiting(), self._method)
                if not (db := stack.enter_context(reading)) and store.may_wait:
                    stack.close()
                    update = partial(self._add_tip, tip=head, also=[])
                    db = stack.enter_context(history_db.open_updated(store, self._method, update))
            mask = _moved(db, *self._changes(db, head)) if db else b""
            yield SearchableHistory(db, mask, self._ws.repo.root, self._forgotten) if db else None

    def known_to_have(self, tip: str, ids: Iterable[str]) -> set[str]:
        """Return those of these commits that the index already shows a tip to contain."""
        with history_db.open_as_built(self._ws.store.without_waiting(), self._method) as db:
            if not (db and (mask := db.mask(tip))):
                return set()
            return {id for id, n in db.numbers(ids).items() if mask[n]}

    def make_if_missing(self) -> None:
        with self.as_ingested():
            pass

    def follow_ingest(
        self,
        tip: str,
        ids: list[str],
        at_hand: "Iterable[ReadCommit]",
        follows: str | None,
        *,
        afresh: bool,
    ) -> None:
        """Index a tip whose commits an ingest has read. `ids` are the new ones, newest first.

        `follows` may be an earlier tip that lacks only those, which spares asking git.
        """

        def update(db: HistoryDb) -> None:
            known = b"" if afresh else db.mask(follows or "")
            mask, unknown, gone = self._changes(db, tip) if known is None else (known, [], [])
            wanted = [*ids, *self._among_ingested(unknown, but=set(ids))]
            numbers = self._writer(db).add(wanted, at_hand)
            db.add_tip(tip, _marked(db, _moved(db, mask, [], gone), numbers))

        with history_db.open_updated(self._ws.store, self._method, update, afresh=afresh):
            pass

    def _add_tip(self, db: HistoryDb, tip: str, also: list[str]) -> None:
        mask, new, gone = self._changes(db, tip)
        wanted = list(dict.fromkeys([*new, *also]))
        if (count := len(wanted) - len(db.numbers(wanted))) >= _MIN_COMMITS_FOR_NOTICE:
            log.info(
                f"Indexing {count:,} commits for search; later answers will not wait for this."
            )
        self._writer(db).add(wanted)
        db.add_tip(tip, _moved(db, mask, new, gone))

    def _writer(self, db: HistoryDb) -> "HistoryWriter":
        from greplica_git.history.search.history_writer import HistoryWriter

        return HistoryWriter(self._ws, db, self._forgotten)

    def _changes(self, db: HistoryDb, tip: str) -> tuple[bytes, list[str], list[str]]:
        """Return a known mask, the commits that a tip has beyond it, and those that it lacks."""
        repo, most = self._ws.repo, self._ws.settings.ingest_max_commits
        if mask := db.mask(tip):
            return mask, [], []
        for known in commits.existing(repo, db.tips())[:1]:
            gone, new = commits.differences(repo, known, tip)
            return db.mask(known) or b"", new[:most], gone
        found = commits.latest(repo, tip, None, most + len(self._ingested))
        last = max((at for at, id in enumerate(found, 1) if id in self._ingested), default=most)
        return b"", found[:last], []

    def _among_ingested(self, ids: list[str], but: set[str]) -> list[str]:
        """Return those of these commits that the mined layer has, in their order."""
        if not (ids := [id for id in ids if id not in but]):
            return []
        with self._ws.store.mined.open() as layer:
            mined = layer.commits.present(ids)
        return [id for id in ids if id in mined]

    @cached_property
    def _ingested(self) -> set[str]:
        with self._ws.store.read() as index:
            return set(index.history.ids().values())


def _marked(db: HistoryDb, mask: bytes, numbers: Iterable[int], mark: int = 1) -> bytes:
    marks = bytearray(mask.ljust(db.last_number() + 1, b"\0"))
    for n in numbers:
        marks[n] = mark
    return bytes(marks)


def _moved(db: HistoryDb, mask: bytes, new: list[str], gone: list[str]) -> bytes:
    """Return a mask with those of the `new` commits that are indexed, and none that is `gone`."""
    return _marked(db, _marked(db, mask, db.numbers(gone).values(), 0), db.numbers(new).values())
