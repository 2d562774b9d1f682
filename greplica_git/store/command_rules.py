"""A copy of the rules that forbid commands. Opening the index would double a shell hook's time."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from greplica_git.git.repo import Repo
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import digest
from greplica_git.store.ledger import SHARED_FOLDER
from greplica_git.store.worktrees import SET_UP_MARK, WorktreeFolders
from greplica_git.system.files import write_atomically

FILE_NAME = "commands.json"


class CommandRule(NamedTuple):
    id: str
    text: str  # With its reason.
    commands: list[str]


class CommandRuleCopy:
    """One worktree's copy, which is current while HEAD and the ledger's files stay as they are."""

    def __init__(self, repo: Repo) -> None:
        store = repo.common_dir / "greplica"
        self._is_set_up = (store / SET_UP_MARK).exists()
        self._file = WorktreeFolders(repo, store).own / FILE_NAME
        names = [repo.head_state()]
        for folder in (store / "ledger", repo.root / SHARED_FOLDER):
            with suppress(OSError):
                names += ["", *sorted(os.listdir(folder))]
        self._stamp = digest(*names)

    def read(self) -> tuple[list[CommandRule], bool]:
        """Return the rules as last saved, and whether they are current."""
        if not self._is_set_up:
            return [], True
        with suppress(OSError, ValueError, TypeError):
            stamp, rules = json.loads(self._file.read_bytes())
            return [CommandRule(*rule) for rule in rules], stamp == self._stamp
        return [], False

    def save(self, rules: list[CommandRule]) -> None:
        """Save rules that were read after this object was made."""
        with suppress(GreplicaError):  # Where the store cannot be written, the index is asked.
            write_atomically(self._file, json.dumps([self._stamp, rules]).encode())
