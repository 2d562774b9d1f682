"""`hook install`, `hook uninstall`, `mcp` and `doctor`."""

import logging
import shutil
from argparse import Namespace
from pathlib import Path

from greplica_git.agents import AGENTS, PROGRAM, load
from greplica_git.cli.command import arg, command, emit, memory
from greplica_git.cli.review import mine_waiting
from greplica_git.memory import Memory
from greplica_git.schema.objects import Json

log = logging.getLogger(__name__)

_DOCTORS_WAIT = 20  # Seconds. A lock held for longer is worth reporting.
_WHICH = (
    arg("--agent", action="append", choices=list(AGENTS), help="only this one; may be repeated"),
    arg("--user", action="store_true", help="your own settings, which apply to every repository"),
)


@command(*_WHICH)
def install(args: Namespace) -> int:
    """Set up Claude Code, Codex and Cursor to use the memory.

    Adds the MCP server, hooks and a short guide to this project's settings, and
    mines waiting transcripts. Your other settings stay. It is safe to repeat.

      greplica hook install --agent claude
    """
    from greplica_git.agents.install import install

    if not args.user:
        mine_waiting(memory(args))
    emit(args, install(*_chosen(args)), _installed)
    if not shutil.which(PROGRAM):
        log.warning("agents will not find %s; add its folder to PATH, as pipx does", PROGRAM)
    return 0


@command(*_WHICH)
def uninstall(args: Namespace) -> int:
    """Undo `hook install`.

    The memory itself stays, and so does the block that `sync` wrote.

      greplica hook uninstall --agent cursor
    """
    from greplica_git.agents.install import uninstall

    emit(args, uninstall(*_chosen(args)), lambda result: _changes(result) or "Nothing to remove.")
    return 0


@command()
def mcp(args: Namespace) -> int:
    """Serve the memory to an agent, over MCP on stdio.

    An agent starts this itself; `greplica hook install` tells it how.

      claude mcp add greplica-git -- greplica-git mcp
    """
    from greplica_git.mcp_server import serve

    serve(args.folder)
    return 0


@command()
def doctor(args: Namespace) -> int:
    """Check git, the store, grammars, the watcher and hooks.

    Gives the cure for each fault, and exits 1 if there is one.

      greplica doctor
    """
    result = Memory(args.folder, wait=_DOCTORS_WAIT).doctor()
    emit(args, result, _examined)
    return 0 if result["healthy"] else 1


def _examined(result: Json) -> str:
    return "\n".join(
        f"{check['status']:<6}{check['name']:<10}{check['detail']}"
        + (f"\n{'':<16}-> {check['cure']}" if check["cure"] else "")
        for check in result["checks"]
    )


def _chosen(args: Namespace) -> tuple[Path | None, list[str]]:
    return None if args.user else Path(args.folder), args.agent or []


def _changes(result: Json) -> str:
    return "\n".join(
        f"{change['action']}  {change['file']}  ({', '.join(dict.fromkeys(change['what']))})"
        for change in result["changes"]
    )


def _installed(result: Json) -> str:
    if not result["changes"]:
        return "Already installed; nothing changed."
    steps = [f"In {load(n).title}, {load(n).next_step}." for n in result["agents"]]
    return "\n".join([_changes(result), "", *steps])
