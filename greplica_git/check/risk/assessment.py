"""Assembling the risk report of a change from its parts."""

from greplica_git.check.guard import undone_on_branch
from greplica_git.check.risk import affected_claims, missing_partners, prior_history
from greplica_git.check.risk.affected_code import find_affected_code
from greplica_git.check.risk.broken_docs import find_broken_docs
from greplica_git.check.risk.health import find_health_changes
from greplica_git.code.workspace import Workspace
from greplica_git.decisions.branch_scope import wrong_checkout
from greplica_git.git.commits import without_merges
from greplica_git.git.ranges import resolve_range
from greplica_git.history.change_set import ChangeSet
from greplica_git.history.fix_tests import unique_places
from greplica_git.ingest.miner_state import unread_history
from greplica_git.render.risk_text import MARKDOWN, render
from greplica_git.schema.results import RiskResult

_MAX_LATER_COMMITS = 100_000


def assess(ws: Workspace, text: str | None) -> RiskResult:
    """Return the risk report of a range, or with None of the current branch's work."""
    repo = ws.repo
    changes = ChangeSet(ws, *resolve_range(repo, text))
    diffs = changes.reviewed_diffs
    changed = {path for diff in diffs for path in (diff.source, diff.path)}
    before = without_merges(repo, [changes.base], None, prior_history.MAX_COMMITS)
    with ws.store.read() as index:
        history = prior_history.load(index.history, before)
        renames = index.history.renames()
        old_paths = {old for old, new in renames.items() if new in changed}
        claims = affected_claims.load_claims(index, changed | old_paths)

    # These three are keyed by the path that the index knows a file by.
    known = {renames.get(diff.source, diff.source): diff for diff in diffs}
    lines = {path: diff.counts for path, diff in known.items()}
    # A file that only moved, or is gone, needs no review and no partner.
    edited = {key: d.path for key, d in known.items() if d.hunks and changes.after.version(d.path)}
    rank = prior_history.rank(lines, history)
    head = repo.head()
    own = set(without_merges(repo, [changes.tip or head], changes.base, _MAX_LATER_COMMITS))
    later = set(without_merges(repo, [changes.tip, head], changes.base, _MAX_LATER_COMMITS))
    stale, governing = affected_claims.stale_and_governing(claims, changes, own, later)
    undone = undone_on_branch(changes)
    governing[:0] = affected_claims.on_new_names(changes, {c["claim_id"] for c in governing}, later)
    missing = []
    for found in missing_partners.find_missing({path: lines[path] for path in edited}, history):
        # In the change's own tree, the partner may have an older path, or not exist.
        former = (old for old, new in renames.items() if new == found["partner"])
        partner = next(filter(changes.after.version, [found["partner"], *former]), None)
        if partner and partner not in changed:
            missing.append(found | {"file": edited[found["file"]], "partner": partner})
    code = find_affected_code(changes, {claim["claim_id"] for claim in stale})
    report: RiskResult = {
        "range": text or None,
        "branch": repo.branch(),
        "base": changes.base,
        "files": len(diffs),
        "added": sum(diff.counts[0] for diff in diffs),
        "deleted": sum(diff.counts[1] for diff in diffs),
        "history": len(history.commits),
        "percentile": rank.percentile if rank else None,
        "drivers": rank.drivers if rank else {},
        "hotspots": prior_history.hotspots(edited, history, code.dependents),
        "fix_history": prior_history.fix_history(edited, history),
        "missing_partners": missing,
        "health": find_health_changes(changes),
        "stale_claims": stale,
        "governing": governing,
        "worth_a_look": code.worth_a_look,
        "undone": undone,
        "tests": unique_places([test for work in undone for test in work["tests"]] + code.tests),
        "broken_docs": find_broken_docs(changes),
        "markdown": "",
        "skipped": [],
    }
    report["markdown"] = render(report, MARKDOWN)
    return report


def unassessed(ws: Workspace, report: RiskResult) -> str | None:
    """Return the cause and the cure, if the change or the history before it was not all seen."""
    if not report["files"]:
        return None if report["range"] else wrong_checkout(ws)
    if report["percentile"] is None:
        return (
            "there are no earlier commits to compare with; "
            "run `greplica git ingest` in a clone with its history"
        )
    return unread_history(ws)
