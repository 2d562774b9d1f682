"""Assembling the risk report of a change from its parts."""

from collections.abc import Iterator

from greplica_git.check.guard import undone_on_branch
from greplica_git.check.risk import affected_claims, broken_docs, missing_partners, prior_history
from greplica_git.check.risk.affected_code import reached
from greplica_git.check.risk.health import health
from greplica_git.code.workspace import Workspace
from greplica_git.decisions.branch_scope import wrong_checkout
from greplica_git.git.commits import without_merges
from greplica_git.git.ranges import resolve_range
from greplica_git.history.change_set import ChangeSet
from greplica_git.history.fix_tests import unique_places
from greplica_git.ingest.miner_state import unread_history
from greplica_git.render.risk_text import MARKDOWN, render
from greplica_git.schema.results import MissingPartner, RiskResult

_MAX_LATER_COMMITS = 100_000


def assess(ws: Workspace, text: str | None) -> RiskResult:
    """Return the risk report of a range, or with None of the current branch's work."""
    repo = ws.repo
    changes = ChangeSet(ws, *resolve_range(repo, text))
    changed = {path for diff in changes.reviewed_diffs for path in (diff.source, diff.path)}
    before = without_merges(repo, [changes.base], None, prior_history.COMMITS)
    with ws.store.read() as index:
        history = prior_history.load(index.history, before)
        renames = index.history.renames()
        near = affected_claims.near(
            index, changed | {old for old, new in renames.items() if new in changed}
        )

    known = {renames.get(diff.source, diff.source): diff for diff in changes.reviewed_diffs}
    lines = {path: diff.counts for path, diff in known.items()}
    # A file that only moved, or is gone, needs no review and no partner.
    edited = {
        path: p.path for path, p in known.items() if p.hunks and changes.after.version(p.path)
    }
    rank = prior_history.rank(lines, history)
    head = repo.head()
    own = without_merges(repo, [changes.tip or head], changes.base, _MAX_LATER_COMMITS)
    later = without_merges(repo, [changes.tip, head], changes.base, _MAX_LATER_COMMITS)
    effects = affected_claims.effects(near, changes, set(own), set(later))
    undone, governing = undone_on_branch(changes), effects.governing
    governing[:0] = affected_claims.naming(ws, changes, governing, set(later))
    missing = missing_partners.missing({path: lines[path] for path in edited}, history)
    beyond = reached(ws, changes, {claim["claim_id"] for claim in effects.stale})
    report: RiskResult = {
        "range": text or None,
        "branch": repo.branch(),
        "base": changes.base,
        "files": len(changes.reviewed_diffs),
        "added": sum(diff.counts[0] for diff in changes.reviewed_diffs),
        "deleted": sum(diff.counts[1] for diff in changes.reviewed_diffs),
        "history": len(history.commits),
        "percentile": rank.percentile if rank else None,
        "drivers": rank.drivers if rank else {},
        "hotspots": prior_history.hotspots(edited, history, beyond.dependents),
        "fix_history": prior_history.fix_history(edited, history),
        "missing_partners": [*_present(missing, edited, renames, changes, changed)],
        "health": health(changes),
        "stale_claims": effects.stale,
        "governing": governing,
        "worth_a_look": beyond.worth_a_look,
        "undone": undone,
        "tests": unique_places(
            [*(test for found in undone for test in found["tests"]), *beyond.tests]
        ),
        "broken_docs": broken_docs.broken(ws, changes),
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


def _present(
    missing: list[MissingPartner],
    edited: dict[str, str],
    renames: dict[str, str],
    changes: ChangeSet,
    changed: set[str],
) -> Iterator[MissingPartner]:
    """Yield the partners that exist beside the change, under the paths that they have there."""
    for found in missing:
        paths = [
            found["partner"],
            *(old for old, new in renames.items() if new == found["partner"]),
        ]
        partner = next(filter(changes.after.version, paths), None)
        if partner and partner not in changed:
            yield found | {"file": edited[found["file"]], "partner": partner}
