"""What to look at before a change merges."""

from collections.abc import Iterator

from greplica_git.check.guard import GuardedChangeSet
from greplica_git.check.risk import affected_claims, broken_docs, missing_partners, prior_history
from greplica_git.check.risk.affected_code import reached
from greplica_git.check.risk.health import health
from greplica_git.check.risk.range_change import Diff, Span, commits, resolve
from greplica_git.check.undone import sort_by_severity
from greplica_git.code.workspace import Workspace
from greplica_git.decisions.branch_scope import wrong_checkout
from greplica_git.history.fix_tests import unique_places
from greplica_git.ingest.miner_state import unread_history
from greplica_git.render.risk_text import MARKDOWN, render
from greplica_git.schema.results import MissingPartner, RiskResult, UndoneWork

_MOST_LATER = 100_000  # Commits.


def assess(ws: Workspace, text: str | None) -> RiskResult:
    repo = ws.repo
    asked = resolve(ws, text)
    diff = Diff(ws, asked)
    changed = {path for patch in diff.patches for path in (patch.old_file, patch.file)}
    before = commits(repo, [asked.base], None, prior_history.COMMITS)
    with ws.store.read() as index:
        history = prior_history.load(index.history, before)
        renames = index.history.renames()
        near = affected_claims.near(
            index, changed | {old for old, new in renames.items() if new in changed}
        )

    known = {renames.get(patch.old_file, patch.old_file): patch for patch in diff.patches}
    lines = {path: (patch.added, patch.deleted) for path, patch in known.items()}
    # A file that only moved, or is gone, needs no review and no partner.
    edited = {path: p.file for path, p in known.items() if p.lines and diff.after.version(p.file)}
    rank = prior_history.rank(lines, history)
    head = repo.head()
    own = commits(repo, [asked.tip or head], asked.base, _MOST_LATER)
    later = commits(repo, [asked.tip, head], asked.base, _MOST_LATER)
    effects = affected_claims.effects(near, diff, set(own), set(later))
    undone, governing = _guarded(ws, asked, diff, head), effects.governing
    governing[:0] = affected_claims.naming(ws, diff, governing, set(later))
    missing = missing_partners.missing({path: lines[path] for path in edited}, history)
    beyond = reached(ws, diff, {claim["claim_id"] for claim in effects.stale})
    report: RiskResult = {
        "range": text or None,
        "branch": repo.branch(),
        "base": asked.base,
        "files": len(diff.patches),
        "added": sum(patch.added for patch in diff.patches),
        "deleted": sum(patch.deleted for patch in diff.patches),
        "history": len(history.commits),
        "percentile": rank.percentile if rank else None,
        "drivers": rank.drivers if rank else {},
        "hotspots": prior_history.hotspots(edited, history, beyond.dependents),
        "fix_history": prior_history.fix_history(edited, history),
        "missing_partners": [*_present(missing, edited, renames, diff, changed)],
        "health": health(diff),
        "stale_claims": effects.stale,
        "governing": governing,
        "worth_a_look": beyond.worth_a_look,
        "undone": undone,
        "tests": unique_places(
            [*(test for found in undone for test in found["tests"]), *beyond.tests]
        ),
        "broken_docs": broken_docs.broken(ws, diff),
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


def _guarded(ws: Workspace, asked: Span, diff: Diff, head: str | None) -> list[UndoneWork]:
    found = diff.stretch.undone() if asked.base else []
    if asked.tip or not head or head == asked.base:
        return found
    # A fix that the branch made, and its uncommitted work removes, is not in the branch's diff.
    both = (*GuardedChangeSet(ws, head, None).undone(), *found)
    return sort_by_severity({one["commit"]: one for one in both}.values())


def _present(
    missing: list[MissingPartner],
    edited: dict[str, str],
    renames: dict[str, str],
    diff: Diff,
    changed: set[str],
) -> Iterator[MissingPartner]:
    """The partners that exist beside the change, under the paths that they have there."""
    for found in missing:
        paths = [
            found["partner"],
            *(old for old, new in renames.items() if new == found["partner"]),
        ]
        partner = next(filter(diff.after.version, paths), None)
        if partner and partner not in changed:
            yield found | {"file": edited[found["file"]], "partner": partner}
