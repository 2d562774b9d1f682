"""Mining agent transcripts."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from greplica_git.memory.base import Base


class Sessions(Base):
    def mine_sessions(
        self,
        paths: Iterable[str | os.PathLike[str]] = (),
        distill: str | None = None,
        dry_run: bool = False,
    ) -> dict[str, Any]:
        """Mine what is new in this repository's transcripts, or in the given files and folders.

        `distill` is "claude", "codex" or "auto". With `dry_run`, nothing is written.
        """
        from greplica_git.sessions.mine import mine

        return mine(self._open(), [*map(Path, paths)], distill, dry_run=dry_run)

    def sessions_waiting(self) -> int:
        """How many of this repository's transcripts have changed since they were mined."""
        from greplica_git.sessions.mine import waiting

        return waiting(self._open())
