"""The claims that a change makes stale, and the decisions and requirements over its code."""

from collections.abc import Iterable
from typing import NamedTuple

from greplica_git.audit.verdicts import STALE, ClaimJudge, Verdict
from greplica_git.check import newly_used_names as names
from greplica_git.code.workspace import Workspace
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.change_set import ChangeSet
from greplica_git.schema.objects import Anchor, StoredClaim
from greplica_git.schema.results import BrokenClaim, TouchedClaim
from greplica_git.store.index import Index
from greplica_git.text.paths import upwards

_BINDING = ("requirement", "decision")
_NEARBY_LINES = 15


class Near(NamedTuple):
    """A claim that is anchored in or above a changed file."""

    claim: StoredClaim
    commits: set[str]  # Its evidence in history.


def near(index: Index, paths: Iterable[str]) -> list[Near]:
    claims = index.objects.claims(
        index.anchors.on_paths(p for path in paths for p in upwards(path))
    )
    mined = [id for id, c in claims.items() if c["origin"] == "mined" and c["kind"] in _BINDING]
    evidence = index.objects.evidence(mined)
    return [
        Near(claim, {e["ref"] for e in evidence.get(id, []) if e["kind"] == "git_history"})
        for id, claim in claims.items()
    ]


class Effects(NamedTuple):
    stale: list[BrokenClaim]
    governing: list[TouchedClaim]


def effects(claims: list[Near], changes: ChangeSet, own: set[str], later: set[str]) -> Effects:
    """`own` are the change's commits, and `later` all those that did not precede it."""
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

    found, later_or_far = Effects([], []), later | _far_commits(changes)
    # In the order of their files, so that each file is parsed once.
    by_file = sorted(claims, key=lambda near: [a["file"] for a in near.claim["code_anchors"]])
    for claim, commits in by_file:
        standing = after.claim(claim)
        if standing.state == "other_branch":
            continue
        broken = [v for v in standing.verdicts if v.reason in STALE]
        if broken:
            earlier = before.claim(claim).verdicts
            already = [v.anchor for v in earlier if v.reason in (*STALE, "other_branch")]
            # A claim that was written on the way describes code that the base never had.
            broken = [
                v for v in broken if v.anchor not in already or v.baseline.get("commit") in own
            ]
        if broken:
            found.stale.append({**_shown(claim, broken[0].anchor), "reason": broken[0].reason})
        # In a long function, a mined decision is about its commit's own lines.
        aside = later_or_far if claim["kind"] == "decision" and not claim["authored"] else later
        if claim["kind"] in _BINDING and not (commits and commits <= aside):
            touched = broken[:1] or [v for v in standing.verdicts if is_touched(v)]
            if touched:
                found.governing.append(_shown(claim, touched[0].anchor))
    order = {near.claim["id"]: _precedence(near.claim) for near in claims}
    for part in (found.stale, found.governing):
        part.sort(key=lambda shown: order[shown["claim_id"]])
    return found


def naming(
    ws: Workspace, changes: ChangeSet, known: list[TouchedClaim], later: set[str]
) -> list[TouchedClaim]:
    """The claims that name something which the change adds, apart from those `known` already."""
    ids = {claim["claim_id"] for claim in known}
    found = [
        one for one in names.claims_on_new_names(ws, changes.code_edits) if one[0]["id"] not in ids
    ]
    with ws.store.read() as index:
        evidence = index.objects.evidence(claim["id"] for claim, _, _ in found)
    judge = ClaimJudge(changes.after)
    return [
        _shown(claim, {"file": file}) | {"name": name}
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
    """What people wrote or ruled on comes first, then requirements, then decisions."""
    return not claim["authored"], claim["kind"] != "requirement", claim["kind"] != "decision"


def _shown(claim: StoredClaim, place: Anchor) -> TouchedClaim:
    return {
        "claim_id": claim["id"],
        "kind": claim["kind"],
        "text": claim["text"],
        "origin": claim["origin"],
        "file": place["file"],
        "symbol": place.get("symbol"),
    }
