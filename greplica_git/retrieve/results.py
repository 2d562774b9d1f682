"""From ranked objects to results: with their evidence, and checked against the working tree."""

import json
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from greplica_git.audit.verdicts import Judge, Standing, Verdict
from greplica_git.schema.objects import Json, StoredClaim, public
from greplica_git.store.fulltext import AMONG
from greplica_git.store.store import View

STALE_SHARE = 0.4  # Of its score, which a stale claim keeps.
_MOST_EVIDENCE = 5


class Found(NamedTuple):
    claim: StoredClaim
    evidence: list[Json]  # Sources with their edges' metadata: quoted ones first, then the newest.


def load(view: View, ids: Iterable[str]) -> dict[str, Found]:
    """The active claims among these."""
    claims = view.lookup.claims(ids)
    evidence = view.lookup.evidence(claims)
    refs = json.dumps([source["ref"] for sources in evidence.values() for source in sources])
    times = dict(view.index.execute(f"SELECT id, time FROM commits WHERE id {AMONG}", (refs,)))
    for sources in evidence.values():
        for source in sources:
            source["date"] = _date(times.get(source["ref"]))
        sources.sort(key=lambda source: (bool(source["quote"]), source["date"] or ""), reverse=True)
    return {id: Found(claim, evidence[id][:_MOST_EVIDENCE]) for id, claim in claims.items()}


def claim_result(judge: Judge, found: Found, standing: Standing, score: float) -> Json:
    stale = standing.state == "stale"
    places = [_place(judge, verdict) for verdict in standing.verdicts]
    shown = public(found.claim) | {"places": places, "evidence": found.evidence}
    return result("claim", shown, score * (STALE_SHARE if stale else 1), stale=stale)


def result(type: str, shown: Json, score: float, *, stale: bool = False) -> Json:
    return {"type": type, "score": round(score, 4), "stale": stale, "object": shown}


def top(results: Iterable[Json], limit: int) -> list[Json]:
    """The best results. They come best first but for staleness, and each is costly to make."""
    taken, fresh = [], 0
    for item in results:
        taken.append(item)
        fresh += not item["stale"]
        if fresh == limit:
            break
    return sorted(taken, key=lambda item: -item["score"])[:limit]


def paths_of(results: list[Json]) -> Iterator[str]:
    """Where the claims' code is now."""
    return (place["file"] for item in results for place in item["object"].get("places", ()))


def _place(judge: Judge, verdict: Verdict) -> Json:
    """Where an anchor's code is now, or was. A likely new name is only a guess, so is not used."""
    place: Json = {"verdict": verdict.reason}
    if not verdict.now or verdict.reason == "symbol_removed":
        return {**verdict.anchor, **place}
    lines = judge.lines(verdict)
    return {**verdict.now, **place} | ({"lines": list(lines)} if lines else {})


def _date(seconds: int | None) -> str | None:
    # Git takes any number for a date, and the calendar does not.
    plausible = seconds and 0 < seconds < 1 << 33
    return time.strftime("%Y-%m-%d", time.gmtime(seconds)) if plausible else None
