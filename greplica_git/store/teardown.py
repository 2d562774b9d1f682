"""Stopping a clone's background work, and deleting its memory."""

import shutil
from typing import Literal

from greplica_git.git.repo import Repo
from greplica_git.schema.results import ResetResult
from greplica_git.store.backup import LedgerBackup
from greplica_git.store.store import Store
from greplica_git.store.watcher_state import WatcherState


def stop_following(store: Store) -> list[Literal["watcher", "following"]]:
    """Stop all watchers and the automatic ingest of new commits. Return which were running."""
    stopped: list[Literal["watcher", "following"]] = []
    watchers = [WatcherState(store, worktree).stop() for worktree in store.worktrees.live_keys()]
    if any(watcher["stopped"] for watcher in watchers):
        stopped.append("watcher")
    if store.unfollow():
        stopped.append("following")
    return stopped


def reset(repo: Repo, wait: float) -> ResetResult:
    """Delete the ledger backup, then the store, so that a kill midway restores nothing."""
    store = Store(repo, wait)
    folders = [*LedgerBackup(repo).folders(), *[store.folder] * store.folder.exists()]
    if store.folder.exists():
        stop_following(store)
        for job in ("ingest", "sessions"):
            with store.lock(job):  # Wait: a running job would write into the new store.
                pass
    for folder in folders:
        shutil.rmtree(folder)
    return {"removed": [*map(str, folders)]}
