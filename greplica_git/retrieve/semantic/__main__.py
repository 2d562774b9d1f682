"""The process that embeds a backlog of claims. Its arguments are `-C ROOT`."""

import os
import sys
from pathlib import Path

from greplica_git.code.workspace import Workspace
from greplica_git.git.repo import Repo
from greplica_git.retrieve.semantic.nearest import embed_backlog
from greplica_git.store.failures import FailureLog

if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    repo = Repo.find(Path(sys.argv[-1]))
    store = Workspace(repo, wait=0).store
    # If another process is already embedding, this one exits.
    with FailureLog(store).recording("embedding"), store.lock("vectors"):
        embed_backlog(Workspace(repo, wait=600))
