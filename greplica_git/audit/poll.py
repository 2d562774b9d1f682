"""One cycle of the watcher: check HEAD, then ingest and audit as needed."""

import time
from collections.abc import Callable

from greplica_git.audit.anchor_audit import audit_scope
from greplica_git.audit.audit_scope import AuditScope
from greplica_git.code.workspace import Workspace
from greplica_git.git.blobs import is_object_id
from greplica_git.schema.results import IngestResult, PollResult
from greplica_git.store.watcher_state import WatcherState

_SECONDS_PER_DAY = 24 * 60 * 60
_REBASE_FOLDERS = ("rebase-merge", "rebase-apply")


def poll(
    ws: Workspace, days: float, ingest: Callable[[], IngestResult] | None, recheck: bool
) -> PollResult:
    """Ingest and audit what changed since the last poll, with a full audit every `days` days."""
    head = ws.tree.head
    idle = PollResult(
        head=head, action="none", checked=0, stale=[], moved=[], other_branch=[], skipped=[]
    )
    if any((ws.repo.git_dir / name).exists() for name in _REBASE_FOLDERS):
        return idle | {"action": "wait"}
    if not head:
        return idle
    watching = WatcherState(ws.store)
    # Mining comes first, because it repairs mined claims. Its failure does not stop the audit.
    if ingest and watching.progress().ingested != head:
        try:
            idle["created"] = ingest()["created"]
        except Exception:
            _audit(ws, watching, head, days, recheck, idle)
            raise
        watching.save(watching.progress()._replace(ingested=head))
    return _audit(ws, watching, head, days, recheck or "created" in idle, idle)


def _audit(
    ws: Workspace, watching: WatcherState, head: str, days: float, recheck: bool, idle: PollResult
) -> PollResult:
    known, now = watching.progress(), time.time()
    overdue = not 0 <= now - known.audited < days * _SECONDS_PER_DAY
    if known.head == head and not (overdue or recheck):
        return idle
    if overdue or not (is_object_id(known.head) and ws.repo.commit(known.head)):
        report = audit_scope(ws, None)
        watching.save(known._replace(head=head, audited=now))
        return {**idle, **report, "action": "full"}
    # A finding can end with no change to its file: by a switch of branch, or an ingest.
    flagged = {found["from_id"] for found in ws.store.findings()}
    report = audit_scope(ws, AuditScope.between(ws.tree, known.head, head), also=flagged)
    if known.head == head:
        return {**idle, **report}
    watching.save(known._replace(head=head))
    return {**idle, **report, "action": "changed"}
