"""`hook install`, `hook uninstall`, `mcp`, `share` and `doctor`."""

import logging
import shutil
from enum import StrEnum
from pathlib import Path
from typing import Literal

from greplica_git.agents import AGENTS, PROGRAM, load
from greplica_git.cli.command import Call, argument, flag, option
from greplica_git.cli.review import mine_waiting
from greplica_git.memory import Memory
from greplica_git.schema import results
from greplica_git.text.counts import tally

log = logging.getLogger(__name__)

_DOCTORS_WAIT = 20  # Seconds. A lock held for longer is worth reporting.
_Agent = StrEnum("_Agent", list(AGENTS))  # type: ignore[misc]
_AGENTS = option("--agent NAME", f"only this one of {', '.join(AGENTS)}; may be repeated", ())
_USER = flag("--user", "your own settings, which apply to every repository")


def install(call: Call, agents: list[_Agent] = _AGENTS, user: bool = _USER) -> None:
    """Set up Claude Code, Codex and Cursor to use the memory.

    Adds the MCP server, hooks and a short guide to this project's settings, and
    mines waiting transcripts. Your other settings stay. It is safe to repeat.

      greplica hook install --agent claude
    """
    from greplica_git.agents.install import install

    if not user:
        mine_waiting(call.memory)
    call.emit(install(None if user else Path(call.folder), [*map(str, agents)]), _installed)
    if not shutil.which(PROGRAM):
        log.warning("agents will not find %s; add its folder to PATH, as pipx does", PROGRAM)


def uninstall(call: Call, agents: list[_Agent] = _AGENTS, user: bool = _USER) -> None:
    """Undo `hook install`.

    The memory itself stays, and so does the block that `sync` wrote.

      greplica hook uninstall --agent cursor
    """
    from greplica_git.agents.install import uninstall

    result = uninstall(None if user else Path(call.folder), [*map(str, agents)])
    call.emit(result, lambda result: _changes(result) or "Nothing to remove.")


def mcp(call: Call) -> None:
    """Serve the memory to an agent, over MCP on stdio.

    An agent starts this itself; `greplica hook install` tells it how.

      claude mcp add greplica-git -- greplica-git mcp
    """
    from greplica_git.mcp_server import serve

    serve(call.folder)


def share(
    call: Call,
    mode: Literal["repo", "local"] = argument("repo|local", "where memory commits are kept"),
) -> None:
    """Share memory with a team through git, or stop.

    With repo, proposals, decisions, rulings and repairs are also written under
    .greplica/, for you to commit. Clones read them with no import step.

      greplica share repo && git add .greplica
    """
    memory = call.memory  # Outside a repository, this fails before the warning.
    if mode == "repo":
        log.warning(
            "quotes from agent transcripts and excerpts of anchored code will be visible to "
            "everyone who can read this repository, once you commit .greplica/"
        )
    call.emit(memory.share(mode), _shared)


def doctor(call: Call) -> int:
    """Check git, the store, grammars, the model, the watcher and hooks.

    Gives the cure for each fault, and exits 1 if there is one.

      greplica doctor
    """
    result = Memory(call.folder, wait=_DOCTORS_WAIT).doctor()
    call.emit(result, _examined)
    return 0 if result["healthy"] else 1


def _examined(result: results.Examination) -> str:
    return "\n".join(
        f"{check['status']:<6}{check['name']:<10}{check['detail']}"
        + (f"\n{'':<16}-> {check['cure']}" if check["cure"] else "")
        for check in result["checks"]
    )


def _changes(result: results.SetUp) -> str:
    return "\n".join(
        f"{change['action']}  {change['file']}  ({', '.join(dict.fromkeys(change['what']))})"
        for change in result["changes"]
    )


def _installed(result: results.SetUp) -> str:
    if not result["changes"]:
        return "Already installed; nothing changed."
    steps = [f"In {load(n).title}, {load(n).next_step}." for n in result["agents"]]
    return "\n".join([_changes(result), "", *steps])


def _shared(result: results.Shared) -> str:
    if result["mode"] == "repo":
        copied = f" Copied {tally(files=result['copied'])} to it." if result["copied"] else ""
        if held := result["held_back"]:
            copied += f" Left {tally(files=held)} of other branches; run this there to share them."
        return f"Memory is shared through .greplica/, for you to commit.{copied}"
    kept = f" The {tally(files=result['shared_files'])} in .greplica/ledger/ will still be read."
    return "New memory stays in this clone." + (kept if result["shared_files"] else "")
