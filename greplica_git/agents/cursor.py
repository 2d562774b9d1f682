"""Cursor: its set-up and hooks. We do not read its transcripts."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.agents.agent import HARMLESS_ANYWHERE, PROGRAM, Agent, Hook
from greplica_git.schema.objects import Json

if TYPE_CHECKING:
    from greplica_git.agents.edits import Edits
    from greplica_git.agents.settings import Entry
    from greplica_git.agents.tools import Use

_RULE = f".cursor/rules/{PROGRAM}.mdc"
_RULE_HEAD = "---\ndescription: How to use this repository's memory\nalwaysApply: true\n---\n\n"


class Cursor(Agent):
    name = "cursor"
    shell_variable = "CURSOR_AGENT"
    title = "Cursor"
    folder = ".cursor"
    signs = (".cursorrules",)
    ending = HARMLESS_ANYWHERE
    # By its documentation, it takes context only at a session's start and after a tool. It has no
    # file of user rules, so the start hook carries the guide.
    hooks = (
        Hook("sessionStart", "start"),
        Hook("postToolUse", "edit"),
        Hook("stop", "stop", is_optional=True),
    )
    next_step = f"turn on the MCP server {PROGRAM} in its settings if it is off"

    def entries(self, root: Path | None) -> "list[Entry]":
        from greplica_git.agents.settings import JsonHooks, JsonServer

        folder = self.settings_folder(root)
        return [
            JsonHooks(folder / "hooks.json", self, version=1),
            # It does not promise to start a server in the project's folder.
            JsonServer(folder / "mcp.json", "-C", "${workspaceFolder}"),
        ]

    def hook_entry(self, hook: Hook) -> Json:
        return self.handler(hook)

    def supplement_guide(self, edits: "Edits", root: Path, wanted: bool) -> None:
        from greplica_git.agents import guide

        own_rule = wanted and not guide.is_in(edits, root / "AGENTS.md")  # It reads that too.
        edits.write(
            root / _RULE, (_RULE_HEAD + guide.text()).encode() if own_rule else b"", "guide"
        )

    def has_guide(self, root: Path) -> bool:
        from greplica_git.agents import guide
        from greplica_git.agents.edits import Edits

        return (root / _RULE).exists() or guide.is_in(Edits(root), root / "AGENTS.md")

    def working_folder(self, payload: Json) -> Path:
        """Return the project's folder, preferring the payload: user hooks run in Cursor's own."""
        roots = payload.get("workspace_roots", ())
        places = (payload.get("cwd"), os.environ.get("CURSOR_PROJECT_DIR"), *roots)
        return Path(re.sub(r"^/(?=[A-Za-z]:)", "", next(filter(None, places), ".")))

    def uses(self, payload: Json) -> "list[Use]":
        from greplica_git.agents import tools

        tool, given = payload.get("tool_name", "Read"), payload["tool_input"]
        if tool == "Shell":
            return tools.shell(given["command"])
        if re.match(r"(?i)write|edit|multi|str_?replace|search_?replace|delete", tool):
            return tools.finished(given)
        return tools.file_tool(given) if tool.lower().startswith("read") else []

    def is_continuing(self, payload: Json) -> bool:
        return bool(payload.get("loop_count")) or payload.get("status", "completed") != "completed"

    def answer(self, hook: Hook, context: str) -> Json:
        return {"followup_message" if hook.job == "stop" else "additional_context": context}


AGENT = Cursor()
