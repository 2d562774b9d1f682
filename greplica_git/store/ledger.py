"""The ledger's file format: one JSON file for each memory commit of a person or an agent."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import cast

from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import Json, MemoryCommit, canonical, digest

FORMAT = 3  # Of every file that is written. Older ones are read as they are.
SHARED_FOLDER = ".greplica/ledger"
MAX_FILE_BYTES = 64 << 20


class UnreadableLedgerFile(GreplicaError):
    """A ledger file is damaged, or has a newer format than this release reads."""


def seal(content: Json, after: str | None) -> MemoryCommit:
    """Return a memory commit made of `content` plus a format number, a time and an id.

    Replay is ordered by time, so the time is later than that of every commit that the writer has
    seen (`after`), whatever the clocks say.
    """
    now = datetime.now(UTC)
    if after:
        now = max(now, datetime.fromisoformat(after) + timedelta(microseconds=1))
    body = {"format": FORMAT, "time": now.isoformat(timespec="microseconds"), **content}
    return cast(MemoryCommit, {"id": _id_of(body), **body})


def reseal(commit: MemoryCommit) -> MemoryCommit:
    """Return the commit with its id recomputed. Its time, and so its replay order, stay."""
    return commit | {"id": _id_of(cast(Json, commit))}


def _id_of(body: Json) -> str:
    # Hash the value, not the bytes, so that git's line-end conversion does not change the id.
    return digest(canonical({key: body[key] for key in body if key != "id"}), length=16)


def identity(commit: MemoryCommit) -> str:
    """Return a memory commit's original id, which survives later removal of text from it."""
    return commit.get("was", commit["id"])


def file_name(commit: MemoryCommit) -> str:
    kind = f"{commit['unshared']}-" if "unshared" in commit else ""
    return f"{kind}{commit['time'][:10]}-{identity(commit)}.json"


def id_from_file_name(name: str) -> str:
    return name.removesuffix(".json").rpartition("-")[2]


def encode(commit: MemoryCommit) -> bytes:
    data = json.dumps(commit, indent=1, ensure_ascii=False).encode() + b"\n"
    if len(data) > MAX_FILE_BYTES:
        raise GreplicaError("a memory commit is limited to 64 MB with its baselines; split it")
    return data


def list_files(folder: Path) -> dict[str, os.stat_result]:
    """Return a folder's ledger files by name. Symlinks are listed, and refused when read."""
    if not folder.is_dir():
        return {}
    with os.scandir(folder) as entries:
        return {
            entry.name: entry.stat(follow_symlinks=False)
            for entry in entries
            if entry.name.endswith(".json") and not entry.name.startswith(".")
        }


def load(path: Path) -> bytes:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        raise _damaged(path, "it is not a plain file of at most 64 MB")
    return path.read_bytes()


def read(path: Path, *, trusted: bool = True) -> MemoryCommit:
    return decode(path, load(path), trusted=trusted)


def decode(path: Path, data: bytes, *, trusted: bool) -> MemoryCommit:
    """Parse and verify a ledger file. Unless it is `trusted`, check its structure too."""
    try:
        commit = json.loads(data)
        if not isinstance(commit, dict) or type(commit.get("format")) is not int:
            raise ValueError("it has no format number")
        if commit["format"] > FORMAT:
            raise UnreadableLedgerFile(
                f"{path} has format {commit['format']}, and this version reads up to {FORMAT}; "
                "upgrade greplica-git"
            )
        if not trusted:
            from greplica_git.schema.shared_records import check_structure

            check_structure(canonical(commit).encode())
        if commit.get("id") != _id_of(commit):
            raise ValueError("its content does not match its id")
    except (ValueError, RecursionError) as error:
        raise _damaged(path, str(error)) from error
    return cast(MemoryCommit, commit)


def _damaged(path: Path, cause: str) -> UnreadableLedgerFile:
    return UnreadableLedgerFile(
        f"the ledger file {path} is damaged ({cause}); restore it from git or a backup, "
        "or move it out of that folder to go on without it"
    )
