"""Where each worktree keeps the files that are derived from its own checkout."""

import os
from contextlib import suppress
from pathlib import Path

from greplica_git.git.repo import Repo
from greplica_git.schema.objects import digest

SET_UP_MARK = "set-up"  # A file in the store, which all worktrees share.
_LINKED_FOLDER = "worktrees"
# In each of these folders of the store, a worktree's entries are named by its key.
_BY_WORKTREE = (_LINKED_FOLDER, "audits", "follow", "reach", "watch")
_MAIN_KEY = digest("")
_KEY_LENGTH = len(_MAIN_KEY)


class WorktreeFolders:
    """The worktrees' folders: the store itself for the main one, a subfolder for a linked one."""

    def __init__(self, repo: Repo, store: Path) -> None:
        self._repo, self._store = repo, store
        self.key = _MAIN_KEY if repo.git_dir == repo.common_dir else digest(repo.git_dir.name)
        self.own = store if self.key == _MAIN_KEY else store / _LINKED_FOLDER / self.key

    def others(self) -> list[Path]:
        linked = self._store / _LINKED_FOLDER
        folders = [self._store, *(linked / name for name in _names(linked))]
        return [folder for folder in folders if folder != self.own]

    def live_keys(self) -> set[str]:
        """Return the keys of the worktrees that git lists."""
        return {_MAIN_KEY, self.key, *map(digest, _names(self._repo.common_dir / "worktrees"))}

    def leftovers(self) -> list[Path]:
        """Return the files and folders of worktrees that git no longer lists."""
        # Listed first, so that a worktree which is added meanwhile keeps its files.
        paths = [self._store / a / name for a in _BY_WORKTREE for name in _names(self._store / a)]
        live = self.live_keys()
        keys = {path: path.name.partition(".")[0] for path in paths}
        return [path for path, key in keys.items() if len(key) == _KEY_LENGTH and key not in live]

    def sweep(self) -> None:
        """Delete removed worktrees' files. Needs the exclusive index lock, as indexes go too."""
        import shutil

        for path in self.leftovers():
            with suppress(OSError):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
