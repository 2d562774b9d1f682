"""The files on disk, read as git would store them."""

import errno
import os
import posixpath
import stat
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

from greplica_git.code.file_version import FileVersion
from greplica_git.code.tree import OPENING, OVERSIZED, Tree, fold
from greplica_git.git import trees
from greplica_git.git.blobs import MAX_BLOB_BYTES
from greplica_git.git.checkout_filters import CheckoutCleaner
from greplica_git.git.repo import Repo, decode, native_path
from greplica_git.store.skips import Skip, SkipLog, program_checksum

_MAX_CACHED_FILES, _MAX_IGNORE_QUERIES = 4, 6
_UNOPENED = "unopened"  # It stands in for a blob's id.
_UNREADABLE_ERRNOS = (errno.EACCES, errno.EPERM, errno.EIO)


class WorkingTree(Tree):
    """The files on disk. Blob ids are hashed locally, so a plain file needs no git call."""

    committed = False

    def __init__(self, repo: Repo, cache_file: Path | None, skips: SkipLog | None = None) -> None:
        super().__init__(repo, cache_file, skips)
        self._checkout = CheckoutCleaner(repo, self.library.blobs)
        self._on_disk = trees.WorkingFiles(repo)
        self._real_folder = cache(os.path.realpath)
        self._listing = cache(
            lambda folder: {*map(decode, os.listdir(bytes(repo.root / native_path(folder))))}
        )
        self._recent: dict[str, bytes] = {}  # The last few files' content, by its id.
        self._ignored: dict[str, bool] = {}
        self._ignores_case = os.path.lexists(repo.root / ".GIT")

    def files(self) -> list[str]:
        return self._files

    def listed_blobs(self) -> dict[str, str | None]:
        return self._on_disk.blobs.copy()

    def untracked(self) -> list[str]:
        return self._on_disk.untracked

    def start_listing(self, *, with_blobs: bool = True) -> None:
        self._on_disk.start(with_blobs=with_blobs)

    def git_spelling(self, path: str) -> str:
        is_sure = not self._may_fold(path) and os.path.lexists(self.repo.root / native_path(path))
        return path if is_sure else super().git_spelling(path)

    def is_dir(self, path: str) -> bool:
        """Return whether git would see a directory here. One with only a build cache is gone."""
        with suppress(PermissionError):  # Then git's listing decides.
            real, status = self._locate(path)
            if not status or not stat.S_ISDIR(status.st_mode):
                return not status and bool(self._omitted) and path in self._folders
            if any(entry.is_file() for entry in Path(real).iterdir()):
                return True
            return path in self._folders or path in self._files  # A submodule is listed as a file.
        return path in self._folders

    @cached_property
    def _files(self) -> list[str]:
        root, listed = self.repo.root, self._on_disk.paths
        on_disk = {path for path in listed if _may_exist(f"{root}/{native_path(path)}")}
        return sorted(on_disk.union(self._omitted))

    @cached_property
    def _omitted(self) -> dict[str, str]:
        """The blob ids, from git's index, of the files that a sparse checkout omits."""
        return trees.sparse_omitted(self.repo)

    def _find(self, path: str) -> FileVersion | None:
        """Return a file's version, using the staged copy if the file cannot be opened."""
        try:
            version = self._open(path)
        except OSError as error:
            if error.errno not in _UNREADABLE_ERRNOS:
                raise
            staged = self.library.blobs.staged(path)
            if staged is None and path not in self._files:
                return None
            reason = f"{OPENING}: {error.strerror}"
            self.skips.add(Skip("file", path, "", OPENING, reason, program_checksum()))
            blob = _UNOPENED if staged is None else self.repo.blob_id(staged)
            return self.library.version(path, blob)
        self.skips.clear(path, OPENING)
        return version

    def _open(self, path: str) -> FileVersion | None:
        real, status = self._locate(path)
        if not status and path in self._omitted:
            return self.library.version(path, self._omitted[path])
        if not status or not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > MAX_BLOB_BYTES:
            return FileVersion(self.library, path, OVERSIZED, lambda: None)
        if (data := _read(real)) is None:
            return None
        relative = real[len(str(self.repo.root)) :]
        name = decode(os.fsencode(relative)).replace(os.sep, "/").lstrip("/")
        clean = partial(self._checkout.clean, name, status=status)
        on_disk, (cleaned, filtered) = self.repo.blob_id(data), clean(data)
        content = on_disk if cleaned is data else self.repo.blob_id(cleaned)
        again = partial(_read_again, self.repo, real, on_disk, clean)
        self._keep(content, cleaned)
        read = partial(self._read_recent, content, again)
        version = FileVersion(self.library, path, filtered or content, read)
        version.content, version.ids = content, {version.blob, content, on_disk}
        version.is_ignored = partial(self._is_ignored, name)
        return version

    def _read_recent(self, content: str, read: Callable[[], bytes | None]) -> bytes | None:
        if (data := self._recent.get(content)) is None and (data := read()) is not None:
            self._keep(content, data)
        return data

    def _keep(self, content: str, data: bytes) -> None:
        self._recent[content] = data
        if len(self._recent) > _MAX_CACHED_FILES:
            del self._recent[next(iter(self._recent))]

    def _is_ignored(self, path: str) -> bool:
        """Return whether git ignores a file: asked singly at first, then from one listing."""
        if self._on_disk.are_paths_at_hand and path in self._on_disk.paths:
            return False
        if path not in self._ignored:
            is_few = len(self._ignored) < _MAX_IGNORE_QUERIES
            ignored = trees.is_ignored(self.repo, path) if is_few else path not in self._listed
            self._ignored[path] = ignored
        return self._ignored[path]

    @cached_property
    def _listed(self) -> set[str]:
        return set(self._files)

    def _locate(self, path: str) -> tuple[str, os.stat_result | None]:
        """Return a path's real location, and its stat result if it is in the working tree."""
        root = str(self.repo.root)
        try:
            folder, name = posixpath.split(native_path(path))
            real = self._real_folder(os.path.join(root, folder))
            real = os.path.normpath(os.path.join(real, name))
            if os.path.islink(real):
                real = os.path.realpath(real)
            within = f"{real}{os.sep}".startswith(os.path.join(root, ""))
            if within and ".git" not in real[len(root) :].lower().split(os.sep):
                status = os.stat(real)
                return real, status if self._is_exact(posixpath.normpath(path)) else None
        except PermissionError:
            raise
        except (OSError, ValueError):
            pass
        return path, None

    def _may_fold(self, path: str) -> bool:
        """Return whether this system may open a file under a name that Linux would not."""
        return self._ignores_case or not path.isascii()

    def _is_exact(self, path: str) -> bool:
        """Return whether an existing path is spelled exactly, asking git only if in doubt."""
        if path == "." or not self._may_fold(path):
            return True
        parts = path.split("/")
        listed = all(part in self._listing("/".join(parts[:n])) for n, part in enumerate(parts))
        if listed and unicodedata.is_normalized("NFC", path):
            return True
        return path in self._spellings.get(fold(path), [path] if listed else [])


def _may_exist(real: str) -> bool:
    """Return whether a path exists, or is in a folder that cannot be searched."""
    try:
        os.lstat(real)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _read(real: str) -> bytes | None:
    with suppress(FileNotFoundError), open(real, "rb") as file:
        return file.read()
    return None


def _read_again(
    repo: Repo, real: str, blob: str, clean: Callable[[bytes], tuple[bytes, object]]
) -> bytes | None:
    """Re-read a file, or return None if it changed, so nothing is cached under a wrong id."""
    data = _read(real)
    return clean(data)[0] if data is not None and repo.blob_id(data) == blob else None
