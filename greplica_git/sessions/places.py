"""Where a transcript's folders and files are in this repository."""

import os
import posixpath
import re
import unicodedata
from functools import cached_property, lru_cache
from pathlib import Path

from greplica_git.agents import every
from greplica_git.git.repo import Repo

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_AGENTS_FOLDERS = "|".join(re.escape(f"{agent.folder}/") for agent in every())
_NESTED_WORKTREE = re.compile(rf"(?:{_AGENTS_FOLDERS})?\.?worktrees/[^/]+/")


class Places:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.holds = lru_cache(maxsize=4096)(self._holds)
        self.relative = lru_cache(maxsize=4096)(self._relative)

    @cached_property
    def roots(self) -> list[str]:
        """The top folder of each worktree. One that lies inside another comes first."""
        lines = (self._repo.ask("worktree", "list", "--porcelain") or "").split("\n")
        listed = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
        return sorted(set(map(_real, [str(self._repo.root), *listed])), key=len, reverse=True)

    def _holds(self, cwd: str) -> bool:
        """Whether a folder of this machine is in a worktree, and in no repository inside it."""
        folder = Path(_real(cwd))
        for parent in (folder, *folder.parents) if os.path.isabs(cwd) else ():
            if parent.as_posix() in self.roots:
                return True
            if os.path.exists(parent / ".git"):
                return False
        return False

    def _relative(self, path: str, cwd: str) -> str | None:
        """A file's path from the root, or None if it is outside the repository."""
        if not path or len(path) > 4096:
            return None
        local = self.holds(cwd)
        path, cwd = _plain(path), _plain(cwd) if cwd else self._repo.root.as_posix()
        if not _ABSOLUTE.match(path):
            path = posixpath.normpath(f"{cwd}/{path}")
        real = _real(path)
        readings = [real[len(root) + 1 :] for root in self.roots if real.startswith(f"{root}/")]
        if not readings and not local:
            readings = [path[len(top) :] for top in self._tops(cwd) if path.startswith(top)]
        readings = [_without_worktree(reading) for reading in readings[: 1 if local else None]]
        readings = [reading for reading in readings if ".git" not in reading.split("/")]
        for test in (self._exists, lambda reading: self._exists(posixpath.dirname(reading))):
            if fitting := next(filter(test, readings), None):
                return fitting
        return readings[-1] if readings else None

    def _tops(self, cwd: str) -> list[str]:
        """Where another machine's checkout may begin: at `cwd`, or above a folder that we have."""
        parts = cwd.split("/")[:64]
        cuts = [n for n in range(1, len(parts) + 1) if self._exists("/".join(parts[n:]))]
        return ["/".join(parts[:n]) + "/" for n in cuts]

    def _exists(self, relative: str) -> bool:
        return os.path.exists(self._repo.root / relative)


def _plain(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def _real(path: str) -> str:
    return _plain(os.path.realpath(path.replace("\0", "")[:4096]))


def _without_worktree(path: str) -> str:
    """Agents make worktrees inside the main one, and remove them when the work is merged."""
    nested = _NESTED_WORKTREE.match(path)
    return path[nested.end() :] if nested else path
