"""Keeping the ledger in the repository too, for a team."""

from copy import deepcopy
from pathlib import Path
from typing import Literal

from greplica_git import config
from greplica_git.claims.private import Excerpts
from greplica_git.config import REPOSITORY_FILE
from greplica_git.errors import GreplicaError
from greplica_git.files import inside, remove, write_whole
from greplica_git.git import trees
from greplica_git.git.arrival import Arrivals
from greplica_git.git.repo import Repo
from greplica_git.schema.objects import MemoryCommit, baselines_of
from greplica_git.schema.results import Shared
from greplica_git.store import ledger
from greplica_git.store.reach import repairs
from greplica_git.store.redaction import redacted
from greplica_git.workspace import Workspace


def share(ws: Workspace, mode: Literal["repo", "local"]) -> Shared:
    """Going back to local leaves the shared files, which the team still reads."""
    before, copied, held_back = ws.settings.share_mode, 0, 0
    if mode == "repo":
        if config.users_own().get("share_mode") == "local":
            raise GreplicaError(
                f"your own settings turn sharing off; remove share.mode from {config.user_file()}"
            )
        inside(ws.repo.root, ledger.SHARED_FOLDER)
        if fault := obstacle(ws.repo):
            raise GreplicaError(fault)
    with ws.store.writing():
        with ws.store.read():  # It refuses a damaged ledger before any of it is copied.
            pass
        if mode == "repo":
            copied, held_back = _publish(ws)
        if mode == "repo" or before == "repo":
            _set_mode(ws.repo.root, mode)
    shared = len(ws.store.look().shared())
    return {"mode": mode, "copied": copied, "held_back": held_back, "shared_files": shared}


def obstacle(repo: Repo) -> str | None:
    """Why `git add` would not take a new shared file, and the cure."""
    for path in (f"{ledger.SHARED_FOLDER}/new.json", REPOSITORY_FILE):
        if trees.is_ignored(repo, path):
            return (
                "git ignores what is in .greplica/, so no clone would get it; add the lines "
                "`!/.greplica/` and `!/.greplica/**` to the end of .gitignore"
            )
    if trees.left_out(repo, ".greplica"):
        return (
            "this sparse checkout leaves out .greplica/, so git would not add to it; "
            "run `git sparse-checkout add .greplica`"
        )
    return None


def _publish(ws: Workspace) -> tuple[int, int]:
    """Copy the ledger's files that belong here. Returns how many, and how many do not."""
    local, shared = ws.store.folder / "ledger", inside(ws.repo.root, ledger.SHARED_FOLDER)
    found, excerpts, head = ws.store.look(), Excerpts(ws.tree), ws.tree.head
    here = head and Arrivals(ws.repo, head, ws.tree.branch, ws.tree.library.cache)
    present, copied, held_back = found.shared(), 0, 0
    for name in sorted(ledger.listing(local).keys() - set(found.reach.withdrawn)):
        commit = ledger.decode(local / name, ledger.load(local / name), trusted=True)
        if name not in present and here and _belongs_elsewhere(commit, here):
            held_back += 1
            continue
        clean = _cleaned(commit, excerpts)
        if name not in present or clean != commit:
            write_whole(shared / ledger.file_name(clean), ledger.encode(clean))
            copied += 1
        if clean != commit:
            write_whole(local / ledger.file_name(clean), ledger.encode(clean))
            remove(shared / name)
            remove(local / name)
    return copied, held_back


def _belongs_elsewhere(commit: MemoryCommit, here: Arrivals) -> bool:
    """People's rulings belong everywhere, and so does what a deleted branch merely added."""
    actions = {ruling["action"] for ruling in commit["rulings"]}
    held = any(decision.get("held") for decision in commit["decisions"].values())
    if held or (actions and actions <= {"approve", "reject", "withdraw", "undo"}):
        return False
    branch = commit.get("branch")
    return (branch in here.tips or repairs(commit)) and not here.has(
        branch, commit.get("commit", "")
    )


def _cleaned(commit: MemoryCommit, excerpts: Excerpts) -> MemoryCommit:
    """A file from before sharing began may hold what a shared one must not."""
    clean = deepcopy(commit)
    excerpts.withhold(baselines_of(clean))
    clean["proposal"], clean["decisions"], clean["rulings"] = map(
        redacted, (clean["proposal"], clean["decisions"], clean["rulings"])
    )
    return ledger.sealed_again(clean)


def _set_mode(root: Path, mode: str) -> None:
    """Record the choice, keeping the rest of the settings file as it is."""
    import tomlkit

    path = inside(root, REPOSITORY_FILE)
    document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    if not isinstance(document.get("share"), dict):
        document["share"] = tomlkit.table()
    if document["share"].get("mode") != mode:
        document["share"]["mode"] = mode
        write_whole(path, tomlkit.dumps(document).encode())
