"""Gemini CLI: its set-up, hooks and transcript format."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.agents import events
from greplica_git.agents.agent import HOOK_TIMEOUT_SECONDS, PORTABLE_ENDING, PROGRAM, Agent, Hook
from greplica_git.agents.events import Adapter, Events, as_list, as_object, as_text, texts
from greplica_git.schema.objects import Json

if TYPE_CHECKING:
    from greplica_git.agents.file_edits import FileEdits
    from greplica_git.agents.settings_files import SettingsEntry
    from greplica_git.agents.tool_calls import FileUse

_TOOLS: dict[str, events.ToolKind] = {
    "read_file": "read",
    "run_shell_command": "shell",
    "replace": "edit",
    "write_file": "edit",
}
_ATTACHMENT_MARKER = "--- Content from referenced files ---"


class GeminiAdapter(Adapter):
    """The parser of Gemini CLI chats: a header, then messages, each rewritten when it changes."""

    def __init__(self) -> None:
        super().__init__()
        self.is_subagent = False
        self.seen: list[str] = []  # The latest messages and calls.
        self.prompts: list[str] = []

    @staticmethod
    def recognises(record: Json) -> bool:
        return {"sessionId", "projectHash"} <= set(record)

    @staticmethod
    def folder_of(file: Path) -> str:
        for folder in file.parents[1:3]:
            if (mark := folder / ".project_root").is_file():
                return as_text(os.fsdecode(mark.read_bytes()).strip())
        return ""

    @staticmethod
    def unpack(file: Path) -> list[events.PackedSession]:
        """Return the session in a chat that an older version saved as one JSON document."""

        def records() -> list[Json]:
            chat = events.read_document(file)
            header = {key: chat.get(key) for key in ("sessionId", "projectHash", "kind")}
            return [header, *map(as_object, as_list(chat.get("messages")))]

        if file.suffix != ".json" or b'"projectHash"' not in events.read_head(file):
            return []
        return [events.PackedSession("", GeminiAdapter.folder_of(file), "", records)]

    def read(self, record: Json) -> Events:
        id = as_text(record.get("id"))
        self.mark_record(as_text(record.get("timestamp")), id)
        parts = texts(record.get("displayContent") or record.get("content"))
        if self.recognises(record):
            self.session = as_text(record["sessionId"])
            self.is_subagent = record.get("kind") == "subagent"
        elif record.get("$rewindTo") in self.prompts:
            yield events.rewind(self.prompts, self.prompts.index(record["$rewindTo"]))
        elif record.get("type") == "user" and parts and not self.is_subagent and self._is_new(id):
            self.prompts = [*self.prompts[-events.MAX_SAVED_ITEMS :], id]
            yield events.Prompt("\n\n".join(parts).partition(_ATTACHMENT_MARKER)[0])
        elif record.get("type") == "info" and parts == ["Request cancelled."]:
            yield events.Interrupt()
        elif record.get("type") == "gemini":
            if any(parts) and self._is_new(id):
                yield events.Reply("".join(parts))
            for call in map(as_object, as_list(record.get("toolCalls"))):
                yield from self._call(call)

    def _call(self, call: Json) -> Events:
        id, status = as_text(call.get("id")), call.get("status")
        if status not in ("success", "error", "cancelled") or not self._is_new(id):
            return
        if status == "cancelled":
            yield events.Interrupt("rejection")
            return
        yield from events.call_events(_TOOLS.get(as_text(call.get("name"))), id, call.get("args"))
        answers = (as_object(one).get("functionResponse") for one in as_list(call.get("result")))
        responses = (as_object(one).get("response") for one in answers)
        output = "".join(as_text(as_object(one).get("output")) for one in responses)
        codes = re.findall(r"(?m)^Exit Code: (-?\d+)$", output[-10_000:])
        yield events.exit_result(id, int(codes[-1]) if codes else int(status == "error"))

    def _is_new(self, id: str) -> bool:
        is_new = not id or id not in self.seen
        self.seen = [*self.seen[-2 * events.MAX_SAVED_ITEMS :], *[id] * is_new]
        return is_new


class Gemini(Agent):
    name = "gemini"
    shell_variable = "GEMINI_CLI"
    title = "Gemini CLI"
    folder = ".gemini"
    signs = ("GEMINI.md",)
    ending = PORTABLE_ENDING
    works_in_subfolders = False
    # Only a hook that follows a tool can add context.
    hooks = (
        Hook("BeforeAgent", "prompt"),
        Hook("BeforeTool", "shell", "^run_shell_command$", is_optional=True),
        Hook("AfterTool", "edit", f"^({'|'.join(_TOOLS)})$"),
        Hook("AfterAgent", "stop"),
    )
    next_step = "start a new session, and trust the folder if asked"

    adapter = GeminiAdapter
    injected = ("System: Please continue", "I ran the following shell command:")

    def home(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute() / self.folder

    def entries(self, root: Path | None) -> "list[SettingsEntry]":
        from greplica_git.agents.settings_files import JsonHooks, JsonServer

        file = self.settings_folder(root) / "settings.json"
        return [JsonHooks(file, self, comments=True), JsonServer(file, comments=True)]

    def handler(self, hook: Hook) -> Json:
        name = f"{PROGRAM}-{hook.job}"
        return {"name": name, **super().handler(hook), "timeout": 1000 * HOOK_TIMEOUT_SECONDS}

    def guide_files(self, edits: "FileEdits") -> list[Path]:
        if edits.root:
            return [edits.root / "AGENTS.md"]
        return [self.home() / name for name in (*self._context_names(None), "GEMINI.md")]

    def supplement_guide(self, edits: "FileEdits", root: Path, wanted: bool) -> None:
        """Make Gemini's instruction file import AGENTS.md, which has the guide and rules."""
        from greplica_git.agents import guide
        from greplica_git.text.managed_block import imports_agents_file

        files = [root / name for name in self._context_names(root)]
        own, shared = files[0], (root / "AGENTS.md").resolve()
        if shared in [file.resolve() for file in files]:
            own, wanted = root / "GEMINI.md", False
        claudes = own.resolve() == (root / "CLAUDE.md").resolve()
        if own.resolve() == shared or (claudes and (not wanted or guide.is_in(edits, own))):
            return
        imported = imports_agents_file(guide.BLOCK.remove(edits.read(own), edits.name(own)))
        guide.put(edits, own, "@./AGENTS.md" if wanted and not imported else "")

    def fault(self, edits: "FileEdits") -> tuple[str, str] | None:
        file = self.settings_folder(edits.root) / "settings.json"
        if as_object(_settings(file).get("hooksConfig")).get("enabled") is False:
            return "has all hooks turned off", f"remove hooksConfig.enabled from {edits.name(file)}"
        return None

    def uses(self, payload: Json) -> "list[FileUse]":
        from greplica_git.agents import tool_calls

        kind, response = _TOOLS.get(payload["tool_name"]), as_object(payload.get("tool_response"))
        if response.get("error"):
            return []
        if kind != "edit":
            return tool_calls.parse_call(kind, payload["tool_input"])
        before = as_object(response.get("returnDisplay")).get("originalContent")
        return tool_calls.parse_finished_edit(payload["tool_input"], before)

    def refusal(self, hook: Hook, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def instruction_files(self, root: Path) -> list[Path]:
        return [root / "GEMINI.md", root / "AGENTS.md"]

    def transcript_folders(self, roots: list[str]) -> list[Path]:
        return sorted((self.home().resolve() / "tmp").glob("*/chats"))

    def _context_names(self, root: Path | None) -> list[str]:
        """Return the names of Gemini's instruction files, which a setting can change."""
        settings = _settings(self.settings_folder(root) / "settings.json")
        named = as_object(settings.get("context")).get("fileName")
        names = map(as_text, as_list(named) or [named])
        return [name for name in names if re.fullmatch(r"[\w-][\w.-]*\.md", name)] or ["GEMINI.md"]


AGENT = Gemini()


def _settings(file: Path) -> Json:
    from greplica_git.agents.json_text import strict_json

    text = file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
    return events.parse_object(strict_json(text)) or {}
