"""Work on a release's first use of a store: restoring a new clone's ledger, cleaning legacy data.

Each step can be repeated, and the store is marked as upgraded only after the last.
"""

import logging
from functools import partial
from typing import TYPE_CHECKING

from greplica_git.errors import GreplicaError
from greplica_git.schema.objects import Json, MemoryCommit
from greplica_git.store.backup import Backup
from greplica_git.text.counts import counted
from greplica_git.workspace import Workspace

if TYPE_CHECKING:
    from greplica_git.sessions.places import Places

log = logging.getLogger(__name__)


def upgrade(ws: Workspace) -> bool:
    """Restore and clean the store. Return False if it is unwritable, to be read as it is."""
    try:
        if restored := Backup(ws.repo).restore():
            log.info(
                "Restored %s that an earlier clone had here. `greplica reset` starts again.",
                counted(restored, "ledger file"),
            )
        if ws.store.folder.exists():
            with ws.store.turn("upgrade"):
                if not ws.store.is_upgraded():
                    _clean(ws)
    except (GreplicaError, OSError) as error:
        log.debug("the store was not upgraded: %s", error)
        return False
    return True


def _clean(ws: Workspace) -> None:
    from greplica_git.claims.cleaning import clean
    from greplica_git.ingest.erasing import redact_again
    from greplica_git.review import sync
    from greplica_git.sessions.places import Places
    from greplica_git.store.cache import discard

    store, places = ws.store, Places(ws.repo)
    store.revise_mined(redact_again)
    store.drop_derived()
    discard(ws.cache_file)  # It may have the names in ignored files.
    with store.writing():
        changed = clean(ws, partial(_mark_earlier, places.began(str(ws.repo.root))))
        store.settle(changed)
    _clean_staged(ws, places)
    if changed:
        store.drop_derived()  # Another process may have indexed the files as they were.
        for worktree in ws.worktrees():
            sync.refresh(worktree)
    if store.is_set_up():
        store.set_up()
    store.mark_upgraded()


def _mark_earlier(began: float, commit: MemoryCommit) -> None:
    """Mark the decisions that were made before this clone was created, at `began`."""
    from greplica_git.sessions.ages import seconds

    for decision in commit["decisions"].values():
        if (seconds(decision.get("time", "")) or began) < began:
            decision["earlier"] = True


def _clean_staged(ws: Workspace, places: "Places") -> None:
    """Redact staged candidates, drop untracked files' edits, and move dismissals to the ledger."""
    from greplica_git.review.staged import record_dismissal
    from greplica_git.sessions.turns import UNTRACKED
    from greplica_git.store import staging
    from greplica_git.store.redaction import redacted

    def change(transcript: str, value: Json) -> None:
        value |= redacted(value)
        for candidate in (value, *value.get("progress", {}).get("open", ())):
            for turn in candidate.get("turns", ()):
                if "file" in turn and not places.is_tracked(turn["file"], ""):
                    turn["text"] = UNTRACKED

    def work(stage: staging.Staging) -> None:
        stage.revise(change)
        recorded = {ruling["claim"] for ruling in ws.store.unshared("dismissal")}
        dismissed = [one.candidate for one in stage.every() if one.claim == staging.DISMISSED]
        if unrecorded := [one for one in dismissed if one["id"] not in recorded]:
            record_dismissal(ws, unrecorded, "reject")

    if (ws.store.folder / staging.FILE_NAME).exists():
        with ws.store.turn("sessions"):
            staging.use(ws.store.folder, work, dry_run=False)
