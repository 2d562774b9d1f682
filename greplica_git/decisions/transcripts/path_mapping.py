"""Mapping of a transcript's folders and file paths to this repository's worktrees."""

import math
import os
import posixpath
import re
import unicodedata
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path

from greplica_git.agents import all_agents
from greplica_git.code.workspace import Workspace
from greplica_git.git.arrival import LandingChecker
from greplica_git.git.branches import local_branches, worktrees
from greplica_git.git.repo import Repo
from greplica_git.git.trees import plainly_tracked

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_AGENTS_FOLDERS = "|".join(re.escape(f"{agent.folder}/") for agent in all_agents())
_NESTED_WORKTREE = re.compile(rf"(?:{_AGENTS_FOLDERS})?\.?worktrees/[^/]+/")


class TranscriptPaths:
    """A cached resolver from the paths in transcripts to worktrees and repository paths."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.holds = lru_cache(maxsize=4096)(self._holds)
        self.relative = lru_cache(maxsize=4096)(self._relative)
        self.began = lru_cache(maxsize=4096)(self._began)
        self._tracked = cache(lambda root: plainly_tracked(repo._replace(root=Path(root))))

    @cached_property
    def worktrees(self) -> dict[str, str]:
        """Each worktree's root, mapped to its branch or to ""."""
        return {_real_path(root): name for root, name in worktrees(self._repo).items()}

    @cached_property
    def roots(self) -> list[str]:
        """The worktrees' roots, with a nested one before the one that contains it."""
        return sorted(self.worktrees, key=len, reverse=True)

    def root_of(self, cwd: str) -> str | None:
        """Return the root of the worktree that has a folder, or None, as in a nested repository."""
        folder = Path(_real_path(cwd))
        for parent in (folder, *folder.parents) if os.path.isabs(cwd) else ():
            if parent.as_posix() in self.roots:
                return parent.as_posix()
            if os.path.exists(parent / ".git"):
                break
        return None

    def _began(self, cwd: str) -> float:
        """Return when the clone or worktree that has this folder was created, in epoch seconds.

        Git writes some of its files only then, and no commit date or setting can fake their ctime.
        """
        git = Path(self.root_of(cwd) or self._repo.root, ".git")
        with suppress(OSError, ValueError):
            entries = git.iterdir() if git.is_dir() else [git]
            return int(min(map(_changed_at, entries)))
        return 0

    def is_tracked(self, file: str, cwd: str) -> bool:
        """Return whether git tracks a file in the worktree of `cwd`, or else in this one."""
        return file in self._tracked(self.root_of(cwd) or str(self._repo.root))

    def _holds(self, cwd: str) -> bool:
        return self.root_of(cwd) is not None

    def _relative(self, path: str, cwd: str) -> str | None:
        """Return a file's path from the repository's root, or None if it is outside."""
        if not path or len(path) > 4096:
            return None
        local = self.holds(cwd)
        path = _normalise_path(path)
        cwd = _normalise_path(cwd) if cwd else self._repo.root.as_posix()
        if not _ABSOLUTE.match(path):
            path = posixpath.normpath(f"{cwd}/{path}")
        real = _real_path(path)
        options = [real[len(root) + 1 :] for root in self.roots if real.startswith(f"{root}/")]
        if not options and not local:
            tops = self._possible_roots(cwd)
            options = [path[len(top) :] for top in tops if path.startswith(top)]
        options = [_without_worktree(option) for option in options[: 1 if local else None]]
        options = [option for option in options if ".git" not in option.split("/")]
        for test in (self._exists, lambda option: self._exists(posixpath.dirname(option))):
            if fitting := next(filter(test, options), None):
                return fitting
        return options[-1] if options else None

    def _possible_roots(self, cwd: str) -> list[str]:
        """Return the prefixes of `cwd` that may be the root of another machine's checkout."""
        parts = cwd.split("/")[:64]
        cuts = [n for n in range(1, len(parts) + 1) if self._exists("/".join(parts[n:]))]
        return ["/".join(parts[:n]) + "/" for n in cuts]

    def _exists(self, relative: str) -> bool:
        return os.path.exists(self._repo.root / relative)


class WorktreeChooser:
    """The choice of worktree to store a decision in, so that it is committed with its work."""

    def __init__(self, ws: Workspace, mapper: TranscriptPaths) -> None:
        self._ws, self._mapper = ws, mapper
        self._opened = {_real_path(str(ws.repo.root)): ws}

    def workspace_for(self, cwd: str, branch: str) -> Workspace | None:
        """Return the workspace for a decision made in `cwd` on `branch`.

        Return None if no worktree has the branch and the decision would be committed to another.
        """
        worktrees = self._mapper.worktrees
        used = self._mapper.root_of(cwd)
        holders = [root for root, name in worktrees.items() if name == branch != ""]
        # Where the agent worked has the work, unless that branch has since been left behind.
        left = used and worktrees[used] not in ("", branch)
        moved_on = left and (
            self._has_unmerged_work(branch) or (holders and branch != self._here.default)
        )
        root = used if used and not moved_on else next(iter(holders), None)
        if root and os.path.isdir(root):
            if root not in self._opened:
                self._opened[root] = self._ws.for_worktree(Path(root))
            return self._opened[root]
        must_wait = self._has_unmerged_work(branch) and self._ws.settings.share_mode == "repo"
        return None if must_wait else self._ws

    def _has_unmerged_work(self, branch: str) -> bool:
        """Return whether a local branch, other than the default, has work that HEAD lacks."""
        here = self._here
        unmerged = branch in self._unmerged and branch != here.default
        return unmerged and not here.has_landed(here.tips[branch][0].commit)

    @cached_property
    def _unmerged(self) -> set[str]:
        return local_branches(self._ws.repo, not_in="HEAD")

    @cached_property
    def _here(self) -> LandingChecker:
        tree = self._ws.tree
        return LandingChecker(tree.repo, tree.head or "", tree.branch, tree.library.cache)


def _changed_at(path: Path) -> float:
    with suppress(FileNotFoundError):  # A lock file comes and goes.
        return path.lstat().st_ctime
    return math.inf


def _normalise_path(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def _real_path(path: str) -> str:
    return _normalise_path(os.path.realpath(path.replace("\0", "")[:4096]))


def _without_worktree(path: str) -> str:
    """Strip the prefix of a temporary worktree that an agent made inside the main one."""
    nested = _NESTED_WORKTREE.match(path)
    return path[nested.end() :] if nested else path
