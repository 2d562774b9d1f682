"""Keeping the shell hook's copy of the forbidden commands in step with the rules."""

from greplica_git.code.workspace import Workspace
from greplica_git.schema.ruling_state import with_reason
from greplica_git.store.command_rules import CommandRule, CommandRuleCopy


def refresh_copy(ws: Workspace) -> list[CommandRule]:
    """Return the rules that forbid commands, and save them for the shell hook."""
    copy = CommandRuleCopy(ws.repo)
    rules = [
        CommandRule(rule["id"], with_reason(rule), commands)
        for rule in ws.store.enforced_rules()
        if (commands := rule["check"].get("forbid_command"))
    ]
    copy.save(rules)
    return rules
