"""The claims that a change makes stale, and the decisions and requirements over its code."""

from functools import cache
from operator import itemgetter
from typing import NamedTuple

from greplica_git.audit.verdicts import STALE, ClaimJudge, Verdict
from greplica_git.check.newly_used_names import claims_on_new_names
from greplica_git.code.workspace import Workspace
from greplica_git.git.commits import without_merges
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.change_set import ChangeSet
from greplica_git.schema.objects import Anchor, StoredClaim
from greplica_git.schema.results import BrokenClaim, TouchedClaim
from greplica_git.schema.ruling_state import is_served
from greplica_git.store.index import Index
from greplica_git.text.paths import is_generated, upwards

_BINDING_KINDS = ("requirement", "decision")
_NEARBY_LINES = 15
MAX_LATER_COMMITS = 100_000


class ClaimWithCommits(NamedTuple):
    claim: StoredClaim
    commits: set[str]  # Its evidence in history, if it is a mined decision or requirement.


def load_claims(
    index: Index, changes: ChangeSet, *, authored: bool = False
) -> list[ClaimWithCommits]:
    """Return the claims that are anchored in the changed files, or on the folders above them."""
    paths = {
        path
        for file in changes.files
        for path in (file.source, file.path)
        if not is_generated(path)
    }
    paths |= {old for old, new in index.history.renames().items() if new in paths}
    ids = index.anchors.on_paths(
        (place for path in paths for place in upwards(path)), authored=authored
    )
    claims = index.objects.claims(ids)
    binding = (id for id, claim in claims.items() if claim["kind"] in _BINDING_KINDS)
    evidence = index.objects.evidence([id for id in binding if claims[id]["origin"] == "mined"])
    return [
        ClaimWithCommits(c, {e["ref"] for e in evidence.get(id, []) if e["kind"] == "git_history"})
        for id, c in claims.items()
    ]


def find_stale(claims: list[ClaimWithCommits], changes: ChangeSet) -> list[BrokenClaim]:
    """Return the claims that a change makes stale."""
    before, after, stale = ClaimJudge(changes.before), ClaimJudge(changes.after), []

    @cache
    def on_the_way() -> set[str | None]:
        """Return the commits at which a claim may have been written about the change's own code."""
        tip = changes.tip or changes.ws.tree.head
        own = without_merges(changes.ws.repo, [tip], changes.base, MAX_LATER_COMMITS)
        return {*own, changes.tip or changes.base}

    for claim, _ in _by_file(claims):
        if (standing := after.claim(claim)).state == "other_branch":
            continue
        broken = [v for v in standing.verdicts if v.reason in STALE]
        earlier = before.claim(claim).verdicts if broken else []
        known = [v.anchor for v in earlier if v.reason in (*STALE, "other_branch")]
        for verdict in broken:
            if verdict.anchor not in known or verdict.baseline.get("commit") in on_the_way():
                shown = BrokenClaim(**as_touched(claim, verdict.anchor), reason=verdict.reason)
                stale.append((_precedence(claim), shown))
                break
    return [shown for _, shown in sorted(stale, key=itemgetter(0))]


def find_governing(
    claims: list[ClaimWithCommits], changes: ChangeSet, stale: list[BrokenClaim], later: set[str]
) -> list[TouchedClaim]:
    """Return the decisions and requirements whose code a change touches.

    `later` are the commits that did not precede it.
    """
    after, broken = ClaimJudge(changes.after), {one["claim_id"]: one for one in stale}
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

    governing, later_or_far = [], later | _far_commits(changes)
    for claim, commits in _by_file(claims):
        # In a long function, a mined decision is about its commit's own lines.
        ignored = later_or_far if claim["kind"] == "decision" and not claim["authored"] else later
        is_binding = claim["kind"] in _BINDING_KINDS and is_served(claim)
        if not is_binding or (commits and commits <= ignored):
            continue
        if one := broken.get(claim["id"]):
            governing.append(
                (
                    _precedence(claim),
                    as_touched(claim, {"file": one["file"]}) | {"symbol": one["symbol"]},
                )
            )
        elif (standing := after.claim(claim)).state != "other_branch":
            touched = [v for v in standing.verdicts if is_touched(v)]
            governing += [(_precedence(claim), as_touched(claim, v.anchor)) for v in touched[:1]]
    return [shown for _, shown in sorted(governing, key=itemgetter(0))]


def _by_file(claims: list[ClaimWithCommits]) -> list[ClaimWithCommits]:
    """Put claims in the order of their files, so that each file is parsed once."""
    return sorted(claims, key=lambda one: [anchor["file"] for anchor in one.claim["code_anchors"]])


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


def cite_commits(ws: Workspace, claims: list[TouchedClaim]) -> None:
    """Add to each claim that is mined from history its commit and that commit's date."""
    with ws.store.read() as index:
        evidence = index.objects.evidence(c["claim_id"] for c in claims if c["origin"] == "mined")
    for claim in claims:
        sources = evidence.get(claim["claim_id"], ())
        if source := next((one for one in sources if one["kind"] == "git_history"), None):
            claim.update({"commit": source["ref"], "date": source["date"]})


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
