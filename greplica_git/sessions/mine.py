"""`session mine`: read what is new, stage it, distill it if asked, and promote it."""

import logging
import sqlite3
from collections.abc import Sequence
from contextlib import closing, nullcontext
from pathlib import Path

from greplica_git.errors import GreplicaError
from greplica_git.schema.objects import Json
from greplica_git.sessions import discovery, staging
from greplica_git.sessions.places import Places
from greplica_git.sessions.staging import Staged, Staging
from greplica_git.workspace import Workspace

log = logging.getLogger(__name__)


def waiting(ws: Workspace) -> int:
    if not ws.settings.decisions_session_mining:
        return 0
    stamps = staging.stamps(ws.store.folder / staging.FILE_NAME)
    return len(discovery.discovered(Places(ws.repo), stamps))


def mine(ws: Workspace, paths: Sequence[Path], distill: str | None, *, dry_run: bool) -> Json:
    if not ws.settings.decisions_session_mining:
        log.warning("transcripts are not mined, since decisions.session_mining is false")
        return _nothing()
    file = ws.store.folder / staging.FILE_NAME
    with nullcontext() if dry_run else ws.store.turn("sessions"):
        try:
            try:
                return _mine(ws, file, paths, distill, dry_run=dry_run)
            except sqlite3.DatabaseError as error:
                if not staging.is_damage(error):
                    raise
                log.warning("%s cannot be used (%s); mining again", file, error)
                if not dry_run:
                    staging.discard(file)
                return _mine(ws, None if dry_run else file, paths, distill, dry_run=dry_run)
        except sqlite3.Error as error:
            raise GreplicaError(
                f"cannot use {file}: {error}; free some space or fix its permissions"
            ) from error


def _nothing() -> Json:
    return {"sessions": 0, "bytes_read": 0, "candidates": [], "promoted": [], "staged": 0}


def _mine(
    ws: Workspace, file: Path | None, paths: Sequence[Path], distill: str | None, *, dry_run: bool
) -> Json:
    from greplica_git.sessions import distill as distilling
    from greplica_git.sessions.promotion import Promoted, promote
    from greplica_git.sessions.scan import scan

    model = distilling.choose(distill, ws.settings) if distill else None
    places, result, ids = Places(ws.repo), _nothing(), list[str]()
    sessions = set[str]()
    with closing(Staging.open(file, copy=dry_run)) as stage:
        stamps = stage.stamps()
        changed = discovery.given(paths, stamps) if paths else discovery.discovered(places, stamps)
        for transcript in changed:
            try:
                scanned = scan(transcript, stage, places, ours=bool(paths))
            except OSError as error:
                log.warning("cannot read %s: %s; skipped", transcript.path, error.strerror or error)
                continue
            if scanned.session and scanned.size:
                sessions.add(scanned.session)
            result["bytes_read"] += scanned.size
            ids += scanned.new
        if model:
            ids += distilling.distill(model, stage)
        promoted = Promoted([], []) if dry_run else promote(ws, stage)
        return result | {
            "sessions": len(sessions),
            "candidates": [_shown(one) for one in stage.by_id([*ids, *promoted.candidates])],
            "promoted": promoted.claims,
            "staged": stage.count(),
        }


def _shown(staged: Staged) -> Json:
    from greplica_git.sessions.gates import files_of

    candidate: Json = dict(staged.candidate)
    shown = {
        key: candidate[key] for key in ("id", "gate", "by", "quote", "what", "tags", "durable")
    }
    return shown | {
        "aware": candidate["gate"] != "silent",
        "files": files_of(staged.candidate),
        "branch": candidate["branch"] or None,
        "ref": f"{staged.transcript}:{candidate['line']}",
        "claim": staged.claim,
    }
