"""The claims that a change makes stale, and the decisions and requirements over its code."""

from collections.abc import Iterable
from typing import NamedTuple

from greplica_git.audit.verdicts import STALE, ClaimJudge, Verdict
from greplica_git.check.newly_used_names import claims_on_new_names
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.change_set import ChangeSet
from greplica_git.schema.objects import Anchor, StoredClaim
from greplica_git.schema.results import BrokenClaim, TouchedClaim
from greplica_git.store.index import Index
from greplica_git.text.paths import upwards

_BINDING_KINDS = ("requirement", "decision")
_NEARBY_LINES = 15


class ClaimWithCommits(NamedTuple):
    claim: StoredClaim
    commits: set[str]  # Its evidence in history, if it is a mined decision or requirement.


def load_claims(index: Index, paths: Iterable[str]) -> list[ClaimWithCommits]:
    """Return the claims that are anchored in these files, or on the folders above them."""
    ids = index.anchors.on_paths(place for path in paths for place in upwards(path))
    claims = index.objects.claims(ids)
    binding = (id for id, claim in claims.items() if claim["kind"] in _BINDING_KINDS)
    evidence = index.objects.evidence([id for id in binding if claims[id]["origin"] == "mined"])
    return [
        ClaimWithCommits(c, {e["ref"] for e in evidence.get(id, []) if e["kind"] == "git_history"})
        for id, c in claims.items()
    ]


def stale_and_governing(
    claims: list[ClaimWithCommits], changes: ChangeSet, own: set[str], later: set[str]
) -> tuple[list[BrokenClaim], list[TouchedClaim]]:
    """Return the claims that a change makes stale, and the binding ones whose code it touches.

    `own` are the change's commits, and `later` all those that did not precede it.
    """
    before, after = ClaimJudge(changes.before), ClaimJudge(changes.after)
    diffs = {path: diff for diff in changes.reviewed_diffs for path in (diff.source, diff.path)}
    places = {place for path in diffs for place in upwards(path)}

    def is_touched(verdict: Verdict) -> bool:
        now = verdict.now or verdict.baseline
        if now["file"] not in places:
            return verdict.baseline["file"] in places and verdict.reason in STALE
        if "symbol" not in now or now["file"] not in diffs:
            return True
        symbol = changes.after.symbols(now["file"]).get(now["symbol"])
        return not symbol or changes.edited(diffs[now["file"]]).touches(symbol.spans)

    stale: list[BrokenClaim] = []
    governing: list[TouchedClaim] = []
    later_or_far = later | _far_commits(changes)
    # In the order of their files, so that each file is parsed once.
    by_file = sorted(claims, key=lambda one: [a["file"] for a in one.claim["code_anchors"]])
    for claim, commits in by_file:
        standing = after.claim(claim)
        if standing.state == "other_branch":
            continue
        if broken := [v for v in standing.verdicts if v.reason in STALE]:
            earlier = before.claim(claim).verdicts
            known = [v.anchor for v in earlier if v.reason in (*STALE, "other_branch")]
            # A claim that was written on the way describes code that the base never had.
            broken = [v for v in broken if v.anchor not in known or v.baseline.get("commit") in own]
        if broken:
            stale.append({**as_touched(claim, broken[0].anchor), "reason": broken[0].reason})
        # In a long function, a mined decision is about its commit's own lines.
        ignored = later_or_far if claim["kind"] == "decision" and not claim["authored"] else later
        if claim["kind"] in _BINDING_KINDS and not (commits and commits <= ignored):
            touched = broken[:1] or [v for v in standing.verdicts if is_touched(v)]
            if touched:
                governing.append(as_touched(claim, touched[0].anchor))
    order = {claim["id"]: _precedence(claim) for claim, _ in claims}
    for part in (stale, governing):
        part.sort(key=lambda shown: order[shown["claim_id"]])
    return stale, governing


def on_new_names(changes: ChangeSet, listed: set[str], later: set[str]) -> list[TouchedClaim]:
    """Return the claims on a name that the change starts to use, but for the ids in `listed`."""
    matches = claims_on_new_names(changes.ws, changes.code_edits)
    found = [match for match in matches if match[0]["id"] not in listed]
    with changes.ws.store.read() as index:
        evidence = index.objects.evidence(claim["id"] for claim, _, _ in found)
    judge = ClaimJudge(changes.after)
    return [
        as_touched(claim, {"file": file}) | {"name": name}
        for claim, name, file in sorted(found, key=lambda one: _precedence(one[0]))
        if claim["authored"] or later.isdisjoint(source["ref"] for source in evidence[claim["id"]])
        if judge.claim(claim).state != "other_branch"
    ]


def _far_commits(changes: ChangeSet) -> set[str]:
    """Return the commits that have lines in the changed files, but none near an edit."""
    blame, near, present = BlameReader(changes.ws), set[str | None](), set[str | None]()
    edited = [change for change in changes.code_edits if change.before]
    blame.prefetch((changes.ws.repo.blob_id(c.before), c.old_path) for c in edited)
    for change in edited:
        present.update(owners := blame.quick_blame(change.old_path, change.before))
        for old, _ in change.edits:
            near.update(owners[max(0, old.start - _NEARBY_LINES) : old.stop + _NEARBY_LINES])
    return set(filter(None, present - near))


def _precedence(claim: StoredClaim) -> tuple[bool, bool, bool]:
    """Return a sort key: what people wrote or ruled on, then requirements, then decisions."""
    return not claim["authored"], claim["kind"] != "requirement", claim["kind"] != "decision"


def as_touched(claim: StoredClaim, place: Anchor) -> TouchedClaim:
    return {
        "claim_id": claim["id"],
        "kind": claim["kind"],
        "text": claim["text"],
        "origin": claim["origin"],
        "file": place["file"],
        "symbol": place.get("symbol"),
    }
