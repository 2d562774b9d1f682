"""Search by meaning, with the optional embedding model. Without it, nothing heavy is imported."""

import logging

from greplica_git.semantic import model
from greplica_git.workspace import Workspace

log = logging.getLogger(__name__)


def closeness(ws: Workspace, query: str, *, ruled: bool = False) -> dict[str, float]:
    """By id, the cosines of the claims that mean most nearly what a query does, best first.

    They are active claims, or with `ruled` those that have a ruling. With no model there are none.
    """
    if not model.is_installed():
        return {}
    try:
        model.require_extra()
        from greplica_git.semantic.search import nearest

        return nearest(ws, query, ruled=ruled)
    except model.Unusable as error:
        log.warning("searching by words alone, since %s", error)
        return {}
