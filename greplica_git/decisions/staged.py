"""Staged candidates, which did not become claims, as decisions that a person can rule on."""

from collections import defaultdict
from functools import cached_property, partial
from typing import Literal

from greplica_git.claims.apply import store_unshared
from greplica_git.code.workspace import Workspace
from greplica_git.decisions.transcripts import promotion
from greplica_git.decisions.transcripts.gates import files_of
from greplica_git.decisions.transcripts.promotion import Group, claim_id, source_of
from greplica_git.decisions.transcripts.rule_likelihood import rule_score
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import Anchor, Ruling, anchor_text, digest
from greplica_git.schema.results import CheckedDecision, LastTest, SessionTurn
from greplica_git.store import staging
from greplica_git.store.staging import DISMISSED, DecisionCandidate, StagedCandidate
from greplica_git.text.counts import counted
from greplica_git.text.gist import GistIndex
from greplica_git.text.rule_chance import LIKELY_RULE

Scopes = dict[object, list[Anchor] | None]  # A cache, since finding a scope parses code.
_DURABLE_BONUS = 0.2  # What the gates' own judgement adds to a candidate's rank score.
_AGENT_PENALTY = 0.3  # What it loses if only an agent said it.


class StagedDecisions:
    """A snapshot of this clone's mined candidates. `scopes` is a cache that may be reused."""

    def __init__(self, ws: Workspace, scopes: Scopes | None = None) -> None:
        self._ws, self._scopes = ws, {} if scopes is None else scopes
        self._all, self._tests = staging.run_read_only(
            ws.store.folder, lambda db: (db.every(), db.last_tests())
        )

    def turns(self, claim: str, quote: str | None) -> list[SessionTurn]:
        """Return the transcript turns around the claim's quote, or else around any repeat."""
        seen = sorted(self._by_claim[claim], key=lambda one: one.candidate["quote"] != quote)
        return next(filter(None, (one.candidate.get("turns") for one in seen)), [])

    def last_test(self, session: str | None) -> LastTest | None:
        return self._tests.get(self._transcripts.get(session or "", ""))

    @cached_property
    def groups(self) -> list[Group]:
        """The unclaimed candidates, grouped by wording: likeliest rules first, dismissed last."""
        with self._ws.store.read() as index:
            ruled = {c["id"] for c in index.objects.decisions() if c["origin"] == "session"}
        alike, groups = defaultdict[object, GistIndex[Group]](GistIndex), list[Group]()
        unclaimed = (one for one in self._all if one.claim in (None, DISMISSED))
        for one in sorted(unclaimed, key=lambda one: -_rank_score([one])):
            kind = alike[one.claim, one.candidate["gate"] == "silent"]
            if (group := next(kind.find(one.candidate["what"]), None)) is None:
                groups.append(group := [])
                kind.add(one.candidate["what"], group)
            group.append(one)
        # The ledger outlives this file, so a candidate that is mined again may have its claim.
        groups = [group for group in groups if claim_id(group[0]) not in ruled]
        return sorted(groups, key=lambda group: (bool(group[0].claim), -_rank_score(group)))

    def search_fields(self, group: Group) -> list[str]:
        said = (one.candidate for one in group)
        return [text for c in said for text in (c["id"], c["what"], c["quote"], *files_of(c))]

    def count(self) -> int:
        """Return how many candidates are waiting, repeats included."""
        return len(self._by_claim[None])

    def find(self, name: str) -> Group | str | None:
        """Find a candidate by id prefix. Return its group, or the id of the claim it became."""
        found = [one for one in self._all if name and one.candidate["id"].startswith(name)]
        if len(found) > 1:
            raise GreplicaError(f"{name} starts several candidates' ids; give more")
        if not found:
            return None
        (one,) = found
        if one.claim not in (None, DISMISSED):
            return one.claim
        group = next((group for group in self.groups if one in group), None)
        return [one, *(other for other in group if other != one)] if group else claim_id(one)

    def describe(self, group: Group) -> CheckedDecision:
        first = group[0].candidate
        key = (first["id"], len(first["after"]), self._ws.tree.head)
        if key not in self._scopes:
            self._scopes[key] = promotion.anchors_for_group(group, self._ws.tree)
        scope = self._scopes[key]
        sources = {source_of(one.candidate)["id"]: one.candidate for one in reversed(group)}
        return {
            "id": first["id"],
            "what": " ".join(first["what"].split()),
            "why": first.get("why"),
            "by": first["by"],
            "aware": first["gate"] != "silent",
            "files": [] if scope is None else files_of(first),
            "anchors": [anchor_text(anchor) for anchor in scope or ()],
            "status": "rejected" if group[0].claim else "staged",
            "ruling": None,
            "branch": first["branch"] or None,
            "time": first["time"] or None,
            "gate": first["gate"],
            "quote": first["quote"],
            "session": source_of(first)["id"],
            "reversibility": first.get("reversibility"),
            "tags": first["tags"],
            "alternatives": first["alternatives"],
            "check": None,
            "seen": digest(str(group[0].claim), first["what"]),
            "stale": False,
            "evidence": [
                {
                    "id": id,
                    "kind": "session",
                    "ref": source_of(candidate)["ref"],
                    "title": source_of(candidate).get("title"),
                    "reason": promotion.reason_for(candidate),
                    "quote": candidate["quote"],
                    "date": None,
                }
                for id, candidate in reversed(sources.items())
            ],
        }

    def hold(self, group: Group) -> str:
        """Make a group into a claim that is held for approval, and return its id."""
        hold = partial(promotion.hold_for_approval, self._ws, group=group)
        return staging.run_with_db(self._ws.store.folder, hold, dry_run=False)

    def dismiss(self, groups: list[Group], *, dismissed: bool) -> list[CheckedDecision]:
        if not groups:
            return []
        candidates = [one.candidate for group in groups for one in group]
        record_dismissal(self._ws, candidates, "reject" if dismissed else "undo")
        ids, mark = [one["id"] for one in candidates], DISMISSED if dismissed else None
        staging.run_with_db(self._ws.store.folder, lambda db: db.assign(ids, mark), dry_run=False)
        return [self.describe([one._replace(claim=mark) for one in group]) for group in groups]

    @cached_property
    def _by_claim(self) -> defaultdict[str | None, list[StagedCandidate]]:
        found = defaultdict(list)
        for one in self._all:
            found[one.claim].append(one)
        return found

    @cached_property
    def _transcripts(self) -> dict[str, str]:
        return {source_of(one.candidate)["id"]: one.transcript for one in self._all}


def record_dismissal(
    ws: Workspace, candidates: list[DecisionCandidate], action: Literal["reject", "undo"]
) -> None:
    """Record in the ledger, without their text, that candidates are dismissed or restored."""
    rulings = [
        Ruling(claim=c["id"], action=action, by="person", marks=c["marks"]) for c in candidates
    ]
    verb = "Dismiss" if action == "reject" else "Stage again"
    store_unshared(ws, "dismissal", f"{verb} {counted(len(rulings), 'candidate')}", rulings)


def _rank_score(group: Group) -> float:
    """Return a score for how likely a group is to be a lasting rule."""
    first = group[0].candidate
    sessions = {one.candidate["session"] for one in group}
    points = rule_score(first["what"], first["tags"], len(sessions))
    if "request" in first["tags"]:
        # Its turns say what "add this" meant.
        points = max(points, LIKELY_RULE + _DURABLE_BONUS)
    return points + _DURABLE_BONUS * first["durable"] - _AGENT_PENALTY * (first["by"] == "agent")
