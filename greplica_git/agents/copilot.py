"""Copilot CLI: its set-up, hooks and transcript format."""

from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.agents import events
from greplica_git.agents.agent import HOOK_TIMEOUT_SECONDS, PROGRAM, Agent, Hook
from greplica_git.agents.events import Adapter, Events, as_object, as_text
from greplica_git.schema.objects import Json

if TYPE_CHECKING:
    from greplica_git.agents.file_edits import FileEdits
    from greplica_git.agents.settings_files import SettingsEntry
    from greplica_git.agents.tool_calls import FileUse

_EDIT_TOOLS = ("edit", "create", "apply_patch", "str_replace_editor")
_TOOLS: dict[str, events.ToolKind] = {"view": "read", "bash": "shell", "powershell": "shell"}
_TOOLS |= dict.fromkeys(_EDIT_TOOLS, "edit")
_CLAUDE_EVENTS = {"prompt": "UserPromptSubmit", "edit": "PreToolUse", "read": "PostToolUse"}
_OWN_MCP_FILE = ".github/mcp.json"  # It reads this only where there is no `.mcp.json`.


class CopilotAdapter(Adapter):
    """The parser of a Copilot CLI session's `events.jsonl`."""

    MOVES = True

    def __init__(self) -> None:
        super().__init__()
        self.prompts: list[str] = []  # Ids of the latest prompts, which a rewind can target.

    @staticmethod
    def recognises(record: Json) -> bool:
        starts = ("session.", "user.", "assistant.", "tool.")
        return as_text(record.get("type")).startswith(starts) and "data" in record

    def read(self, record: Json) -> Events:
        data, id = as_object(record.get("data")), as_text(record.get("id"))
        call = as_text(data.get("toolCallId"))
        self.mark_record(as_text(record.get("timestamp")), id)
        match record.get("type"):
            case "session.start" | "session.resume" | "session.context_changed":
                context = as_object(data.get("context", data))
                self.session = self.session or as_text(data.get("sessionId"))
                self.cwd = as_text(context.get("cwd")) or self.cwd
                self.branch = as_text(context.get("branch", self.branch))
            case "user.message" if _is_human(record, data):
                steers = data.get("delivery") == "steering"
                self.prompts = [*self.prompts[-events.MAX_SAVED_ITEMS :], *[id] * (not steers)]
                text = as_text(data.get("content"))
                yield events.Prompt(text, "mid_turn" if steers else "prompt")
            case "user_input.completed" if data.get("wasFreeform"):
                yield events.Prompt(as_text(data.get("answer")), "answer")
            case "assistant.message" if text := as_text(data.get("content")):
                yield events.Reply(text)
            case "tool.execution_start":
                kind = _kind(as_text(data.get("toolName")), data.get("arguments"))
                yield from events.call_events(kind, call, data.get("arguments"))
            case "tool.execution_complete":
                yield _result(call, data)
            case "permission.completed":
                result = as_object(data.get("result"))
                if result.get("kind") == "denied-interactively-by-user":
                    yield events.rejection_event(as_text(result.get("feedback")))
            case "abort" if "user" in as_text(data.get("reason")):
                yield events.Interrupt()
            case "session.snapshot_rewind" if data.get("upToEventId") in self.prompts:
                yield events.rewind(self.prompts, self.prompts.index(data["upToEventId"]))


class Copilot(Agent):
    name = "copilot"
    shell_variable = "COPILOT_CLI"
    title = "Copilot CLI"
    folder = ".copilot"
    home_variable = "COPILOT_HOME"
    signs = tuple(
        f".github/{name}"
        for name in ("copilot-instructions.md", "copilot", "instructions", "hooks", "mcp.json")
    )
    hooks = (
        Hook("userPromptSubmitted", "prompt"),
        Hook("preToolUse", "edit", "|".join(_EDIT_TOOLS)),
        Hook("preToolUse", "shell", "bash|powershell", is_optional=True),
        Hook("postToolUse", "read", "view|bash"),
        Hook("agentStop", "stop"),
    )
    next_step = "start a new session, and trust the folder if asked"

    adapter = CopilotAdapter

    def settings_folder(self, root: Path | None) -> Path:
        return root / ".github" if root else self.home()

    def entries(self, root: Path | None) -> "list[SettingsEntry]":
        from greplica_git.agents.settings_files import JsonHooks, JsonServer

        hooks = JsonHooks(self.settings_folder(root) / "hooks" / f"{PROGRAM}.json", self, version=1)
        if not root:
            return [hooks, JsonServer(self.home() / "mcp-config.json", tools=["*"])]
        own, shared = root / _OWN_MCP_FILE, root / ".mcp.json"
        if own.is_file() and (not shared.exists() or PROGRAM.encode() in own.read_bytes()):
            return [hooks, JsonServer(own)]
        return [hooks, JsonServer(shared, is_shared=True)]

    def hook_entry(self, hook: Hook) -> Json:
        command = self.command(hook)
        shells = {"bash": command + self.ending, "powershell": f"{command} 2>$null; exit 0"}
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        return {"type": "command", **matcher, **shells, "timeoutSec": HOOK_TIMEOUT_SECONDS}

    def guide_files(self, edits: "FileEdits") -> list[Path]:
        return [edits.root / "AGENTS.md" if edits.root else self.home() / "copilot-instructions.md"]

    def fault(self, edits: "FileEdits") -> tuple[str, str] | None:
        root = edits.root
        if root and edits.read(root / _OWN_MCP_FILE) and edits.read(root / ".mcp.json"):
            return f"reads .mcp.json in place of {_OWN_MCP_FILE}", "keep all servers in .mcp.json"
        return None

    # From Claude Code's settings it runs our hooks with that agent's names for the fields.

    def session(self, payload: Json) -> str | None:
        return super().session({"session_id": payload.get("sessionId")} | payload)

    def uses(self, payload: Json) -> "list[FileUse]":
        from greplica_git.agents import tool_calls

        if "toolName" not in payload:
            return super().uses(payload)
        arguments = payload["toolArgs"]
        return tool_calls.parse_call(_kind(payload["toolName"], arguments), arguments)

    def shell_command(self, payload: Json) -> str:
        arguments = payload.get("toolArgs") or payload["tool_input"]
        return as_text(events.normalise_arguments(arguments).get("command"))

    def refusal(self, hook: Hook, reason: str) -> Json:
        nested = super().refusal(hook._replace(event="PreToolUse"), reason)
        return {"permissionDecision": "deny", "permissionDecisionReason": reason} | nested

    def instruction_files(self, root: Path) -> list[Path]:
        names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
        return [root / name for name in names]

    def answer(self, hook: Hook, context: str) -> Json:
        """Return the context at top level, and also nested for a Claude Code `PreToolUse`."""
        if hook.job == "stop":
            return super().answer(hook, context)
        claudes = hook._replace(event=_CLAUDE_EVENTS[hook.job])
        return {"additionalContext": context} | super().answer(claudes, context)

    def transcript_folders(self, roots: list[str]) -> list[Path]:
        return sorted((self.home().resolve() / "session-state").glob("*/events.jsonl"))


AGENT = Copilot()


def _kind(tool: str, arguments: object) -> events.ToolKind | None:
    is_editor = tool == "str_replace_editor"
    views = is_editor and events.normalise_arguments(arguments).get("command") == "view"
    return "read" if views else _TOOLS.get(tool)


def _is_human(record: Json, data: Json) -> bool:
    machine = record.get("agentId") or data.get("isAutopilotContinuation")
    return not machine and data.get("source") in (None, "user")


def _result(call: str, data: Json) -> events.ToolResult:
    if as_object(data.get("error")).get("code") in ("denied", "rejected"):
        return events.ToolResult(call, "cancelled")
    if not data.get("success"):
        return events.ToolResult(call, "failed")
    # A command that is still running has no code.
    return events.exit_result(call, as_object(data.get("shellExecution")).get("exitCode"))
