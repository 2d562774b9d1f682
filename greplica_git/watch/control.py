"""Starting, stopping and asking after a worktree's watcher from another process."""

import time

from greplica_git import background
from greplica_git.errors import GreplicaError
from greplica_git.git.repo import Repo
from greplica_git.memory import Memory
from greplica_git.schema.objects import Json
from greplica_git.store.store import Store
from greplica_git.store.watching import Watching

PATIENCE = 30


def files_of(memory: Memory) -> Watching:
    return Watching(Store(Repo.find(memory.root), wait=0))


def status(memory: Memory) -> Json:
    return files_of(memory).status()


def start(memory: Memory, *, interval: float, anchor_threshold: float, ingest: bool) -> Json:
    """Run a watcher in the background, unless there is one, and wait until it holds its lock."""
    files = files_of(memory)
    if (found := files.status())["running"]:
        return found | {"started": False}
    files.log_file.parent.mkdir(parents=True, exist_ok=True)
    options = ["--interval", str(interval), "--anchor-threshold", str(anchor_threshold)]
    background.start(memory.root, "git", "watch", *options, *(["--ingest"] if ingest else []))
    deadline = time.monotonic() + PATIENCE
    while not (found := files.status())["pid"]:
        if time.monotonic() > deadline:
            raise GreplicaError("the watcher did not start; run `greplica git watch` to see why")
        time.sleep(0.02)
    return found | {"started": True}


def stop(memory: Memory) -> Json:
    """The watcher ends itself once its pid file goes, so no process is ever signalled."""
    files = files_of(memory)
    before = files.status()
    files.pid_file.unlink(missing_ok=True)
    if files.is_running(patience=PATIENCE):
        raise GreplicaError(f"the watcher does not answer; end process {before['pid']} yourself")
    return files.status() | {"stopped": before["running"]}
