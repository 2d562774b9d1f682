"""The base class that describes a coding agent: its settings, hooks and transcripts.

Hooks import an agent's module on every prompt, so those modules defer costly imports to the methods
that need them, and leave their regular expressions uncompiled.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from greplica_git.schema.objects import Json, digest, document_id
from greplica_git.system import programs

if TYPE_CHECKING:
    from greplica_git.agents.events import Adapter
    from greplica_git.agents.file_edits import FileEdits
    from greplica_git.agents.settings_files import SettingsEntry
    from greplica_git.agents.tool_calls import FileUse

PROGRAM = "greplica-git"  # Also our MCP server's name. Another tool installs `greplica` too.
HOOK_TIMEOUT_SECONDS = 10  # What an agent allows a hook. Our own deadline is much shorter.
# Hides a hook's failure, which some agents block on or show. A teammate may lack our program.
SH_ENDING = " 2>/dev/null; exit 0"
# The same, for both sh and PowerShell. PowerShell reads the braces as an unset variable: $null.
PORTABLE_ENDING = " 2>${null-/dev/null}; exit 0"


class Hook(NamedTuple):
    """An agent's hook event, and the job that we run on it."""

    event: str
    job: str  # One of those in `frontends.hooks`.
    matcher: str | None = None
    is_optional: bool = False  # A set-up that lacks it, as an older one does, still works.


class Agent:
    """A coding agent that we integrate with. The defaults are what most agents do."""

    name: str
    title: str
    folder: str  # In a project, and in the user's home unless `home_variable` names another place.
    home_variable = ""
    project_variable = ""  # Holds the project's folder for hooks and servers.
    shell_variable = ""  # Set in the environment of commands that the agent runs.
    signs: tuple[str, ...] = ()  # Other paths that show that a project uses it.
    hooks: tuple[Hook, ...]
    ending = SH_ENDING  # Appended to each hook's command.
    works_in_subfolders = True  # Whether it finds a project's hooks when it is started in one.
    next_step: str  # What is left for the user after an install.

    adapter: "type[Adapter] | None" = None  # None if we do not read its transcripts.
    not_transcripts: tuple[str, ...] = ()  # Names to skip when searching for transcripts.
    injected: tuple[str, ...] = ()  # Prefixes of the user messages that the agent generates.

    def home(self) -> Path:
        moved = os.environ.get(self.home_variable)
        return Path(moved).expanduser().absolute() if moved else Path.home() / self.folder

    # Set-up. A `root` of None, here or in `edits`, means the user's own settings.

    def settings_folder(self, root: Path | None) -> Path:
        return root / self.folder if root else self.home()

    def is_detected(self, root: Path | None) -> bool:
        """Return whether the project or the user appears to use this agent."""
        in_project = root and any((root / sign).exists() for sign in (self.folder, *self.signs))
        return bool(in_project or self.home().is_dir() or programs.find(self.name))

    def entries(self, root: Path | None) -> "list[SettingsEntry]":
        """Return the entries that an install adds to the agent's settings files."""
        raise NotImplementedError

    def hook_entry(self, hook: Hook) -> Json:
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        return {**matcher, "hooks": [{"type": "command", **self.handler(hook)}]}

    def handler(self, hook: Hook) -> Json:
        return {"command": self.command(hook) + self.ending, "timeout": HOOK_TIMEOUT_SECONDS}

    def command(self, hook: Hook) -> str:
        return f"{PROGRAM} hook run {self.name} {hook.job}"

    def guide_files(self, edits: "FileEdits") -> list[Path]:
        """Return the file to get the guide (agents may share it), then any with an old copy."""
        return []

    def supplement_guide(self, edits: "FileEdits", root: Path, wanted: bool) -> None:
        """Update any project file whose content depends on where the guide is now."""

    def fault(self, edits: "FileEdits") -> tuple[str, str] | None:
        """Return what stops a complete set-up from working and how to fix it, or None."""
        return None

    # Hooks

    def caller(self, payload: Json) -> str:
        """Return the name of the agent that ran the hook, which may be another agent."""
        return self.name

    def working_folder(self, payload: Json) -> Path:
        return Path(payload.get("cwd") or os.environ.get(self.project_variable) or ".")

    def conversation(self, payload: Json) -> str | None:
        """Return a key for the payload's context window. A subagent has its own."""
        session = self.session(payload)
        return digest(session, str(payload.get("agent_id"))) if session else None

    def session(self, payload: Json) -> str | None:
        """Return the id of the payload's session, which its subagents share."""
        return str(payload.get("session_id") or payload.get("conversation_id") or "") or None

    def prompt(self, payload: Json) -> str:
        text: str = payload["prompt"]
        return text

    def uses(self, payload: Json) -> "list[FileUse]":
        """Return the file reads and writes of the tool call in a hook's payload."""
        from greplica_git.agents import tool_calls

        return tool_calls.parse_file_tool(payload["tool_input"])

    def shell_command(self, payload: Json) -> str:
        """Return the line that the shell tool is about to run."""
        if isinstance(command := payload["tool_input"].get("command"), list):
            import shlex

            return shlex.join(map(str, command))
        return str(command or "")

    def is_continuing(self, payload: Json) -> bool:
        """Return whether the turn now ending was itself started by a stop hook."""
        return bool(payload.get("stop_hook_active"))

    def has_guide(self, root: Path) -> bool:
        """Return whether the agent already loads the guide, so the `start` hook can omit it."""
        return True

    def instruction_files(self, root: Path) -> list[Path]:
        """Return the files that the agent loads by itself, which hooks need not repeat."""
        return [root / "AGENTS.md"]

    def instruction_sources(self, root: Path) -> list[str]:
        files = (file.resolve() for file in self.instruction_files(root))
        return [document_id(f.relative_to(root).as_posix()) for f in files if root in f.parents]

    def answer(self, hook: Hook, context: str) -> Json:
        """Return the hook output that passes `context` to the agent."""
        if hook.job == "stop":
            return {"decision": "block", "reason": context}
        return {"hookSpecificOutput": {"hookEventName": hook.event, "additionalContext": context}}

    def refusal(self, hook: Hook, reason: str) -> Json:
        """Return the hook output that stops a tool call, and tells the agent why."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": hook.event, **decision}}

    # Transcripts

    def transcript_folders(self, roots: list[str]) -> list[Path]:
        """Return the folders or files that may hold transcripts of the worktrees at `roots`."""
        return []

    def distill_arguments(self, schema: str) -> tuple[str, ...]:
        """Return the CLI arguments to answer one prompt from stdin without tools, if supported.

        The CLI may read the schema from `schema.json`, and may write its answer to `answer.json`.
        """
        return ()

    def distill_confinement(self, root: Path) -> tuple[list[str], dict[str, str]]:
        """Return the extra arguments and environment that the user's settings require.

        Raise GreplicaError if quotes would not go to the provider that those settings name.
        """
        return [], {}

    def distilled(self, reply: object) -> object:
        """Extract the answer from a distilling run's JSON output, or raise ValueError."""
        return reply
