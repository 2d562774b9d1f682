"""The agents that we set up: where their settings are, and which of their events we hook."""

import os
from pathlib import Path
from typing import NamedTuple

PROGRAM = "greplica-git"  # Also our MCP server's name. Another tool installs `greplica` too.
TIMEOUT = 10  # Seconds that an agent allows a hook. Our own deadline is much shorter.


class Hook(NamedTuple):
    event: str
    job: str
    matcher: str | None = None


class Product(NamedTuple):
    name: str
    title: str
    folder: str  # In a project, and in the user's home unless `variable` names another place.
    variable: str | None
    hooks_file: str  # In `folder`.
    mcp_file: str  # From the project's root.
    hooks: tuple[Hook, ...]
    flat: bool  # Whether handlers stand directly in an event's list, with no groups.
    next_step: str

    def home(self) -> Path:
        moved = os.environ.get(self.variable or "")
        return Path(moved).expanduser().absolute() if moved else Path.home() / self.folder

    def user_mcp_file(self) -> Path:
        if self is not CLAUDE:
            return self.home() / Path(self.mcp_file).name
        return (
            self.home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
        ) / ".claude.json"

    def command(self, hook: Hook) -> str:
        return f"{PROGRAM} hook run {self.name} {hook.job}"


CLAUDE = Product(
    name="claude",
    title="Claude Code",
    folder=".claude",
    variable="CLAUDE_CONFIG_DIR",
    hooks_file="settings.json",
    mcp_file=".mcp.json",
    hooks=(
        Hook("UserPromptSubmit", "prompt"),
        Hook("PreToolUse", "edit", "Edit|MultiEdit|Write|NotebookEdit"),
        Hook("Stop", "stop"),
    ),
    flat=False,
    next_step=f"start a new session, and approve the MCP server {PROGRAM} if asked",
)
CODEX = Product(
    name="codex",
    title="Codex",
    folder=".codex",
    variable="CODEX_HOME",
    hooks_file="hooks.json",
    mcp_file=".codex/config.toml",
    hooks=(
        Hook("UserPromptSubmit", "prompt"),
        Hook("PreToolUse", "edit", "apply_patch"),
        Hook("Stop", "stop"),
    ),
    flat=False,
    next_step="trust the project, then the new hooks with /hooks; until then it skips them",
)
# Cursor takes context only at a session's start and after a tool, so a file's claims come when
# the agent reads it. It has no stop hook of ours, since we do not read its transcripts.
CURSOR = Product(
    name="cursor",
    title="Cursor",
    folder=".cursor",
    variable=None,
    hooks_file="hooks.json",
    mcp_file=".cursor/mcp.json",
    hooks=(Hook("sessionStart", "start"), Hook("postToolUse", "edit")),
    flat=True,
    next_step=f"turn on the MCP server {PROGRAM} in its settings if it is off",
)
PRODUCTS = {product.name: product for product in (CLAUDE, CODEX, CURSOR)}
