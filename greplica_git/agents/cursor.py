"""Cursor: its set-up and hooks. We do not read its transcripts."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.agents.agent import PORTABLE_ENDING, PROGRAM, Agent, Hook
from greplica_git.schema.objects import Json

if TYPE_CHECKING:
    from greplica_git.agents.file_edits import FileEdits
    from greplica_git.agents.settings_files import SettingsEntry
    from greplica_git.agents.tool_calls import FileUse

_RULE_FILE = f".cursor/rules/{PROGRAM}.mdc"
_FRONT_MATTER = "---\ndescription: How to use this repository's memory\nalwaysApply: true\n---\n\n"


class CursorAgent(Agent):
    name = "cursor"
    shell_variable = "CURSOR_AGENT"
    title = "Cursor"
    folder = ".cursor"
    signs = (".cursorrules",)
    ending = PORTABLE_ENDING
    # By its documentation, it takes context only at a session's start and after a tool. It has no
    # file of user rules, so the start hook carries the guide.
    hooks = (
        Hook("sessionStart", "start"),
        Hook("beforeShellExecution", "shell", is_optional=True),
        Hook("postToolUse", "edit"),
        Hook("stop", "stop", is_optional=True),
    )
    next_step = f"turn on the MCP server {PROGRAM} in its settings if it is off"

    def entries(self, root: Path | None) -> "list[SettingsEntry]":
        from greplica_git.agents.settings_files import JsonHooks, JsonServer

        folder = self.settings_folder(root)
        return [
            JsonHooks(folder / "hooks.json", self, version=1),
            # It does not promise to start a server in the project's folder.
            JsonServer(folder / "mcp.json", "-C", "${workspaceFolder}"),
        ]

    def hook_entry(self, hook: Hook) -> Json:
        return self.handler(hook)

    def supplement_guide(self, edits: "FileEdits", root: Path, wanted: bool) -> None:
        from greplica_git.agents import guide

        own_rule = wanted and not guide.is_in(edits, root / "AGENTS.md")  # It reads that too.
        text = _FRONT_MATTER + guide.text() if own_rule else ""
        edits.write(root / _RULE_FILE, text.encode(), "guide")

    def has_guide(self, root: Path) -> bool:
        from greplica_git.agents import guide
        from greplica_git.agents.file_edits import FileEdits

        return (root / _RULE_FILE).exists() or guide.is_in(FileEdits(root), root / "AGENTS.md")

    def working_folder(self, payload: Json) -> Path:
        """Return the project's folder, preferring the payload: user hooks run in Cursor's own."""
        roots = payload.get("workspace_roots", ())
        places = (payload.get("cwd"), os.environ.get("CURSOR_PROJECT_DIR"), *roots)
        return Path(re.sub(r"^/(?=[A-Za-z]:)", "", next(filter(None, places), ".")))

    def uses(self, payload: Json) -> "list[FileUse]":
        from greplica_git.agents import tool_calls

        tool, given = payload.get("tool_name", "Read"), payload["tool_input"]
        if tool == "Shell":
            return tool_calls.parse_shell(given["command"])
        if re.match(r"(?i)write|edit|multi|str_?replace|search_?replace|delete", tool):
            return tool_calls.parse_finished_edit(given)
        return tool_calls.parse_file_tool(given) if tool.lower().startswith("read") else []

    def shell_command(self, payload: Json) -> str:
        return str(payload.get("command") or "")

    def refusal(self, hook: Hook, reason: str) -> Json:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}

    def is_continuing(self, payload: Json) -> bool:
        return bool(payload.get("loop_count")) or payload.get("status", "completed") != "completed"

    def answer(self, hook: Hook, context: str) -> Json:
        return {"followup_message" if hook.job == "stop" else "additional_context": context}


AGENT = CursorAgent()
