"""`session mine`: scan changed transcripts, then stage, distill and promote their candidates."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from greplica_git.schema.results import MinedCandidate, MinedSessions
from greplica_git.sessions import discovery
from greplica_git.sessions.places import Places
from greplica_git.store import staging
from greplica_git.store.staging import Staged, Staging
from greplica_git.workspace import Workspace

log = logging.getLogger(__name__)


def waiting(ws: Workspace) -> int:
    if not ws.settings.decisions_session_mining:
        return 0
    stamps = staging.stamps(ws.store.folder, ws.repo.branch())
    return len(discovery.discovered(Places(ws.repo), stamps))


def mine(
    ws: Workspace, paths: Sequence[Path], distill: str | None, *, dry_run: bool
) -> MinedSessions:
    if not ws.settings.decisions_session_mining:
        log.warning("transcripts are not mined, since decisions.session_mining is false")
        return {"sessions": 0, "bytes_read": 0, "candidates": [], "promoted": [], "staged": 0}
    # The gates are slow to import, and `waiting` has no need of them.
    from greplica_git.sessions import distill as distilling
    from greplica_git.sessions.promotion import Promoted, promote
    from greplica_git.sessions.put_away import heed_ledger
    from greplica_git.sessions.scan import scan

    model = distilling.choose(distill, ws.settings, ws.repo.root) if distill else None

    def work(stage: Staging) -> MinedSessions:
        places, stamps, scans = Places(ws.repo), stage.stamps(), []
        changed = discovery.given(paths, places, stamps)
        changed += [] if paths else discovery.discovered(places, stamps)
        for transcript in changed:
            try:
                scans.append(scan(transcript, stage, places, ours=bool(paths)))
            except OSError as error:
                log.warning("cannot read %s: %s; skipped", transcript.path, error.strerror or error)
        ids = [id for one in scans for id in one.new]
        heed_ledger(ws.store, stage, ids)
        if model:
            ids += distilling.distill(model, stage)
        promoted = Promoted([], []) if dry_run else promote(ws, stage, places)
        return {
            "sessions": len({one.session for one in scans if one.session and one.size}),
            "bytes_read": sum(one.size for one in scans),
            "candidates": [_shown(one) for one in stage.by_id([*ids, *promoted.candidates])],
            "promoted": promoted.claims,
            "staged": stage.count(),
        }

    with nullcontext() if dry_run else ws.store.turn("sessions"):
        return staging.use(ws.store.folder, work, dry_run=dry_run)


def _shown(staged: Staged) -> MinedCandidate:
    from greplica_git.sessions.gates import files_of

    one = staged.candidate
    return {
        "id": one["id"],
        "gate": one["gate"],
        "by": one["by"],
        "quote": one["quote"],
        "what": one["what"],
        "tags": one["tags"],
        "durable": one["durable"],
        "aware": one["gate"] != "silent",
        "files": files_of(one),
        "branch": one["branch"] or None,
        "ref": f"{staged.transcript}:{one['line']}",
        "claim": staged.claim,
    }
