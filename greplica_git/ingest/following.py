"""Ingesting new commits just before an answer, so that no daemon is needed."""

import logging
import os

from greplica_git import background
from greplica_git.errors import GreplicaError, StoreBusy
from greplica_git.git.repo import Repo
from greplica_git.ingest import Options, pipeline
from greplica_git.store.failures import FailureLog
from greplica_git.store.hook_notes import HookNotes
from greplica_git.workspace import Workspace

log = logging.getLogger(__name__)

MOST_AWAITED = 20  # More are left to a background process.
_WAIT = 5  # For an ingest that a hook has started.
_RETRY_AFTER = 60


def catch_up(repo: Repo, head: str) -> None:
    """Ingest up to `head` now if few commits are new, or else start a background ingest."""
    ws = Workspace(repo, _WAIT)
    if not os.access(ws.store.folder, os.W_OK):
        return  # An agent's sandbox. Its hooks run outside that, and will do it.
    last = ws.store.followed() or ws.store.followed_anywhere()
    between = f"{last}...{head}" if last else head
    distance = repo.ask("rev-list", "--count", f"-{MOST_AWAITED + 1}", "--end-of-options", between)
    try:
        if distance and int(distance) <= MOST_AWAITED:
            pipeline.run(ws, Options())
            FailureLog(ws.store).resolve("git ingest")
        elif HookNotes(ws.store.folder).may_start("follow", head, _RETRY_AFTER):
            log.info("Reading new commits in the background; this answer is without them.")
            background.start(repo.root, "git", "ingest")
    except StoreBusy:
        log.info("New commits are still being read; this answer is without them.")
    except Exception as error:
        FailureLog(ws.store).add_error("git ingest", error)  # Nobody reads an MCP server's stderr.
        if isinstance(error, GreplicaError | OSError):
            log.warning("new commits were not ingested: %s", error)
        elif os.environ.get("GREPLICA_DEBUG"):
            raise
        else:
            log.warning("new commits were not ingested: unexpected %r", error)
