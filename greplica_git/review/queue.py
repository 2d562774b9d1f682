"""A branch's decisions: the queue to review, and the gate."""

from greplica_git.errors import GreplicaError
from greplica_git.git.branches import recent_changes
from greplica_git.review import threads
from greplica_git.review.branch_diff import branch_diff
from greplica_git.review.decisions import add_evidence, describe, is_waiting, status
from greplica_git.review.ranking import CHURN_WINDOW, risk_parts
from greplica_git.review.scope import Scope, branch_of
from greplica_git.schema.objects import Json, StoredClaim
from greplica_git.workspace import Workspace


def queue(ws: Workspace, branch: str | None, limit: int | None, *, ruled: bool, diff: bool) -> Json:
    with ws.store.read() as view:
        claims = [
            c for c in view.graph.authored().values() if c["kind"] == "decision" or "ruling" in c
        ]
        replaced = view.graph.edges("supersedes", end=[c["id"] for c in claims], active=False)
    scope = _scope(ws, branch, claims)
    every = {claim["id"]: describe(claim) for claim in claims}
    threads.link(list(every.values()), [(edge["from_id"], edge["to_id"]) for edge in replaced])
    covered = [claim for claim in claims if scope.covers(claim)]
    waiting = [every[claim["id"]] for claim in covered if is_waiting(claim)]
    done = [every[claim["id"]] for claim in covered if ruled and "ruling" in claim]
    recent = recent_changes(ws.repo, scope.tip, CHURN_WINDOW) if scope.tip else []
    for decision in waiting + done:
        decision["risk_parts"] = risk_parts(decision, recent)
        decision["risk"] = sum(part["points"] for part in decision["risk_parts"])
    waiting.sort(key=lambda decision: (decision["risk"], decision["time"] or ""), reverse=True)
    done.sort(key=lambda decision: decision["ruling"]["time"] or "", reverse=True)
    shown = waiting[:limit] + done[:limit]
    add_evidence(ws, claims, shown)
    return {
        "branch": scope.name,
        "waiting": len(waiting),
        "decisions": shown,
        "last_test": _last_test(covered),
        "changes": branch_diff(ws, scope, {file for d in shown for file in d["files"]}, diff=diff),
    }


def gate(ws: Workspace, branch: str | None) -> Json:
    with ws.store.read() as view:
        claims = list(view.graph.authored().values())
    scope = _scope(ws, branch, claims)
    waiting = [claim for claim in claims if is_waiting(claim) and scope.covers(claim)]
    silent = [claim for claim in waiting if status(claim) == "pending"]
    blocking = [describe(claim) for claim in silent if not scope.elsewhere(claim)]
    return {
        "passed": not blocking,
        "branch": scope.name,
        "waiting": len(waiting),
        "blocking": blocking,
        "on_other_branches": len(silent) - len(blocking),
    }


def _scope(ws: Workspace, branch: str | None, claims: list[StoredClaim]) -> Scope:
    """A mistyped name is refused, since it would pass any gate."""
    scope = Scope(ws.repo, branch)
    if not (scope.checked_out or scope.tip or scope.name in map(branch_of, claims)):
        raise GreplicaError(f"there is no branch {branch}; name one that `git branch` lists")
    return scope


def _last_test(claims: list[StoredClaim]) -> Json | None:
    """The last test run that the transcripts of these decisions show."""
    seen = [claim["decision"] for claim in claims if "last_test" in claim.get("decision", {})]
    if not (last := max(seen, key=lambda details: details.get("time", ""), default=None)):
        return None
    return {"result": last["last_test"], "command": last.get("test_command")}
