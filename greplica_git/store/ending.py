"""Stopping a clone's background work, and deleting its memory."""

import shutil
from typing import Literal

from greplica_git.git.repo import Repo
from greplica_git.schema.results import Reset
from greplica_git.store.backup import Backup
from greplica_git.store.store import Store
from greplica_git.store.watching import Watching


def stop_following(store: Store) -> list[Literal["watcher", "following"]]:
    """Stop all watchers and the automatic ingest of new commits. Return which were running."""
    stopped: list[Literal["watcher", "following"]] = []
    watchers = [Watching(store, worktree).stop() for worktree in store.worktrees.live()]
    if any(watcher["stopped"] for watcher in watchers):
        stopped.append("watcher")
    if store.unfollow():
        stopped.append("following")
    return stopped


def reset(repo: Repo, wait: float) -> Reset:
    """Delete the ledger backup, then the store, so that a kill midway restores nothing."""
    store = Store(repo, wait)
    folders = [*Backup(repo).folders(), *[store.folder] * store.folder.exists()]
    if store.folder.exists():
        stop_following(store)
        for job in ("ingest", "sessions"):
            with store.turn(job):  # Wait: a running job would write into the new store.
                pass
    for folder in folders:
        shutil.rmtree(folder)
    return {"removed": [*map(str, folders)]}
