"""What an agent's module says of it. The defaults are what most agents do.

A hook imports that module on every prompt, so it leaves costly imports to the methods that need
them, and keeps its patterns as strings.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from greplica_git import programs
from greplica_git.schema.objects import Json, digest, document_id

if TYPE_CHECKING:
    from greplica_git.agents.edits import Edits
    from greplica_git.agents.events import Adapter
    from greplica_git.agents.settings import Entry
    from greplica_git.agents.tools import Use

PROGRAM = "greplica-git"  # Also our MCP server's name. Another tool installs `greplica` too.
TIMEOUT = 10  # Seconds that an agent allows a hook. Our own deadline is much shorter.
# A teammate may lack our program. Some agents block on a hook that fails, or show its stderr.
HARMLESS = " 2>/dev/null; exit 0"
# The same for sh and PowerShell alike. To the second, that is an unset variable, and so $null.
HARMLESS_ANYWHERE = " 2>${null-/dev/null}; exit 0"


class Hook(NamedTuple):
    event: str
    job: str  # One of those in `greplica_git.hooks`.
    matcher: str | None = None
    is_optional: bool = False  # A set-up that lacks it, as an older one does, still works.


class Agent:
    name: str
    title: str
    folder: str  # In a project, and in the user's home unless `home_variable` names another place.
    home_variable = ""
    project_variable = ""  # It names the project's folder to hooks and servers.
    shell_variable = ""  # It is set for the commands that the agent runs.
    signs: tuple[str, ...] = ()  # Other paths that show that a project uses it.
    hooks: tuple[Hook, ...]
    ending = HARMLESS  # Of each hook's command.
    works_in_subfolders = True  # Whether it finds a project's hooks when it is started in one.
    next_step: str  # What is left for the user after an install.

    adapter: "type[Adapter] | None" = None  # None if we do not read its transcripts.
    not_transcripts: tuple[str, ...] = ()  # Files and folders that lie among them.
    injected: tuple[str, ...] = ()  # How the messages start that it writes in the user's place.

    def home(self) -> Path:
        moved = os.environ.get(self.home_variable)
        return Path(moved).expanduser().absolute() if moved else Path.home() / self.folder

    # Set-up. A `root` of None, here or in `edits`, means the user's own settings.

    def settings_folder(self, root: Path | None) -> Path:
        return root / self.folder if root else self.home()

    def is_evident(self, root: Path | None) -> bool:
        """Whether the project or the user has it."""
        in_project = root and any((root / sign).exists() for sign in (self.folder, *self.signs))
        return bool(in_project or self.home().is_dir() or programs.find(self.name))

    def entries(self, root: Path | None) -> "list[Entry]":
        """What we add to its settings files."""
        raise NotImplementedError

    def hook_entry(self, hook: Hook) -> Json:
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        return {**matcher, "hooks": [{"type": "command", **self.handler(hook)}]}

    def handler(self, hook: Hook) -> Json:
        return {"command": self.command(hook) + self.ending, "timeout": TIMEOUT}

    def command(self, hook: Hook) -> str:
        return f"{PROGRAM} hook run {self.name} {hook.job}"

    def guide_files(self, edits: "Edits") -> list[Path]:
        """The first gets the guide, and the rest may have it from before. Agents may share one."""
        return []

    def supplement_guide(self, edits: "Edits", root: Path, wanted: bool) -> None:
        """Settle a project's file whose content depends on where the guide now is."""

    def fault(self, edits: "Edits") -> tuple[str, str] | None:
        """What keeps a whole set-up from working, and the cure."""
        return None

    # Hooks

    def caller(self, payload: Json) -> str:
        """The agent to answer. Another may run this one's hooks, and want its own answers."""
        return self.name

    def working_folder(self, payload: Json) -> Path:
        return Path(payload.get("cwd") or os.environ.get(self.project_variable) or ".")

    def conversation(self, payload: Json) -> str | None:
        """A key for one context window. A subagent has its own."""
        session = payload.get("session_id") or payload.get("conversation_id")
        return digest(str(session), str(payload.get("agent_id"))) if session else None

    def prompt(self, payload: Json) -> str:
        text: str = payload["prompt"]
        return text

    def uses(self, payload: Json) -> "list[Use]":
        """What a tool call does with files."""
        from greplica_git.agents import tools

        return tools.file_tool(payload["tool_input"])

    def is_continuing(self, payload: Json) -> bool:
        """Whether it stops after a turn that a stop hook began."""
        return bool(payload.get("stop_hook_active"))

    def has_guide(self, root: Path) -> bool:
        """Whether its `start` hook can leave the guide out."""
        return True

    def instruction_files(self, root: Path) -> list[Path]:
        """Those that it loads by itself, so that it need not be told what they say."""
        return [root / "AGENTS.md"]

    def known_sources(self, root: Path) -> list[str]:
        """The ids that those files have as sources of claims."""
        files = (file.resolve() for file in self.instruction_files(root))
        return [document_id(f.relative_to(root).as_posix()) for f in files if root in f.parents]

    def answer(self, hook: Hook, context: str) -> Json:
        if hook.job == "stop":
            return {"decision": "block", "reason": context}
        return {"hookSpecificOutput": {"hookEventName": hook.event, "additionalContext": context}}

    # Transcripts

    def transcript_folders(self, roots: list[str]) -> list[Path]:
        """The folders, or files, that may hold transcripts of the worktrees at `roots`."""
        return []

    def distill_arguments(self, schema: str) -> tuple[str, ...]:
        """How the program `name` answers one prompt from stdin, with no tools, if it can.

        It may read the schema from `schema.json`, and may write its answer to `answer.json`.
        """
        return ()

    def distill_confinement(self, root: Path) -> tuple[list[str], dict[str, str]]:
        """More arguments, and variables, that the user's own settings call for.

        A GreplicaError says why quotes would not go where those settings send them.
        """
        return [], {}

    def distilled(self, reply: object) -> object:
        """The answer inside the JSON that such a run gave. A ValueError says why there is none."""
        return reply
