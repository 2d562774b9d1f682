"""The common event types that all transcripts are parsed into, and helpers for the parsers."""

import json
import posixpath
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from greplica_git.schema.objects import Json

# How the user's words reached the agent.
Delivery = Literal["prompt", "answer", "rejection", "interrupt", "mid_turn"]

MAX_HINTS = 16
_MAX_HINTED_CHARS = 8000
MAX_CHANGE_CHARS = 8000
MAX_SAVED_ITEMS = 20  # Bounds each list that is saved with a transcript's cursor.
_DEFINITION = (
    r"\b(?:def|fn|func|function|fun|class|struct|interface|type|enum|trait) "
    r"(?:\([^()\n]{1,80}\) )?([A-Za-z_]\w{0,80})"
)
_PATCH_FILE_HEADER = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"
PATCH_START = "*** Begin Patch"
# What other agents call the arguments of their file tools.
_ARGUMENT_ALIASES = {
    "file_path": ("notebook_path", "target_file", "filePath", "path"),
    "old_string": ("old_str", "oldString"),
    "new_string": ("new_str", "newString"),
    "replace_all": ("replaceAll", "allow_multiple"),
    "content": ("file_text",),
    "patch": ("patchText", "input"),
}

ToolKind = Literal["read", "edit", "shell"]


class Prompt(NamedTuple):
    """A user message, which may still contain injected or pasted text."""

    text: str
    delivery: Delivery = "prompt"


class Reply(NamedTuple):
    text: str


class ShellCommand(NamedTuple):
    call: str
    text: str


class FileRead(NamedTuple):
    path: str


class EditAttempt(NamedTuple):
    """An attempt to change a file, with `hints` that help to locate the change in it."""

    path: str
    hints: list[str]
    change: str = ""  # Lines that start with - or +, as far as the transcript has them.


class ToolResult(NamedTuple):
    call: str
    outcome: Literal["ok", "failed", "cancelled"]


class Interrupt(NamedTuple):
    """The user stopping the agent or refusing a tool call, with no reason given yet."""

    delivery: Delivery = "interrupt"


class Rollback(NamedTuple):
    """The user withdrawing the latest turns."""

    turns: int


TranscriptEvent = (
    Prompt | Reply | ShellCommand | FileRead | EditAttempt | ToolResult | Interrupt | Rollback
)
Events = Iterator[TranscriptEvent]


class PackedSession(NamedTuple):
    """A session stored in a database or a JSON document rather than as JSON lines."""

    id: str  # Empty if it is the only session in its file.
    folder: str
    stamp: str  # Changes whenever the session does. Empty to use the file's stamp.
    records: Callable[[], Iterable[Json]]  # Oldest first. May raise OSError.


class Adapter:
    """A parser from one transcript's records to events. Its attributes are saved between runs."""

    # Finds a session's folder, as the inside of a JSON string, without parsing its file.
    CWD = rb'"cwd": ?"((?:[^"\\]|\\.){1,4096})"'
    MOVES = False  # Whether a session that changes folder is filed under the new one.

    def __init__(self) -> None:
        self.session = self.cwd = self.branch = self.time = ""
        # What a copy of the current record, in a forked or resumed session, would share with it.
        self.marks: list[str] = []

    @staticmethod
    def recognises(record: Json) -> bool:
        raise NotImplementedError

    @staticmethod
    def folder_of(file: Path) -> str:
        """Return a session's working folder, if it is stored beside the transcript, or ""."""
        return ""

    @staticmethod
    def unpack(file: Path) -> list[PackedSession]:
        """Return the sessions in a `.db` or `.json` file, if the file is this agent's."""
        return []

    def read(self, record: Json) -> Events:
        raise NotImplementedError

    def flush(self) -> Events:
        """Yield, at the end of the file, the events held back for a later record."""
        return iter(())

    def mark_record(self, time: str, *ids: str) -> None:
        """Note the current record's time and ids, any of which may be empty."""
        self.time = time or self.time
        self.marks = [mark for mark in (time, *ids) if mark]


# The formats are private and change without notice, so no field's type is taken on trust.


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def parse_object(text: Any) -> Json | None:
    """Return the object that JSON text holds, or None if it holds anything else."""
    try:
        value = json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """Return a string with unpaired surrogates replaced for SQLite, or "" for a non-string."""
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else value.encode(errors="replace").decode()


def texts(content: Any) -> list[str]:
    """Return the texts of a field that is either a string or a list of content blocks."""
    if isinstance(content, str):
        return [as_text(content)]
    return [text for block in as_list(content) if (text := as_text(as_object(block).get("text")))]


def read_head(file: Path) -> bytes:
    """Return a file's first bytes, enough to tell which agent wrote it."""
    with file.open("rb") as opened:
        return opened.read(400)


def read_document(file: Path) -> Json:
    """Return the JSON object that fills a file, or raise OSError."""
    if not (document := parse_object(file.read_bytes())):
        raise OSError("it is not a whole JSON document")
    return document


def normalise_arguments(arguments: Any) -> Json:
    """Return a tool's arguments under Claude Code's names. Bare text is taken as a patch."""
    given = as_object(arguments) or parse_object(arguments) or {"patch": as_text(arguments)}
    renamed = {
        name: given[other]
        for name, others in _ARGUMENT_ALIASES.items()
        for other in reversed(others)
        if given.get(other) is not None
    }
    return renamed | given


def call_events(kind: ToolKind | None, call: str, arguments: Any) -> list[TranscriptEvent]:
    """Return the events for a call of a read, edit or shell tool."""
    given = normalise_arguments(arguments)
    path = as_text(given.get("file_path"))
    if kind == "shell":
        return [ShellCommand(call, as_text(given.get("command")))]
    if kind != "edit":
        return [FileRead(path)] if kind else []
    if patch := as_text(given.get("patch")):
        return patch_events(patch, "")
    changes = [given, *map(as_object, as_list(given.get("edits")))]
    keys = ("new_string", "old_string", "content")
    code = "\n".join(as_text(change.get(key)) for key in keys for change in changes)
    old, new = (as_text(changes[-1].get(key)) for key in ("old_string", "new_string"))
    change = format_change(old, new or as_text(given.get("content")))
    return [EditAttempt(path, edit_hints(code), change)]


def patch_events(patch: str, folder: str) -> list[TranscriptEvent]:
    _, *pieces = re.split(_PATCH_FILE_HEADER, patch)
    files = zip(pieces[::2], pieces[1::2], strict=True)
    return [diff_event(posixpath.join(folder, path.strip()), body) for path, body in files]


def diff_event(path: str, diff: str) -> TranscriptEvent:
    return EditAttempt(path, edit_hints(re.sub(r"(?m)^(?:@@|[-+ ])", "", diff)), diff)


def rejection_event(said: str) -> TranscriptEvent:
    """Return the event for a tool call that the user refused, with their words if any."""
    return Prompt(said, "rejection") if said.strip() else Interrupt("rejection")


def rewind(prompts: list[Any], position: int) -> Rollback:
    """Delete the saved prompts from `position` on, and return the event that withdraws them."""
    turns = len(prompts) - position
    del prompts[position:]
    return Rollback(turns)


def exit_result(call: str, code: Any) -> ToolResult:
    return ToolResult(call, "cancelled" if code is None else "ok" if code == 0 else "failed")


def line_hint(line: str) -> str:
    """Return a checksum to store in place of a line of code, which could hold a secret."""
    return str(zlib.crc32("".join(line.split()).encode(errors="replace")))


def format_change(old: str, new: str) -> str:
    """Format replaced and replacing text as lines that start with - and +."""
    sides = (("-", old[:MAX_CHANGE_CHARS]), ("+", new[:MAX_CHANGE_CHARS]))
    return "\n".join(sign + line for sign, text in sides for line in text.splitlines())


def edit_hints(code: str) -> list[str]:
    """Return the names that edited code defines, and checksums of its longer lines."""
    code = code[:_MAX_HINTED_CHARS]
    lines = [line for line in code.split("\n") if len(line.strip()) >= 12]
    names = re.findall(_DEFINITION, code)[: MAX_HINTS // 2]
    return [*names, *map(line_hint, lines[: MAX_HINTS - len(names)])]
