"""Claude Code: its set-up, hooks and transcript format."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from greplica_git.agents import events
from greplica_git.agents.agent import PROGRAM, Agent, Hook
from greplica_git.agents.events import Adapter, Events, as_list, as_object, as_text, texts
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import Json

if TYPE_CHECKING:
    from greplica_git.agents.file_edits import FileEdits
    from greplica_git.agents.settings_files import SettingsEntry

_RECORD_TYPES = ("user", "assistant", "attachment", "queue-operation")
_MACHINE_FLAGS = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_TOOLS: dict[str, events.ToolKind] = {"Bash": "shell", "Read": "read"}
_TOOLS |= dict.fromkeys(_EDIT_TOOLS, "edit")
_PROVIDER_VARIABLE = r"ANTHROPIC_\w*BASE_URL|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE)"
_INTERRUPT = "[Request interrupted by user"
_REJECTIONS = ("The user doesn't want to proceed with this", "Permission for this tool use was")
_CANCELLED = "<tool_use_error>Sibling tool call errored"
_MAX_FOLDER_NAME_CHARS = 200


class ClaudeAdapter(Adapter):
    MOVES = True

    def __init__(self) -> None:
        super().__init__()
        self.queue: list[str] = []
        # The parent and the id of the latest prompts. A second child of one parent is a rewind.
        self.prompts: list[list[str]] = []

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") in _RECORD_TYPES

    def read(self, record: Json) -> Events:
        if not self.recognises(record):
            return
        self._locate(record)
        match record["type"]:
            case "assistant":
                yield from _assistant(record)
            case "user":
                yield from self._user(record)
            case "attachment":
                yield from _attachment(record)
            case _:
                yield from self._queue(record)

    def _locate(self, record: Json) -> None:
        self.session = as_text(record.get("sessionId")) or self.session
        self.cwd = as_text(record.get("cwd")) or self.cwd
        self.branch = as_text(record.get("gitBranch", self.branch))
        original = as_text(as_object(record.get("forkedFrom")).get("messageUuid"))
        self.mark_record(as_text(record.get("timestamp")), as_text(record.get("uuid")), original)

    def _user(self, record: Json) -> Events:
        content = as_object(record.get("message")).get("content")
        human = _is_human(record)
        for block in map(as_object, as_list(content)):
            if block.get("type") == "tool_result":
                yield from _result(block, human)
        if not human:
            return
        yield from _answers(as_object(record.get("toolUseResult")))
        parts = texts(content)
        if any(part.startswith(_INTERRUPT) for part in parts):
            yield events.Interrupt()
        if typed := [part for part in parts if not part.startswith(_INTERRUPT)]:
            yield from self._rewind(record)
            yield events.Prompt("\n\n".join(typed))

    def _rewind(self, record: Json) -> Events:
        parent, own = as_text(record.get("parentUuid")), as_text(record.get("uuid"))
        for position, (earlier_parent, earlier) in enumerate(self.prompts):
            if parent and parent == earlier_parent and own != earlier:
                yield events.rewind(self.prompts, position)
                break
        self.prompts = [*self.prompts[-events.MAX_SAVED_ITEMS :], [parent, own]]

    def _queue(self, record: Json) -> Events:
        """Yield messages typed mid-turn, which older versions record only in the queue."""
        from greplica_git.text.secrets import redact

        content = redact("\n\n".join(texts(record.get("content"))))
        match record.get("operation"):
            case "enqueue":
                self.queue = [*self.queue[-events.MAX_SAVED_ITEMS :], content]
            case "popAll":
                self.queue = []
            case "remove" | "dequeue" as operation if self.queue:
                text = self.queue.pop(self.queue.index(content) if content in self.queue else 0)
                if operation == "remove":  # A dequeued message comes back as a `user` record.
                    yield events.Prompt(text, "mid_turn")


class Claude(Agent):
    name = "claude"
    shell_variable = "CLAUDECODE"
    title = "Claude Code"
    folder = ".claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    project_variable = "CLAUDE_PROJECT_DIR"
    signs = ("CLAUDE.md", "CLAUDE.local.md")
    works_in_subfolders = False
    hooks = (
        Hook("UserPromptSubmit", "prompt"),
        Hook("PreToolUse", "edit", "|".join(_EDIT_TOOLS)),
        Hook("PreToolUse", "shell", "Bash|PowerShell", is_optional=True),
        Hook("PostToolUse", "read", "Read", is_optional=True),
        Hook("Stop", "stop"),
    )
    next_step = f"start a new session, and approve the MCP server {PROGRAM} if asked"

    adapter = ClaudeAdapter
    not_transcripts = ("history.jsonl", "journal.jsonl", "tool-results", "memory")
    injected = (
        "Base directory for this skill",
        "Caveat: The messages below",
        "Full transcript available at:",
        "Implement the following plan:",
        "Operation stopped by hook:",
        "Read the output file to retrieve",
        "Stop hook feedback:",
        "This session is being continued",
        "[Request interrupted",
    )

    def entries(self, root: Path | None) -> "list[SettingsEntry]":
        from greplica_git.agents.settings_files import JsonHooks, JsonServer

        home = self.home() if os.environ.get(self.home_variable) else Path.home()
        return [
            JsonHooks(self.settings_folder(root) / "settings.json", self),
            JsonServer(root / ".mcp.json" if root else home / ".claude.json", is_shared=bool(root)),
        ]

    def guide_files(self, edits: "FileEdits") -> list[Path]:
        if not edits.root:
            return [self.home() / "CLAUDE.md"]
        return [edits.root / "AGENTS.md"] if _is_linked(edits.root) else []

    def supplement_guide(self, edits: "FileEdits", root: Path, wanted: bool) -> None:
        from greplica_git.agents import guide
        from greplica_git.text.managed_block import imports_agents_file as imports

        if _is_linked(root):
            return
        shared, own = root / "AGENTS.md", root / "CLAUDE.md"
        whole = edits.read(own)
        users = guide.BLOCK.remove(whole, edits.name(own))
        # A CLAUDE.md that we start would hide AGENTS.md, unless it imports it.
        ours_to_import = not imports(users) and (not users or imports(whole))
        parts = ["@AGENTS.md"] if ours_to_import and edits.read(shared) else []
        if not ((parts or imports(users)) and guide.is_in(edits, shared)):
            parts.append(guide.text())
        guide.put(edits, own, "\n\n".join(parts) if wanted else "")

    def fault(self, edits: "FileEdits") -> tuple[str, str] | None:
        file = self.settings_folder(edits.root) / "settings.json"
        if edits.parse(file, json.loads).get("disableAllHooks"):
            return "has all hooks turned off", f"remove disableAllHooks from {edits.name(file)}"
        return None

    def caller(self, payload: Json) -> str:
        """Return "copilot" if Copilot ran this Claude Code hook: it adds a `timestamp`."""
        return "copilot" if "timestamp" in payload else self.name

    def instruction_files(self, root: Path) -> list[Path]:
        from greplica_git.text.managed_block import imports_agents_file, read_or_empty

        own = root / "CLAUDE.md"
        reads_shared = not own.exists() or imports_agents_file(read_or_empty(own))
        return [own, root / ".claude" / "CLAUDE.md", *[root / "AGENTS.md"] * reads_shared]

    def transcript_folders(self, roots: list[str]) -> list[Path]:
        projects = sorted((self.home().resolve() / "projects").glob("*"))
        return [folder for folder in projects if _may_hold(folder.name, roots)]

    def distill_arguments(self, schema: str) -> tuple[str, ...]:
        return (
            *("-p", "--output-format", "json", "--json-schema", schema, "--tools", ""),
            *("--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
            *("--settings", '{"disableAllHooks":true}', "--safe-mode"),
            *("--system-prompt", "Answer as the message asks."),
        )

    def distill_confinement(self, root: Path) -> tuple[list[str], dict[str, str]]:
        """Raise GreplicaError if the project's settings pick a provider that the shell does not.

        Distilling runs outside the project, and a project's files may not choose a host for us.
        """
        from greplica_git.text.managed_block import read_or_empty

        for name in ("settings.local.json", "settings.json"):
            settings = events.parse_object(read_or_empty(root / self.folder / name)) or {}
            for key in as_object(settings.get("env")):
                if re.fullmatch(_PROVIDER_VARIABLE, key) and key not in os.environ:
                    raise GreplicaError(
                        f"{self.folder}/{name} sets {key}, which distilling would not follow; "
                        "set it in your shell too, or mine without --distill"
                    )
        return [], {}

    def distilled(self, reply: object) -> object:
        # With `verbose` on, it prints every message, and the result is among the last.
        results = [one for one in as_list(reply) if as_object(one).get("type") == "result"]
        reply = as_object(results[-1] if results else reply)
        if reply.get("is_error") or reply.get("subtype", "success") != "success":
            raise ValueError(as_text(reply.get("result") or reply.get("subtype")))
        structured = as_object(reply.get("structured_output"))
        return structured or events.parse_object(reply.get("result")) or reply


AGENT = Claude()


def _is_linked(root: Path) -> bool:
    return (root / "AGENTS.md").resolve() == (root / "CLAUDE.md").resolve()


def _may_hold(name: str, roots: list[str]) -> bool:
    """Return whether a project folder's name fits a root. It is a lossy hint; `cwd` is proof."""
    shortened = (path[:_MAX_FOLDER_NAME_CHARS] for path in (name, *roots))
    start, *encoded = (re.sub(r"[^A-Za-z0-9]+", "-", path) for path in shortened)
    related = (start.startswith(root) or root.startswith(start) for root in encoded)
    return not re.match(r"-|[A-Za-z]--", name) or any(related)


def _is_human(record: Json) -> bool:
    return (
        not any(record.get(flag) for flag in (*_MACHINE_FLAGS, "planContent"))
        and as_object(record.get("origin")).get("kind", "human") == "human"
        and record.get("entrypoint") != "sdk-cli"  # A script, through `claude -p`.
    )


def _attachment(record: Json) -> Events:
    queued = as_object(record.get("attachment"))
    is_prompt = queued.get("commandMode", "prompt") == "prompt"
    is_human = _is_human(record) and _is_human(queued)
    if queued.get("type") == "queued_command" and is_prompt and is_human:
        yield events.Prompt("\n\n".join(texts(queued.get("prompt"))), "mid_turn")


def _answers(result: Json) -> Events:
    """Yield the user's own answers to the agent's questions, but not options that it offered."""
    offered = [
        label
        for question in as_list(result.get("questions"))
        for option in as_list(as_object(question).get("options"))
        if (label := as_text(as_object(option).get("label")))
    ]
    for answer in map(as_text, as_object(result.get("answers")).values()):
        picked = any(answer == label or answer.startswith(f"{label}, ") for label in offered)
        if not picked and not answer.endswith("(Recommended)"):
            yield events.Prompt(answer, "answer")


def _result(block: Json, human: bool) -> Events:
    call = as_text(block.get("tool_use_id"))
    if not block.get("is_error"):
        yield events.ToolResult(call, "ok")
        return
    text = "\n".join(texts(block.get("content")))
    rejected = text.startswith(_REJECTIONS)
    cancelled = rejected or text.startswith(_CANCELLED)
    yield events.ToolResult(call, "cancelled" if cancelled else "failed")
    if rejected and human:
        said = text.partition("the user said:\n")[2].partition("Note: The user's next message")[0]
        yield events.rejection_event("" if said.startswith("The user wants to clarify") else said)


def _assistant(record: Json) -> Events:
    message = as_object(record.get("message"))
    if message.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
        return
    content = message.get("content")
    yield from map(events.Reply, texts(content))
    for block in map(as_object, as_list(content)):
        if block.get("type") == "tool_use":
            kind = _TOOLS.get(as_text(block.get("name")))
            yield from events.call_events(kind, as_text(block.get("id")), block.get("input"))
