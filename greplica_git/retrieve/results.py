"""From ranked objects to results: with their evidence, and checked against the working tree."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from greplica_git.audit.verdicts import Judge, Verdict
from greplica_git.schema.objects import StoredClaim, public
from greplica_git.schema.results import Evidence, Ranked, Scored, ServedClaim, ServedPlace
from greplica_git.store.index import Index

STALE_SHARE = 0.4  # Of its score, which a stale claim keeps.
_MOST_EVIDENCE = 5


class Found(NamedTuple):
    claim: StoredClaim
    evidence: list[Evidence]  # Quoted ones first, then the newest.


def load(index: Index, ids: Iterable[str]) -> dict[str, Found]:
    """The active claims among these."""
    claims = index.objects.claims(ids)
    evidence = index.objects.evidence(claims)
    for sources in evidence.values():
        sources.sort(key=lambda source: (bool(source["quote"]), source["date"] or ""), reverse=True)
    return {id: Found(claim, evidence[id][:_MOST_EVIDENCE]) for id, claim in claims.items()}


def served(judge: Judge, found: Found, score: float) -> Ranked | None:
    """None for a claim of another branch."""
    standing = judge.claim(found.claim)
    if standing.state == "other_branch":
        return None
    places = [_place(judge, verdict) for verdict in standing.verdicts]
    shown: ServedClaim = {**public(found.claim), "places": places, "evidence": found.evidence}
    return {"type": "claim", **scored(score, stale=standing.state == "stale"), "object": shown}


def scored(score: float, *, stale: bool = False) -> Scored:
    return {
        "score": round(score * (STALE_SHARE if stale else 1), 4),
        "stale": stale,
        "shown": False,
    }


def top(results: Iterable[Ranked], limit: int) -> list[Ranked]:
    """The best results. They come best first but for staleness, and each is costly to make."""
    taken, fresh = [], 0
    for item in results:
        taken.append(item)
        fresh += not item["stale"]
        if fresh == limit:
            break
    return sorted(taken, key=lambda item: -item["score"])[:limit]


def paths_of(results: list[Ranked]) -> Iterator[str]:
    """Where the claims' code is now."""
    claims = [item["object"] for item in results if item["type"] == "claim"]
    return (place["file"] for claim in claims for place in claim["places"])


def _place(judge: Judge, verdict: Verdict) -> ServedPlace:
    """Where an anchor's code is now, or was. A likely new name is only a guess, so is not used."""
    now = None if verdict.reason == "symbol_removed" else verdict.now
    lines = judge.lines(verdict) if now else None
    place = {**(now or verdict.anchor), "verdict": verdict.reason}
    return cast(ServedPlace, place | ({"lines": list(lines)} if lines else {}))
