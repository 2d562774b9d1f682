"""Keeping the ledger in the repository too, for a team."""

from pathlib import Path
from typing import Literal

import tomlkit

from greplica_git.config import REPOSITORY_FILE
from greplica_git.files import inside, write_whole
from greplica_git.schema.results import Shared
from greplica_git.store import ledger
from greplica_git.workspace import Workspace


def share(ws: Workspace, mode: Literal["repo", "local"]) -> Shared:
    """Going back to local leaves the shared files, which the team still reads."""
    root, before = ws.repo.root, ws.settings.share_mode
    # Reading first refuses a damaged ledger before any of it is copied.
    with ws.store.turn("ledger"), ws.store.read():
        shared = inside(root, ledger.SHARED_FOLDER)
        copied = _copy_missing(ws.store.folder / "ledger", shared) if mode == "repo" else 0
        if mode == "repo" or before == "repo":
            _set_mode(root, mode)
    return {"mode": mode, "copied": copied, "shared_files": len(ledger.listing(shared))}


def _set_mode(root: Path, mode: str) -> None:
    """Record the choice, keeping the rest of the settings file as it is."""
    path = inside(root, REPOSITORY_FILE)
    document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    if not isinstance(document.get("share"), dict):
        document["share"] = tomlkit.table()
    if document["share"].get("mode") != mode:
        document["share"]["mode"] = mode
        write_whole(path, tomlkit.dumps(document).encode())


def _copy_missing(source: Path, target: Path) -> int:
    """Copy the ledger files that `target` lacks, and return how many."""
    missing = sorted(ledger.listing(source).keys() - ledger.listing(target).keys())
    for name in missing:
        write_whole(target / name, ledger.load(source / name))
    return len(missing)
