"""Maintaining mined claims as code changes: re-anchoring, setting aside and restoring them."""

from typing import NamedTuple, cast
from zlib import crc32

from greplica_git.audit.verdicts import ClaimJudge, ClaimStanding
from greplica_git.ingest.anchoring import line_hashes
from greplica_git.ingest.anchoring.anchor_choice import ClaimTopic, with_anchors
from greplica_git.ingest.anchoring.claim_point import point_stands
from greplica_git.ingest.anchoring.code_lines import LinesByHash
from greplica_git.ingest.anchoring.remains import FileLines, tier_of
from greplica_git.ingest.history_walk import SHORT_ID_CHARS
from greplica_git.ingest.mined_results import MinedResults
from greplica_git.schema.mined_records import (
    Trace,
    TrackedClaim,
    TrackedClaims,
    anchor_files,
    taken_at,
)
from greplica_git.schema.objects import Anchor, StoredClaim, source_id
from greplica_git.store.mined.layer_tables import commit_key
from greplica_git.text.paths import is_generated

_MIN_SHARE_SURVIVING = 0.2
# Fewer lines than this can turn up in another file by chance.
_MIN_MOVED_LINES = 3
_BY_LINES = ("lines", "common")
# Whether a claim was set aside before this ingest and after it.
_OUTCOMES = {(False, False): "reanchored", (False, True): "set_aside", (True, False): "restored"}


def recheck_claims(mined: MinedResults, dead: set[str]) -> None:
    """Recheck the earlier claims that no source restated. `dead` commits have left history."""
    mined.dropped |= dead | set(map(source_id, dead))
    mined.progress["elsewhere"] = []
    rechecker = _ClaimRechecker(mined, dead)
    # By file, so that each version is parsed once.
    at_stake = sorted(_claims_at_stake(mined, dead).items(), key=lambda item: anchor_files(item[1]))
    for id, tracked in at_stake:
        if id in mined.claims:
            continue
        if tracked["commits"] and dead.issuperset(tracked["commits"]):
            mined.dropped.add(id)
            continue
        with mined.tree.skips.guard(id, "anchoring it again", kind="claim"):
            if restated := rechecker.on_this_branch(tracked):
                mined.claims[id] = restated


def _claims_at_stake(mined: MinedResults, dead: set[str]) -> TrackedClaims:
    """Return the earlier claims that the changes since the last ingest can bear on."""
    state = mined.state
    if not state.claims:
        return {}
    edited = (path for path in mined.blobs if not is_generated(path))
    keyed = state.layer.claims_by(
        {
            "file": mined.touched | state.former_paths(mined.blobs, mined.renames),
            "name": [name.decode() for name in mined.names.changed],
            "commit": [*map(commit_key, dead | mined.reverted)],
            "placed at": [*map(commit_key, dead)],
            "lost line": {
                f"{crc32(line):08x}" for p in edited for line in mined.head.file_lines(p)
            },
        }
    )
    on_other_branches = [*state.progress["elsewhere"], *_aside_on_branches(mined)]
    return state.claims.among([*keyed, *on_other_branches]) if on_other_branches else keyed


def _aside_on_branches(mined: MinedResults) -> list[str]:
    """Return the claims that earlier ingests set aside for one branch alone."""
    return [id for *_, ids in mined.state.progress.get("asides", ()) for id in ids]


def record_outcomes(mined: MinedResults) -> None:
    """Count the earlier claims by outcome, and record which branch set which ones aside."""
    earlier = mined.state.claims.among([*mined.claims, *_aside_on_branches(mined)])
    asides: dict[tuple[str | None, str], list[str]] = {}
    for id, tracked in mined.with_own_claims(earlier).items():
        if origin := tracked.get("aside_on"):
            asides.setdefault((origin[0], origin[1]), []).append(id)
    if asides or "asides" in mined.progress:
        mined.progress["asides"] = [(*origin, ids) for origin, ids in asides.items()]
    for id in mined.claims.keys() & earlier.keys():
        was, now = earlier[id].get("aside", False), mined.claims[id].get("aside", False)
        mined.upkeep[_OUTCOMES.get((was, now), "still_aside")] += 1


class _TraceMatch(NamedTuple):
    """The lines of a claim's trace that HEAD still has."""

    lines: FileLines
    surviving: int  # How many of the trace's lines.
    trace: Trace  # With the files that they are in now.


class _ClaimRechecker:
    """A checker of earlier mined claims against HEAD."""

    def __init__(self, mined: MinedResults, dead: set[str]) -> None:
        self._mined, self._dead, self._judge = mined, dead, ClaimJudge(mined.tree)
        self._tree, self._head, self._anchorer = mined.tree, mined.head, mined.anchorer
        self._latest_path = mined.state.latest_paths(mined.renames)
        self._was_elsewhere = set(mined.state.progress["elsewhere"])
        # Every other claim that is not set aside was fresh at the last ingest's HEAD.
        self._maybe_stale = self._was_elsewhere.union(_aside_on_branches(mined))

    def on_this_branch(self, tracked: TrackedClaim) -> TrackedClaim | None:
        """Review a claim, so that a side branch sets it aside only where that work has arrived."""
        side, origin = self._mined.side, tracked.get("aside_on")
        arrived = origin and side.arrivals.has_work(*origin)
        restated = self.review(_active(tracked) if origin and not arrived else tracked)
        if not restated and arrived and not side:
            restated = tracked.copy()
        if restated and restated.get("aside"):
            restated.pop("aside_on", None)
            if side and any(map(side.inherited, tracked["commits"])):
                restated["aside_on"] = side.origin
        return restated

    def review(self, tracked: TrackedClaim) -> TrackedClaim | None:
        """Return the claim as it should be restated, or None to leave it alone."""
        reworded = self._mentions_may_differ(tracked)
        is_aside = tracked.get("aside", False)
        restated = self._by_code(tracked)
        if reworded and is_aside and not restated and tracked["holds_by"] != "text":
            restated = self._relocated(tracked)
        now = restated or tracked
        if now.get("aside") or not (restated or reworded):
            return restated
        if self._mentions_exist(now) and point_stands(self._head, now):
            return restated
        return None if is_aside else tracked | {"aside": True}

    def _mentions_may_differ(self, tracked: TrackedClaim) -> bool:
        if "test" in tracked:
            file = tracked["test"][0]
            return file in self._mined.blobs or self._renamed(file) in self._mined.blobs
        return self._mined.has_changed_name(tracked.get("needs", ()))

    def _mentions_exist(self, tracked: TrackedClaim) -> bool:
        """Return whether HEAD still has the test that a claim quotes, or the names it needs."""
        if "test" in tracked:
            file, title = tracked["test"]
            return title.encode() in (self._tree.read(self._renamed(file)) or b"")
        near = anchor_files(tracked)
        return all(self._mined.names.has(name, near) for name in tracked.get("needs", ()))

    def _by_code(self, tracked: TrackedClaim) -> TrackedClaim | None:
        id, reverted = tracked["claim"]["id"], self._mined.reverted
        if reverted and any(commit[:SHORT_ID_CHARS] in reverted for commit in tracked["commits"]):
            return tracked | {"aside": True, "after_revert": self._find(tracked).surviving}
        if tracked.get("aside"):
            return self._relocated(tracked) if self._may_be_back(tracked) else None
        if not (self._is_touched(tracked) or id in self._was_elsewhere or self._is_orphan(tracked)):
            return None
        if id not in self._maybe_stale and self._is_verbatim(tracked):
            return None
        standing = self._judge.claim(cast(StoredClaim, tracked))
        if standing.state == "fresh" and not self._came_back(tracked):
            moved = any(verdict.reason == "moved" for verdict in standing.verdicts)
            return self._followed(tracked, standing) if moved or self._is_orphan(tracked) else None
        if relocated := self._relocated(tracked):
            return relocated
        if standing.state == "other_branch":
            self._mined.progress["elsewhere"].append(id)
            return None
        return tracked | {"aside": True}

    def _is_touched(self, tracked: TrackedClaim) -> bool:
        placed = [anchor["file"] for p in tracked["placements"] for anchor in p["anchors"]]
        return not self._mined.touched.isdisjoint([*tracked["trace"], *placed])

    def _is_verbatim(self, tracked: TrackedClaim) -> bool:
        """Return whether a claim's symbols are to the letter as the last ingest found them.

        They were fresh then, so this spares a comparison with each claim's own baseline.
        """
        placements = tracked["placements"]
        if tracked["holds_by"] == "absence" or self._is_orphan(tracked):
            return False
        if any(taken_at(placement, "branch") != self._tree.branch for placement in placements):
            return False
        anchors = (anchor for placement in placements for anchor in placement["anchors"])
        edited = (anchor for anchor in anchors if anchor["file"] in self._mined.touched)
        return all(anchor.get("symbol") in self._unchanged(anchor["file"]) for anchor in edited)

    def _unchanged(self, file: str) -> set[str]:
        """Return the symbols of a file that have the same text as at the last ingest."""
        version, before = self._tree.version(file), self._mined.state.blobs.get(file)
        if not (version and before):
            return set()
        return version.unchanged_since(self._judge.comparer.stored(file, before))

    def _is_orphan(self, tracked: TrackedClaim) -> bool:
        """Return whether a claim was placed at a dead commit, whose blobs git will prune."""
        return any(taken_at(p, "commit") in self._dead for p in tracked["placements"])

    def _may_be_back(self, tracked: TrackedClaim) -> bool:
        if self._is_touched(tracked):
            return tracked["holds_by"] != "text"  # Only its source knows whether the text is back.
        hashes = map(line_hashes.unpack, tracked["trace"].values())
        return tracked["holds_by"] == "lines" and any(map(self._head.moved_to, hashes))

    def _came_back(self, tracked: TrackedClaim) -> bool:
        """Return whether the code whose removal a claim describes is present again."""
        is_removal = tracked["holds_by"] == "absence"
        return is_removal and self._head.mostly_present(self._renamed_trace(tracked))

    def _followed(self, tracked: TrackedClaim, standing: ClaimStanding) -> TrackedClaim | None:
        anchors = [verdict.now or verdict.anchor for verdict in standing.verdicts]
        # In a file with a syntax error, code can be fresh and yet have another name, or none.
        if any(a["symbol"] not in self._tree.symbols(a["file"]) for a in anchors if "symbol" in a):
            return self._relocated(tracked)
        trace = self._find(tracked).trace if tracked["holds_by"] in _BY_LINES else tracked["trace"]
        return _reanchored(tracked, anchors, trace)

    def _relocated(self, tracked: TrackedClaim) -> TrackedClaim | None:
        """Return the claim with its anchors at HEAD, or None if it does not hold there."""
        claim = tracked["claim"]
        if tracked["holds_by"] not in _BY_LINES:
            anchors = [a for before in claim["code_anchors"] for a in self._nearest(before)]
            if self._came_back(tracked) or (claim["code_anchors"] and not anchors):
                return None
            return _reanchored(tracked, anchors, self._renamed_trace(tracked))
        lines, surviving, trace = self._find(tracked)
        # A function's signature outlives any rewrite of its body, so it is no sign of the rest.
        size = line_hashes.size(tracked["trace"])
        left = lines if surviving < size else {}
        signatures = sum(map(len, self._anchorer.signature_lines(left).values()))
        enough = surviving - signatures >= max(1, _MIN_SHARE_SURVIVING * (size - signatures))
        if not enough or surviving <= tracked.get("after_revert", 0):
            return None
        topic = ClaimTopic(claim["text"], tracked["names"], claim["code_anchors"])
        anchors = self._anchorer.choose(lines, topic)
        named = (a for a in claim["code_anchors"] if topic.names_symbol(a.get("symbol", "")))
        kept = [anchor for before in named for anchor in self._nearest(before)]
        return _reanchored(tracked, with_anchors(anchors, kept), trace) if anchors else None

    def _nearest(self, anchor: Anchor) -> list[Anchor]:
        """Return an anchor under its current path, or nothing if its file or symbol is gone."""
        file = self._renamed(anchor["file"])
        if anchor.get("symbol") in self._tree.symbols(file):
            return [anchor | {"file": file}]
        if "symbol" not in anchor and (self._tree.blob(file) or self._tree.is_dir(file)):
            return [{"file": file}]
        return []

    def _find(self, tracked: TrackedClaim) -> _TraceMatch:
        symbols = {anchor.get("symbol", "") for anchor in tracked["claim"]["code_anchors"]}
        lines: FileLines = {}
        by_file: dict[str, set[int]] = {}
        count = 0
        for old_file, text in tracked["trace"].items():
            file, hashes = self._renamed(old_file), line_hashes.unpack(text)
            here = self._placed(file, hashes, symbols, common=tracked["holds_by"] == "common")
            home, there = self._moved(file, hashes - here.keys(), symbols)
            for path, placed in ((file, here), (home, there)):
                lines.setdefault(path, []).extend(n for ns in placed.values() for n in ns)
            by_file.setdefault(file, set()).update(hashes - there.keys())
            by_file.setdefault(home, set()).update(there)
            count += len(here) + len(there)
        trace = {file: line_hashes.pack(hashes) for file, hashes in by_file.items() if hashes}
        return _TraceMatch(lines, count, trace)

    def _placed(
        self, file: str, hashes: set[int], symbols: set[str], *, common: bool
    ) -> LinesByHash:
        """Find hashed lines in a file. A repeated line counts only in the claim's own symbols."""
        placed = {}
        for value, numbers in self._head.find_hashes(file, hashes).items():
            if common or len(numbers) > 1:
                holders = ((n, self._anchorer.symbol_at(file, n)) for n in numbers)
                numbers = [n for n, name in holders if _is_in(name, symbols)]
            if numbers:
                placed[value] = numbers
        return placed

    def _moved(self, file: str, lost: set[int], symbols: set[str]) -> tuple[str, LinesByHash]:
        """Return the file that the lost lines moved to, and their line numbers there."""
        home = self._head.moved_to(lost) if lost else None
        if not home or home == file or tier_of(home) > tier_of(file):
            return file, {}
        found = self._head.find_hashes(home, lost)
        names = {symbol.rpartition(".")[2] for symbol in symbols if symbol}
        holders = (self._anchorer.symbol_at(home, n) for numbers in found.values() for n in numbers)
        sure = len(found) >= _MIN_MOVED_LINES or any(h.rpartition(".")[2] in names for h in holders)
        return (home, found) if sure else (file, {})

    def _renamed(self, file: str) -> str:
        return file if self._tree.blob(file) else self._latest_path(file)

    def _renamed_trace(self, tracked: TrackedClaim) -> Trace:
        return {self._renamed(file): text for file, text in tracked["trace"].items()}


def _is_in(symbol: str, anchored: set[str]) -> bool:
    """Return whether a symbol is one of some anchored ones, or a member of one."""
    return symbol in anchored or symbol.rpartition(".")[0] in anchored - {""}


def _reanchored(tracked: TrackedClaim, anchors: list[Anchor], trace: Trace) -> TrackedClaim:
    """Return a copy of a claim that has these anchors and this trace, and is not set aside."""
    claim = tracked["claim"] | {"code_anchors": anchors}
    return _active(tracked) | {"claim": claim, "trace": trace}


def _active(tracked: TrackedClaim) -> TrackedClaim:
    copy = tracked.copy()
    copy.pop("aside", None)
    copy.pop("aside_on", None)
    copy.pop("after_revert", None)
    return copy
