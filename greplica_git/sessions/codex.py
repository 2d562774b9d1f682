"""Codex rollouts: bare items, envelopes with legacy history, and paginated history."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from greplica_git.schema.objects import Json
from greplica_git.sessions.events import (
    Adapter,
    Command,
    Edit,
    Event,
    Interrupt,
    Prompt,
    Reply,
    Result,
    Rollback,
    as_list,
    as_object,
    as_text,
    hints_of,
    texts,
)
from greplica_git.sessions.speech import is_injected
from greplica_git.text.secrets import redact

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_SCRIPTED = ("exec", "mcp")
_REFUSALS = ("exec command rejected by user", "patch rejected by user")
_CWD = re.compile(r"<cwd>([^<\n]{1,4096})</cwd>")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_PATCH_MARK = re.compile(r"^(?:@@|[-+ ])", re.MULTILINE)
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_REMEMBERED = 20


@dataclass
class Codex(Adapter):
    agent = "codex"
    # This thread and those that it was forked from, whose lines it replays with new times.
    family: list[str] = field(default_factory=list)
    turn: str = ""
    scripted: bool = False
    first_own_ordinal: int = 0
    # A prompt is stored as an item and then as an event, which leaves out Codex's injections.
    # Some files have only items, so one is held until it is clear that no event follows.
    has_events: bool = False
    held: str = ""
    released: bool = False  # The end of the file let it go, and its event may yet be appended.
    in_turn: bool = False
    working: bool = False
    # A running process's id, and then the id of a call that polls it, to the call that began it.
    running: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def recognises(record: Json) -> bool:
        bare = record.get("type") in ("message", *_CALLS) or {"id", "instructions"} <= set(record)
        return bare or isinstance(record.get("payload"), dict)

    def events(self, record: Json) -> Iterator[Event]:
        kind, ordinal = record.get("type"), record.get("ordinal")
        if isinstance(ordinal, int) and ordinal < self.first_own_ordinal:
            return
        payload = as_object(record.get("payload", record))
        time = as_text(record.get("timestamp"))
        self.time = time or self.time
        self.turn = as_text(payload.get("turn_id")) or self.turn
        # Only a real turn id is unique beyond its thread.
        self.marks = [*self.family, *filter(None, [time, self.turn if len(self.turn) > 30 else ""])]
        if kind == "session_meta" or (kind is None and "id" in record):
            self._meta(payload)
        elif kind == "turn_context":
            self.cwd = as_text(payload.get("cwd")) or self.cwd
        elif kind == "event_msg":
            yield from self._event(payload)
        elif kind == "response_item" or payload is record:
            yield from self._item(payload)

    def flush(self) -> Iterator[Event]:
        held, self.held = self.held, ""
        self.released = bool(held) or self.released
        if held:
            yield from self._prompt(held)

    def _meta(self, meta: Json) -> None:
        ids = (
            *(meta.get(key) for key in ("id", "forked_from_id", "parent_thread_id")),
            as_object(meta.get("history_base")).get("thread_id"),
        )
        family = dict.fromkeys([*self.family, *filter(None, map(as_text, ids))])
        self.family = list(family)[:_REMEMBERED]
        if self.session:
            return
        self.session = as_text(meta.get("id"))
        self.cwd = as_text(meta.get("cwd"))
        self.branch = as_text(as_object(meta.get("git")).get("branch"))
        self.scripted = isinstance(meta.get("source"), dict) or meta.get("source") in _SCRIPTED
        if isinstance(start := meta.get("subagent_history_start_ordinal"), int):
            self.first_own_ordinal = start

    def _prompt(self, text: str) -> Iterator[Prompt]:
        if not self.scripted:
            yield Prompt(text, "mid_turn" if self.in_turn and self.working else "prompt")

    def _acted(self, events: list[Event]) -> Iterator[Event]:
        yield from self.flush()
        self.working, self.released = True, False
        yield from events

    def _event(self, event: Json) -> Iterator[Event]:
        item = as_object(event.get("item")) if event.get("type") == "item_completed" else event
        call = as_text(item.get("call_id") or item.get("id"))
        match item.get("type"):
            case "user_message" | "UserMessage":
                repeated = self.released and not self.held
                self.has_events, self.held, self.released = True, "", False
                if not repeated:
                    yield from self._prompt("\n\n".join(_said(item)))
            case "agent_message" | "AgentMessage":
                yield from self._acted([*map(Reply, _said(item))])
            case "CommandExecution":
                ran = Command(call, _command(item.get("command")))
                yield from self._acted([ran, _exited(call, item.get("exit_code"))])
            case "exec_command_end":
                yield _exited(call, item.get("exit_code"))
            case "FileChange" | "patch_apply_end":
                yield from self._acted(_changes(call, item))
            case "task_started" | "task_complete" | "turn_aborted" as kind:
                yield from self.flush()
                self.in_turn, self.working, self.released = kind == "task_started", False, False
                if kind == "turn_aborted" and item.get("reason", "interrupted") == "interrupted":
                    yield Interrupt()
            case "thread_rolled_back":
                yield from self.flush()
                yield Rollback(turns if isinstance(turns := item.get("num_turns"), int) else 1)

    def _item(self, item: Json) -> Iterator[Event]:
        kind, call = item.get("type"), as_text(item.get("call_id"))
        if kind == "message" and item.get("role") == "user":
            yield from self._user_item(texts(item.get("content")))
        elif kind == "message" and item.get("role") == "assistant":
            yield from self._acted([*map(Reply, texts(item.get("content")))])
        elif kind in _CALLS:
            yield from self._acted(self._call(call, item))
        elif kind in _OUTPUTS:
            yield from self._output(call, "\n".join(texts(item.get("output"))))

    def _user_item(self, parts: list[str]) -> Iterator[Event]:
        for part in parts:
            if part.startswith("<environment_context>") and (found := _CWD.search(part)):
                self.cwd = found[1]
            elif part.startswith("<turn_aborted>"):
                yield from self.flush()
                yield Interrupt()
        if not self.has_events and (typed := [part for part in parts if not is_injected(part)]):
            self.held = redact("\n\n".join(typed))

    def _call(self, call: str, item: Json) -> list[Event]:
        given = _decoded(item.get("arguments")) or as_object(item.get("action"))
        if item.get("name") == "write_stdin":
            self._follow(call, self.running.get(str(given.get("session_id")), ""))
            return []
        command = _command(given.get("cmd") or given.get("command"))
        patch = as_text(item.get("input") or given.get("input")) or command
        if "*** Begin Patch" in patch:
            return _patch(patch, as_text(given.get("workdir")))
        return [Command(call, command)] if command else []

    def _follow(self, key: str, call: str) -> None:
        self.running = dict([*self.running.items(), (key, call)][-_REMEMBERED:])

    def _output(self, call: str, output: str) -> Iterator[Event]:
        call = self.running.pop(call, call)
        # The body can imitate a header, so only what is above it counts.
        header = output[:1000].partition("Output:")[0]
        if output.startswith("{"):
            yield _exited(call, as_object(_decoded(output).get("metadata")).get("exit_code"))
        elif header.startswith(_REFUSALS):
            yield from (Result(call, "cancelled"), Interrupt("rejection"))
        elif "aborted by user" in header:
            yield Result(call, "cancelled")
        elif found := _EXIT.search(header):
            yield _exited(call, int(found[1]))
        elif found := _RUNNING.search(header):
            self._follow(found[1], call)
        else:
            yield Result(call, "ok" if header.startswith("Success.") else "failed")


def _said(item: Json) -> list[str]:
    return texts(item.get("message") or item.get("content"))


def _decoded(text: Any) -> Json:
    try:
        return as_object(json.loads(as_text(text)))
    except (ValueError, RecursionError):
        return {}


def _command(value: Any) -> str:
    words = [as_text(word) for word in as_list(value)]
    if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):
        return words[2]
    return " ".join(words) or as_text(value)


def _exited(call: str, code: Any) -> Result:
    return Result(call, "cancelled" if code is None else "ok" if code == 0 else "failed")


def _patch(patch: str, folder: str) -> list[Event]:
    _, *pieces = _PATCHED.split(patch)
    return [
        Edit(posixpath.join(folder, path.strip()), hints_of(_PATCH_MARK.sub("", body)))
        for path, body in zip(pieces[::2], pieces[1::2], strict=True)
    ]


def _changes(call: str, item: Json) -> list[Event]:
    edits: list[Event] = []
    for path, change in as_object(item.get("changes")).items():
        diff = as_text(as_object(change).get("unified_diff"))
        edits.append(Edit(as_text(path), hints_of(_PATCH_MARK.sub("", diff))))
    applied = item.get("success", item.get("status", "completed") == "completed")
    return [*edits, Result(call, "ok" if applied else "cancelled")]
