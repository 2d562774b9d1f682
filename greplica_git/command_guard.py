"""Whether an agent's shell tool may run a command.

This is asked before every command, so it opens the memory only when its rules may have changed.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from greplica_git.enforcement.command_patterns import ShellLine
from greplica_git.git.repo import Repo
from greplica_git.render import note_text
from greplica_git.schema.errors import GreplicaError, StoreBusy
from greplica_git.store.command_rules import CommandRule, CommandRuleCopy

__all__ = ["CommandRule", "refusal"]

RuleLoader = Callable[[], list[CommandRule]]

_LAUNCHERS = ("", "python*", "py", "uvx", "uv run", "uv tool run", "pipx run", "poetry run")
_RULINGS = ("approve", "reject", "withdraw", "undo")


def refusal(folder: Path, command: str, load: RuleLoader, is_on: Callable[[], bool]) -> str | None:
    """Return why a command must not run in this folder, as the agent is to read it, or None.

    `load` reads the rules from the memory, and is called only if their copy is out of date.
    `is_on` reads the hook's setting, and is called only if a rule is broken. It never lets an
    agent make a ruling.
    """
    line = ShellLine(command)
    own = (f"{start} greplica* review {action}" for start in _LAUNCHERS for action in _RULINGS)
    if line.first_run(own, unless="--search"):
        return note_text.OWN_RULING_REFUSAL
    for rule in _rules(folder, load):
        if (forbidden := line.first_run(rule.commands)) and not _is_off(is_on):
            from greplica_git.text.escaping import code, escape

            return note_text.COMMAND_REFUSAL.format(
                code(forbidden), code(rule.id), escape(rule.text)
            )
    return None


def _is_off(is_on: Callable[[], bool]) -> bool:
    """Return whether the hook is turned off. A settings file with a fault lifts no rule."""
    with suppress(GreplicaError):
        return not is_on()
    return False


def _rules(folder: Path, load: RuleLoader) -> list[CommandRule]:
    try:
        rules, is_current = CommandRuleCopy(Repo.find(folder)).read()
    except GreplicaError:
        return []  # Agents also work outside repositories.
    if not is_current:
        with suppress(StoreBusy):  # Then the copy is the best that is known.
            return load()
    return rules
