"""Writing files so that a crash or a full disk leaves the old content or the new."""

import os
from pathlib import Path

from greplica_git.errors import GreplicaError


def write_whole(path: Path, data: bytes) -> None:
    """Write under a temporary name, sync, and rename. An existing file keeps its mode."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                temporary.chmod(path.stat().st_mode)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
        _sync_folder(path.parent)
    except OSError as error:
        raise GreplicaError(
            f"cannot write {path}: {error.strerror}; free some space or fix its permissions"
        ) from error


def inside(root: Path, relative: str) -> Path:
    """A repository file's real path. A clone can hold symlinks, so one that leaves is refused."""
    path = (root / relative).resolve()
    if not path.is_relative_to(root) or ".git" in path.relative_to(root).parts:
        raise GreplicaError(f"{relative} leads out of the working tree; remove that link")
    return path


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
