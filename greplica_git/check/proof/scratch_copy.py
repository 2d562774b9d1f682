"""A copy of the working tree for tests to run in, which can be turned into any other version."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from greplica_git.git import trees
from greplica_git.git.blobs import BlobReader
from greplica_git.git.repo import Repo, native_path

# Of all that git ignores, such as built files. A folder that would pass either is left out.
MAX_IGNORED_BYTES, MAX_IGNORED_FILES = 500 << 20, 20_000
_CACHES = (".cache", ".tmp", ".vite", ".vite-temp", ".vitest", ".git")
# What marks a folder as a virtual environment, a build cache or another checkout.
_NOT_THE_PROJECTS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".git")


class CodeVersion(NamedTuple):
    """A version of the code: a commit, or with None the working tree, and edits on top of it."""

    commit: str | None
    edits: Mapping[str, bytes] = {}


class _Content(NamedTuple):
    data: bytes  # For a symbolic link, its target.
    mode: int  # As git has it.


class ScratchCopy:
    """Nothing here writes outside `root`. Installed packages are linked, and all else is copied."""

    def __init__(self, repo: Repo, root: Path) -> None:
        self._repo, self.root = repo, root
        self._differences = cache(self._differences_of)
        self._copied: dict[str, _Content | None] = {}  # What each altered file was at first.
        self._shown: Mapping[str, _Content | None] = {}
        self._times: dict[str, float] = {}
        root.mkdir(parents=True)
        for path in trees.tracked_or_new(repo):
            for file in self._walk(repo.root / native_path(path)):
                self._copy(file)
        bytes_left, files_left = MAX_IGNORED_BYTES, MAX_IGNORED_FILES
        for path in trees.ignored(repo):
            entry = repo.root / native_path(path)
            files = [] if _is_foreign(entry) else [*islice(self._walk(entry), files_left + 1)]
            size = sum(map(_size, files))
            if size <= bytes_left and len(files) <= files_left:
                bytes_left, files_left = bytes_left - size, files_left - len(files)
                for file in files:
                    self._copy(file)

    def show(self, version: CodeVersion) -> None:
        """Make the copy hold this version, by writing only the files that differ."""
        wanted = dict(self._differences(version.commit)) if version.commit else {}
        for path in {*wanted, *version.edits} - self._copied.keys():
            self._copied[path] = self._read(path)
        for path, data in version.edits.items():
            under = wanted.get(path) or self._copied[path]
            wanted[path] = _Content(data, under.mode if under else 0o100644)
        changes = {
            path: content
            for path, first in self._copied.items()
            if (content := wanted.get(path, first)) != self._shown.get(path, first)
        }
        for path in sorted(changes, key=lambda path: changes[path] is not None):
            self._write(path, changes[path])
        self._shown = wanted

    def _differences_of(self, commit: str) -> dict[str, _Content | None]:
        """Return what a commit has in place of each working file that differs from it."""
        changed = {change.path for change in trees.changes_since(self._repo, commit, None)}
        found: dict[str, _Content | None] = dict.fromkeys([*changed, *trees.untracked(self._repo)])
        blobs = BlobReader(self._repo)
        for path, mode, blob in trees.entries(self._repo, commit):
            if path in found and (data := blobs.read(blob)) is not None:
                found[path] = _Content(data, int(mode, 8))
        return found

    def _read(self, path: str) -> _Content | None:
        file = self.root / native_path(path)
        if file.is_symlink():
            return _Content(os.fsencode(os.readlink(file)), int(trees.SYMLINK, 8))
        return _Content(file.read_bytes(), file.stat().st_mode) if file.is_file() else None

    def _write(self, path: str, content: _Content | None) -> None:
        file = self.root / native_path(path)
        if not file.parent.resolve().is_relative_to(self.root):
            return  # A link leads out of the copy.
        if file.is_symlink() or file.is_file():
            self._times.setdefault(path, file.lstat().st_mtime)
            file.unlink()
        elif file.is_dir():
            shutil.rmtree(file)
        if not content:
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        if content.mode == int(trees.SYMLINK, 8):
            file.symlink_to(
                self._target(self._repo.root / native_path(path), os.fsdecode(content.data))
            )
            return
        file.write_bytes(content.data)
        file.chmod(content.mode & 0o777)
        # Python takes a file of the same size and the same whole second for unchanged.
        self._times[path] = max(time.time(), self._times.get(path, 0) // 1 + 1)
        os.utime(file, (self._times[path], self._times[path]))

    def _walk(self, entry: Path) -> Iterator[Path]:
        """Yield a file or a link, or those in a folder, taking `node_modules` as one."""
        if entry.is_symlink() or entry.is_file() or entry.name == "node_modules":
            yield entry
            return
        with suppress(OSError):  # It is deleted, or cannot be read.
            for inner in [*entry.iterdir()]:
                yield from () if _is_foreign(inner) else self._walk(inner)

    def _copy(self, file: Path) -> None:
        copy = self.root / file.relative_to(self._repo.root)
        if os.path.lexists(copy) or not copy.parent.resolve().is_relative_to(self.root):
            return
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.name == "node_modules" and file.is_dir():
            self._link_packages(file, copy)
        elif file.is_symlink():
            copy.symlink_to(self._target(file, os.readlink(file)))
        else:
            with suppress(FileNotFoundError, PermissionError):
                shutil.copy2(file, copy)

    def _link_packages(self, folder: Path, copy: Path) -> None:
        """Link each installed package, and the workspace's own ones to their copies."""
        copy.mkdir()
        for entry in folder.iterdir():
            if entry.is_dir() and entry.name.startswith(("@", ".bin")):
                self._link_packages(entry, copy / entry.name)
            elif entry.name not in _CACHES:
                (copy / entry.name).symlink_to(self._target(entry, os.path.realpath(entry)))

    def _target(self, link: Path, written: str) -> Path:
        """Return where a link's copy must point: into the copy, unless it left the project."""
        target, real = Path(os.path.normpath(link.parent / written)), self._repo.root
        is_own = (
            target.is_relative_to(real) and "node_modules" not in target.relative_to(real).parts
        )
        return self.root / target.relative_to(real) if is_own else target


def _is_foreign(entry: Path) -> bool:
    """Return whether a file or folder is not to be copied. Pytest's bytecode holds real paths."""
    if entry.name in _CACHES or entry.match("*-pytest-*.pyc"):
        return True
    return any(os.path.lexists(entry / mark) for mark in _NOT_THE_PROJECTS)


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.lstat().st_size
    return 0
