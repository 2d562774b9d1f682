"""Semantic search with the optional embedding model. Without it, nothing heavy is imported."""

import logging

from greplica_git.semantic import model
from greplica_git.text.words import content_words
from greplica_git.workspace import Workspace

log = logging.getLogger(__name__)

NEARLY = 0.15  # A claim this far short of a close match is still relevant.


def closeness(ws: Workspace, query: str, *, ruled: bool = False) -> dict[str, float]:
    """Score the claims nearest in meaning to a query, best first. Empty without the model.

    A score is the cosine less what an unrelated query may get by chance, so above 0 is a close
    match. Active claims are searched, or with `ruled` those that have a ruling.
    """
    if not model.is_installed() or not content_words(query[: model.MOST_CHARACTERS]):
        return {}
    try:
        model.require_extra()
        from greplica_git.semantic.search import nearest

        return nearest(ws, query, ruled=ruled)
    except model.Unusable as error:
        log.warning("searching by words alone, since %s", error)
        return {}


def has_match(close: dict[str, float]) -> bool:
    return max(close.values(), default=0) > 0
