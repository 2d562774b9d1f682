"""Application of the ledger's dismissals and forgettings to the staged candidates."""

from collections.abc import Collection

from greplica_git.schema.objects import Json
from greplica_git.sessions.promotion import claim_id
from greplica_git.store import redaction
from greplica_git.store.staging import DISMISSED, Staged, Staging
from greplica_git.store.store import Store

# The parts of a transcript's saved state that hold what was lately said.
_LATELY_SAID = ("said", "open", "asked", "earlier")


def heed_ledger(store: Store, stage: Staging, new: list[str]) -> None:
    """Dismiss or erase the candidates that a person ruled on. `new` has the ids just staged."""
    latest = {m: r["action"] for r in store.unshared("dismissal") for m in r.get("marks", ())}
    dismissed = stage.marked(mark for mark, action in latest.items() if action == "reject")
    stage.assign((one.candidate["id"] for one in dismissed if not one.claim), DISMISSED)
    if forgotten := store.unshared("forgetting"):
        ids = {ruling["claim"] for ruling in forgotten}
        found = stage.marked(mark for ruling in forgotten for mark in ruling.get("marks", ()))
        if found := found + [one for one in stage.by_id(new) if claim_id(one) in ids]:
            erase(stage, found, ())


def erase(stage: Staging, found: list[Staged], phrases: Collection[str]) -> None:
    """Delete the `found` candidates, and remove these phrases from all the others.

    Other candidates of the same transcripts lose their surrounding turns, which may overlap.
    """
    transcripts = {one.transcript for one in found}

    def change(transcript: str, value: Json) -> None:
        if transcript in transcripts:
            value.pop("turns", None)
            for part in _LATELY_SAID:
                value.get("progress", {}).pop(part, None)
        redaction.erase(value, ("text", "quote", "what", "why", "alternatives"), phrases)

    stage.revise(change, without=[one.candidate["id"] for one in found])
