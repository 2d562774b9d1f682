"""Maintaining mined claims as code changes: re-anchoring, setting aside and restoring them."""

from typing import NamedTuple, cast

from greplica_git.audit.verdicts import ClaimJudge, ClaimStanding
from greplica_git.ingest.anchoring import line_hashes
from greplica_git.ingest.anchoring.anchor_choice import ClaimTopic
from greplica_git.ingest.anchoring.remains import tier_of
from greplica_git.ingest.anchoring.side_branches import SideBranch
from greplica_git.ingest.claim_names import MentionCheck
from greplica_git.ingest.history_walk import SHORT_ID_CHARS, chain_renames
from greplica_git.ingest.mined_results import MinedResults
from greplica_git.ingest.miner_state import Trace, TrackedClaim, taken_at
from greplica_git.schema.objects import Anchor, StoredClaim, source_id
from greplica_git.text.paths import upwards

_MIN_SHARE_SURVIVING = 0.2
# Fewer lines than this can turn up in another file by chance.
_MIN_MOVED_LINES = 3
_BY_LINES = ("lines", "common")
# Whether a claim was set aside before this ingest and after it.
_OUTCOMES = {(False, False): "reanchored", (False, True): "set_aside", (True, False): "restored"}


def recheck_claims(found: MinedResults, dead: set[str]) -> None:
    """Recheck the earlier claims that no source restated. `dead` commits have left history."""
    earlier = found.notes.claims
    found.dropped |= dead | set(map(source_id, dead))
    found.progress["elsewhere"] = []
    keeper = _ClaimRechecker(found, dead)
    for id, tracked in earlier.items():
        if id in found.claims:
            continue
        if tracked["commits"] and dead.issuperset(tracked["commits"]):
            found.dropped.add(id)
            continue
        with found.tree.skips.guard(id, "anchoring it again", kind="claim"):
            if restated := _on_this_branch(keeper, tracked, found.side):
                found.claims[id] = restated


def record_outcomes(found: MinedResults) -> None:
    """Count the earlier claims by outcome, and record which branch set which ones aside."""
    earlier = found.notes.claims
    asides: dict[tuple[str | None, str], list[str]] = {}
    for id, tracked in found.all_claims().items():
        if origin := tracked.get("aside_on"):
            asides.setdefault((origin[0], origin[1]), []).append(id)
    if asides or "asides" in found.progress:
        found.progress["asides"] = [(*origin, ids) for origin, ids in asides.items()]
    for id in found.claims.keys() & earlier.keys():
        was, now = earlier[id].get("aside", False), found.claims[id].get("aside", False)
        found.upkeep[_OUTCOMES.get((was, now), "still_aside")] += 1


def _on_this_branch(
    keeper: "_ClaimRechecker", tracked: TrackedClaim, side: SideBranch
) -> TrackedClaim | None:
    """Recheck a claim, so that a side branch sets it aside only where that work has arrived."""
    origin = tracked.get("aside_on")
    arrived = origin and side.arrivals.has_work(*origin)
    restated = keeper.review(_active(tracked) if origin and not arrived else tracked)
    if not restated and arrived and not side:
        restated = tracked.copy()
    if restated and restated.get("aside"):
        restated.pop("aside_on", None)
        if side and any(map(side.inherited, tracked["commits"])):
            restated["aside_on"] = side.origin
    return restated


class _TraceMatch(NamedTuple):
    """The lines of a claim's trace that HEAD still has."""

    lines: dict[str, list[int]]
    kept: int  # How many of the trace's lines.
    trace: Trace  # With the files that they are in now.


class _ClaimRechecker:
    """A checker of earlier mined claims against HEAD."""

    def __init__(self, found: MinedResults, dead: set[str]) -> None:
        self._tree, self._anchorer, self._dead = found.tree, found.anchorer, dead
        self._reverted, self._renames = (
            found.reverted,
            chain_renames(found.notes.renames, found.renames),
        )
        self._head, self._judge = found.head, ClaimJudge(found.tree)
        self._wording = MentionCheck(found, self._renames)
        self._touched = {path for file in found.blobs for path in upwards(file)}
        self._was_elsewhere = set(found.notes.progress["elsewhere"])
        self._elsewhere = found.progress["elsewhere"]

    def review(self, tracked: TrackedClaim) -> TrackedClaim | None:
        """Return the claim as it should be restated, or None to leave it alone."""
        reworded = self._wording.may_differ(tracked)
        is_aside = tracked.get("aside", False)
        restated = self._by_code(tracked)
        if reworded and is_aside and not restated and tracked["holds_by"] != "text":
            restated = self._relocated(tracked)
        now = restated or tracked
        if (restated or reworded) and not now.get("aside") and not self._wording.holds(now):
            return None if is_aside else tracked | {"aside": True}
        return restated

    def _by_code(self, tracked: TrackedClaim) -> TrackedClaim | None:
        id = tracked["claim"]["id"]
        if self._reverted and any(c[:SHORT_ID_CHARS] in self._reverted for c in tracked["commits"]):
            return tracked | {"aside": True, "after_revert": self._find(tracked).kept}
        if tracked.get("aside"):
            return self._relocated(tracked) if self._may_be_back(tracked) else None
        if not (self._is_touched(tracked) or id in self._was_elsewhere or self._is_orphan(tracked)):
            return None
        standing = self._judge.claim(cast(StoredClaim, tracked))
        if standing.state == "fresh" and not self._came_back(tracked):
            moved = any(verdict.reason == "moved" for verdict in standing.verdicts)
            return self._followed(tracked, standing) if moved or self._is_orphan(tracked) else None
        if relocated := self._relocated(tracked):
            return relocated
        if standing.state == "other_branch":
            self._elsewhere.append(id)
            return None
        return tracked | {"aside": True}

    def _is_touched(self, tracked: TrackedClaim) -> bool:
        if not self._touched.isdisjoint(tracked["trace"]):
            return True
        return any(a["file"] in self._touched for p in tracked["placements"] for a in p["anchors"])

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
        trace = {self._renamed(file): text for file, text in tracked["trace"].items()}
        return tracked["holds_by"] == "absence" and self._head.mostly_present(trace)

    def _followed(self, tracked: TrackedClaim, standing: ClaimStanding) -> TrackedClaim | None:
        anchors = [verdict.now or verdict.anchor for verdict in standing.verdicts]
        # In a file with a syntax error, code can be fresh and yet have another name, or none.
        if any(a["symbol"] not in self._tree.symbols(a["file"]) for a in anchors if "symbol" in a):
            return self._relocated(tracked)
        by_lines = tracked["holds_by"] in _BY_LINES
        return _reanchored(
            tracked, anchors, self._find(tracked).trace if by_lines else tracked["trace"]
        )

    def _relocated(self, tracked: TrackedClaim) -> TrackedClaim | None:
        """Return the claim with its anchors at HEAD, or None if it does not hold there."""
        claim = tracked["claim"]
        if tracked["holds_by"] not in _BY_LINES:
            if self._came_back(tracked):
                return None
            anchors = [a for before in claim["code_anchors"] for a in self._nearest(before)]
            trace = {self._renamed(file): text for file, text in tracked["trace"].items()}
            return (
                _reanchored(tracked, anchors, trace)
                if anchors or not claim["code_anchors"]
                else None
            )
        found = self._find(tracked)
        # A function's signature outlives any rewrite of its body, so it is no sign of the rest.
        size = line_hashes.size(tracked["trace"])
        left = found.lines if found.kept < size else {}
        headings = sum(map(len, self._anchorer.signature_lines(left).values()))
        enough = found.kept - headings >= max(1, _MIN_SHARE_SURVIVING * (size - headings))
        if not enough or found.kept <= tracked.get("after_revert", 0):
            return None
        topic = ClaimTopic(claim["text"], tracked["names"], claim["code_anchors"])
        anchors = self._anchorer.choose(found.lines, topic)
        return _reanchored(tracked, anchors, found.trace) if anchors else None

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
        lines: dict[str, list[int]] = {}
        hashes_by_file: dict[str, set[int]] = {}
        count = 0
        for old_file, text in tracked["trace"].items():
            file, hashes = self._renamed(old_file), line_hashes.unpack(text)
            here = self._placed(file, hashes, symbols, common=tracked["holds_by"] == "common")
            home, there = self._moved(file, hashes - here.keys(), symbols)
            for path, found in ((file, here), (home, there)):
                lines.setdefault(path, []).extend(n for ns in found.values() for n in ns)
            hashes_by_file.setdefault(file, set()).update(hashes - there.keys())
            hashes_by_file.setdefault(home, set()).update(there)
            count += len(here) + len(there)
        trace = {
            file: line_hashes.pack(hashes) for file, hashes in hashes_by_file.items() if hashes
        }
        return _TraceMatch(lines, count, trace)

    def _placed(
        self, file: str, hashes: set[int], symbols: set[str], *, common: bool
    ) -> dict[int, list[int]]:
        """Find hashed lines in a file. A repeated line counts only in the claim's own symbols."""
        placed = {}
        for value, numbers in self._head.find_hashes(file, hashes).items():
            if common or len(numbers) > 1:
                numbers = [n for n in numbers if self._anchorer.symbol_at(file, n) in symbols]
            if numbers:
                placed[value] = numbers
        return placed

    def _moved(
        self, file: str, lost: set[int], symbols: set[str]
    ) -> tuple[str, dict[int, list[int]]]:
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
        return file if self._tree.blob(file) else self._renames.get(file, file)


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
