"""Turning staged candidates into decision claims, and into more evidence for those there are."""

import logging
import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, cast

from greplica_git.agents import load
from greplica_git.claims.apply import apply
from greplica_git.schema.objects import Claim, Decision, Json, Source, digest, edge, no_objects
from greplica_git.sessions.anchoring import anchors_for
from greplica_git.sessions.gates import files_of
from greplica_git.sessions.gist import Alike, gist
from greplica_git.sessions.places import Homes, Places
from greplica_git.store.staging import Candidate, Staged, Staging
from greplica_git.workspace import Workspace

log = logging.getLogger(__name__)

_REASONS = {
    "correction": "The user corrected the agent.",
    "choice": "The {by} stated this choice.",
    "dead_end": "The agent failed repeatedly, then found this way round.",
    "silent": "The agent decided this without asking.",
}
_OPEN = ("active", "pending")  # A claim of any other status was put away, and stays away.
_ID_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")


class Promoted(NamedTuple):
    candidates: list[str]  # Those that went to a claim, new or old.
    claims: list[str]  # The new ones.


def promote(ws: Workspace, staging: Staging, places: Places) -> Promoted:
    """The ledger is asked what it has already, so a run that was killed can be done again."""
    staged = staging.durable()
    if not staged:
        return Promoted([], [])
    waiting = Alike[Staged]()
    for one in staged:
        if not one.claim:
            waiting.add(one.candidate["what"], one)
    fresh = [one for one in staged if not one.weighed and not one.claim]
    fresh.sort(key=lambda one: (not _is_enough(one), one.candidate["time"]))
    homes = Homes(ws, places)
    by_home: dict[Workspace, list[Staged]] = {}
    later: list[Staged] = []
    for one in fresh:
        cwd = staging.state(one.transcript).get("adapter", {}).get("cwd", "")
        home = homes.of(cwd, one.candidate["branch"])
        (by_home.setdefault(home, []) if home else later).append(one)
    if later:
        names = ", ".join(sorted({one.candidate["branch"] for one in later}))
        log.info("Decisions made on %s wait to be mined there, to go with its commits.", names)
    claims: dict[str, str] = {}
    made: list[str] = []
    for home, ones in by_home.items():
        promotion = _Promotion(home, staging, claims)
        for one in ones:
            promotion.weigh(one, waiting)
        promotion.store()
        made += promotion.decisions
    staging.settle(claims, [one.candidate["id"] for one in later])
    return Promoted([*claims], made)


def _is_enough(one: Staged) -> bool:
    """Whether a single sighting makes a claim."""
    return one.candidate["gate"] in ("correction", "silent")


def _is_silent(one: Staged) -> bool:
    return one.candidate["gate"] == "silent"


class _Promotion:
    def __init__(self, ws: Workspace, staging: Staging, claims: dict[str, str]) -> None:
        self.claims = claims  # By candidate.
        self._ws, self._staging = ws, staging
        self._creates = no_objects()
        self.decisions: dict[str, Decision] = {}
        with ws.store.read() as index:
            known = index.objects.written_by("session")
            evidence = index.objects.leaving(known, "evidenced_by", active=False)
        self._status: dict[str, str] = {id: claim["status"] for id, claim in known.items()}
        self._evidence = {(one["from_id"], one["to_id"]) for one in evidence}
        self._known = Alike[str]()
        for id, claim in known.items():
            self._known.add(claim["text"], id)
        # A model may have reworded a claim, and the next sighting is in the user's words again.
        for one in evidence:
            self._known.add(one.get("metadata", {}).get("quote", ""), one["from_id"])

    def weigh(self, one: Staged, waiting: Alike[Staged]) -> None:
        if one.candidate["id"] in self.claims:
            return
        alike = [
            other
            for other in waiting.find(one.candidate["what"])
            if other is not one
            and _is_silent(other) == _is_silent(one)
            and other.candidate["id"] not in self.claims
        ]
        group = [one, *alike]
        sessions = {_source(other.candidate)["id"] for other in group}
        id = self._existing(one)
        if id is None and (_is_enough(one) or len(sessions) > 1):
            id = self._create(one, group)
        if id is not None:
            for other in group:
                self._cite(id, other.candidate)

    def store(self) -> None:
        creates = self._creates
        if not creates["edges"]:
            return
        sources = {source["id"]: source for source in creates["sources"]}
        with self._ws.store.read() as index:
            stored = index.objects.identify(sources)
        creates["sources"] = [source for id, source in sources.items() if id not in stored]
        proposal = {"title": "Decisions from agent transcripts", "creates": creates}
        apply(self._ws, proposal, decisions=self.decisions, mining=True)

    def _existing(self, one: Staged) -> str | None:
        candidate = one.candidate
        found = [
            id
            for id in (*self._known.find(candidate["what"]), *self._known.find(candidate["quote"]))
            # What a person said does not wait behind an agent's guess.
            if self._status[id] != "pending" or _is_silent(one)
        ]
        own = _claim_id(one)
        return own if own in self._status else next(iter(found), None)

    def _create(self, one: Staged, group: Iterable[Staged]) -> str:
        id, candidate = _claim_id(one), one.candidate
        placed = (anchors_for(other.candidate, self._ws.tree) for other in group)
        claim: Claim = {
            "id": id,
            "kind": "decision",
            "text": " ".join(candidate["what"].split()),
            "truth": "source_verified",
            "intent": "unknown" if _is_silent(one) else "intended",
            "origin": "session",
            "code_anchors": next(filter(None, placed), []),
        }
        self._creates["claims"].append(claim)
        self.decisions[id] = _decision(one, claim, self._staging.state(one.transcript))
        self._status[id] = "pending" if _is_silent(one) else "active"
        self._known.add(claim["text"], id)
        return id

    def _cite(self, id: str, candidate: Candidate) -> None:
        self.claims[candidate["id"]] = id
        source = _source(candidate)
        if self._status[id] not in _OPEN or (id, source["id"]) in self._evidence:
            return
        self._evidence.add((id, source["id"]))
        reason = _REASONS[candidate["gate"]].format(by=candidate["by"])
        metadata = {"reason": reason, "quote": candidate["quote"]}
        self._creates["sources"].append(source)
        self._creates["edges"].append(
            edge("evidenced_by", ("claim", id), ("source", source["id"]), metadata)
        )


def _claim_id(one: Staged) -> str:
    """Rulings name this id, so it is a stored format, which no stemmer's version may change."""
    words = sorted(gist(one.candidate["what"], stem=partial(_ID_ENDING.sub, "")))
    return f"d-{digest('silent' if _is_silent(one) else 'open', *words, length=8)}"


def _source(candidate: Candidate) -> Source:
    """It names no file: the ledger is shared, and agents delete old transcripts."""
    ref = f"{candidate['agent']}:{candidate['session']}"
    title = f"{load(candidate['agent']).title} session {candidate['session']}"
    return {"id": f"session.{digest(ref)}", "kind": "session", "ref": ref, "title": title}


def _decision(one: Staged, claim: Claim, state: Json) -> Decision:
    candidate, attempts = one.candidate, state["attempts"]
    anchored = [anchor["file"] for anchor in claim["code_anchors"]]
    known = {
        "branch": candidate["branch"],
        "time": candidate["time"],
        "session": _source(candidate)["id"],
        "why": candidate.get("why"),
        "alternatives": candidate["alternatives"],
        "reversibility": candidate.get("reversibility"),
        "test_command": attempts["test_command"],
        "last_test": attempts["last_test"],
    }
    decision = {
        "gate": candidate["gate"],
        "by": candidate["by"],
        "aware": not _is_silent(one),
        "quote": candidate["quote"],
        "files": list(dict.fromkeys([*anchored, *files_of(candidate)])),
        "tags": candidate["tags"],
    }
    return cast(Decision, decision | {key: value for key, value in known.items() if value})
