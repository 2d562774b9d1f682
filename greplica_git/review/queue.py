"""A branch's decisions: the queue to review, and the gate."""

import logging

from greplica_git.errors import GreplicaError
from greplica_git.git.branches import recent_changes
from greplica_git.review import threads
from greplica_git.review.branch_diff import branch_diff
from greplica_git.review.decisions import (
    checked,
    describe,
    is_unsettled,
    is_waiting,
    ruled_at,
    status,
)
from greplica_git.review.ranking import CHURN_WINDOW, risk_parts
from greplica_git.review.scope import Scope, branch_of
from greplica_git.schema.objects import StoredClaim
from greplica_git.schema.results import Gate, LastTest, Queue, QueuedDecision
from greplica_git.workspace import Workspace

log = logging.getLogger(__name__)


def queue(
    ws: Workspace, branch: str | None, limit: int | None, *, ruled: bool, diff: bool
) -> Queue:
    with ws.store.read() as index:
        claims = index.objects.decisions()
        replaced = index.objects.reaching((c["id"] for c in claims), "supersedes", active=False)
    scope = _scope(ws, branch, claims)
    every = {claim["id"]: describe(claim) for claim in claims}
    linked = threads.link([*every.values()], [(e["from_id"], e["to_id"]) for e in replaced])
    covered = [claim for claim in claims if scope.covers(claim)]
    waiting = [claim for claim in covered if is_waiting(claim)]
    done = [claim for claim in covered if ruled and "ruling" in claim]
    recent = recent_changes(ws.repo, scope.tip, CHURN_WINDOW) if scope.tip else []
    parts = {claim["id"]: risk_parts(every[claim["id"]], recent) for claim in waiting + done}
    risks = {id: sum(part["points"] for part in each) for id, each in parts.items()}
    waiting.sort(key=lambda c: (risks[c["id"]], every[c["id"]]["time"] or ""), reverse=True)
    done.sort(key=ruled_at, reverse=True)
    shown: list[QueuedDecision] = [
        {**d, **linked[d["id"]], "risk_parts": parts[d["id"]], "risk": risks[d["id"]]}
        for d in checked(ws, waiting[:limit] + done[:limit])
    ]
    return {
        "branch": scope.name,
        "waiting": len(waiting),
        "decisions": shown,
        "last_test": _last_test(covered),
        "changes": branch_diff(ws, scope, {file for d in shown for file in d["files"]}, diff=diff),
    }


def gate(ws: Workspace, branch: str | None) -> Gate:
    with ws.store.read() as index:
        claims = index.objects.decisions()
    scope = _scope(ws, branch, claims)
    waiting = [claim for claim in claims if is_waiting(claim) and scope.covers(claim)]
    silent = [claim for claim in waiting if status(claim) == "pending"]
    blocking = [describe(claim) for claim in silent if scope.brings(claim)]
    if unshared := _ruled_only_here(ws, scope, claims):
        log.warning(
            "the ruling on %s is not in this checkout, so its other clones stay blocked; "
            "run `greplica share repo` here, and commit .greplica/",
            ", ".join(unshared),
        )
    return {
        "passed": not blocking,
        "branch": scope.name,
        "waiting": len(waiting),
        "blocking": blocking,
        "on_other_branches": 0 if scope.name else len(silent) - len(blocking),
    }


def _ruled_only_here(ws: Workspace, scope: Scope, claims: list[StoredClaim]) -> list[str]:
    """The branch's shared silent decisions that were ruled on in another checkout of this clone."""
    if not scope.checked_out or not (names := ws.store.look().shared()):
        return []
    shared = {name.removesuffix(".json").rpartition("-")[2] for name in names}

    def for_others(claim: StoredClaim) -> StoredClaim:
        return claim | {"history": [e for e in claim["history"] if e["memory_commit"] in shared]}

    return [
        claim["id"]
        for claim in claims
        if scope.has_record(claim["history"][0]["memory_commit"])
        and is_unsettled(for_others(claim))
        and not is_unsettled(claim)
        and scope.brings(claim)
    ]


def _scope(ws: Workspace, branch: str | None, claims: list[StoredClaim]) -> Scope:
    """A mistyped name is refused, since it would pass any gate."""
    scope = Scope(ws, branch)
    if not (scope.checked_out or scope.tip or scope.name in map(branch_of, claims)):
        raise GreplicaError(f"there is no branch {branch}; name one that `git branch` lists")
    return scope


def _last_test(claims: list[StoredClaim]) -> LastTest | None:
    """The last test run that the transcripts of these decisions show."""
    seen = [claim["decision"] for claim in claims if "last_test" in claim.get("decision", {})]
    if not (last := max(seen, key=lambda details: details.get("time", ""), default=None)):
        return None
    return {"result": last["last_test"], "command": last.get("test_command")}
