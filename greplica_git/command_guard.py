"""Whether an agent's shell tool may run a command.

This is asked before every command, so it opens the memory only when its rules may have changed.
"""

from contextlib import suppress
from pathlib import Path

from greplica_git.enforcement.command_patterns import ShellLine
from greplica_git.git.repo import Repo
from greplica_git.render import note_text
from greplica_git.schema.errors import GreplicaError, StoreBusy
from greplica_git.store.command_rules import CommandRule, CommandRuleCopy
from greplica_git.text.escaping import code, escape

_LAUNCHERS = ("", "python*", "py", "uvx", "uv run", "uv tool run", "pipx run", "poetry run")
_RULINGS = ("approve", "reject", "withdraw", "undo")


def refusal(folder: Path, command: str) -> str | None:
    """Return why a command must not run in this folder, as the agent is to read it, or None."""
    line = ShellLine(command)
    own = (f"{start} greplica* review {action}" for start in _LAUNCHERS for action in _RULINGS)
    if "review" in command and line.first_run(own):
        return note_text.OWN_RULING_REFUSAL
    for rule in _rules(folder):
        if forbidden := line.first_run(rule.commands):
            return note_text.COMMAND_REFUSAL.format(
                code(forbidden), code(rule.id), escape(rule.text)
            )
    return None


def _rules(folder: Path) -> list[CommandRule]:
    try:
        rules, is_current = CommandRuleCopy(Repo.find(folder)).read()
    except GreplicaError:
        return []  # Agents also work outside repositories.
    if not is_current:
        from greplica_git.frontend_memory import HookMemory

        with suppress(StoreBusy):  # Then the copy is the best that is known.
            return HookMemory(folder, wait=0).command_rules()
    return rules
