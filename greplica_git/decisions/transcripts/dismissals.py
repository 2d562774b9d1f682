"""Application of the ledger's dismissals and forgettings to the staged candidates."""

from collections.abc import Collection

from greplica_git.decisions.transcripts.promotion import claim_id
from greplica_git.schema.objects import Json
from greplica_git.store import redaction
from greplica_git.store.staging import DISMISSED, StagedCandidate, StagingDb
from greplica_git.store.store import Store

# The parts of a transcript's saved state that hold what was lately said.
_RECENT_TEXT_KEYS = ("said", "open", "asked", "earlier")


def apply_rulings(store: Store, stage: StagingDb, new: list[str]) -> None:
    """Dismiss or erase the candidates that a person ruled on. `new` has the ids just staged."""
    rulings = store.unshared_rulings("dismissal")
    latest = {mark: ruling["action"] for ruling in rulings for mark in ruling.get("marks", ())}
    dismissed = stage.by_marks(mark for mark, action in latest.items() if action == "reject")
    stage.assign((one.candidate["id"] for one in dismissed if not one.claim), DISMISSED)
    if forgotten := store.unshared_rulings("forgetting"):
        ids = {ruling["claim"] for ruling in forgotten}
        found = stage.by_marks(mark for ruling in forgotten for mark in ruling.get("marks", ()))
        if found := found + [one for one in stage.by_id(new) if claim_id(one) in ids]:
            erase(stage, found, ())


def erase(stage: StagingDb, found: list[StagedCandidate], phrases: Collection[str]) -> None:
    """Delete the `found` candidates, and remove these phrases from all the others.

    Other candidates of the same transcripts lose their surrounding turns, which may overlap.
    """
    transcripts = {one.transcript for one in found}

    def change(transcript: str, value: Json) -> None:
        if transcript in transcripts:
            value.pop("turns", None)
            for part in _RECENT_TEXT_KEYS:
                value.get("progress", {}).pop(part, None)
        redaction.erase(value, ("text", "quote", "what", "why", "alternatives"), phrases)

    stage.revise(change, without=[one.candidate["id"] for one in found])
