"""`recall`: searching the decisions that people have ruled on."""

from greplica_git.code.workspace import Workspace
from greplica_git.decisions.descriptions import describe_checked, status
from greplica_git.retrieve import semantic
from greplica_git.schema.results import RecallResult

MAX_RECALLED = 20
_WORD_MATCH_WEIGHT = 0.1  # What the best match by words is worth, as a cosine.


def recall(ws: Workspace, term: str) -> RecallResult:
    """Search the approved and rejected decisions, by words and by embedding."""
    close = semantic.similarity_scores(ws, term, ruled=True)
    with ws.store.read() as index:
        ids = _blended(index.search.ruled(term), close)
        found = index.objects.claims(ids, active=False)
    ruled = ("approved", "rejected")
    claims = [found[id] for id in ids if id in found and status(found[id]) in ruled]
    return {"decisions": describe_checked(ws, claims[:MAX_RECALLED])}


def _blended(by_words: list[str], close: dict[str, float]) -> list[str]:
    """Merge all the word matches with the close embedding matches, best first."""
    scores = {id: _WORD_MATCH_WEIGHT / place for place, id in enumerate(by_words, 1)}
    for id, closeness in close.items():
        if id in scores or closeness > 0:
            scores[id] = scores.get(id, 0) + max(closeness + semantic.NEAR_MATCH_MARGIN, 0)
    return sorted(scores, key=lambda id: -scores[id])
