"""What the parts of `Memory` share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.git.repo import Repo

if TYPE_CHECKING:
    from greplica_git.workspace import Workspace


class Base:
    def __init__(self, path: str | os.PathLike[str] = ".", *, wait: float = 600) -> None:
        """Open the memory of the repository that holds `path`.

        An operation waits up to `wait` seconds for its turn, then raises `StoreBusy`.
        """
        self._repo = Repo.find(Path(path))
        self._wait = wait

    @property
    def root(self) -> Path:
        """The top folder of the working tree."""
        return self._repo.root

    def _open(self) -> "Workspace":
        from greplica_git.workspace import Workspace

        return Workspace(self._repo, self._wait)
