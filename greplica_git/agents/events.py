"""The one event stream that every agent's transcript becomes, and what the adapters share."""

import json
import posixpath
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from greplica_git.schema.objects import Json

# How the user's words reached the agent.
Manner = Literal["prompt", "answer", "rejection", "interrupt", "mid_turn"]

MAX_HINTS = 16
MAX_CHANGE = 8000  # Characters.
REMEMBERED = 20  # The length of any list that is saved with the cursor.
_DEFINITION = (
    r"\b(?:def|fn|func|function|fun|class|struct|interface|type|enum|trait) "
    r"(?:\([^()\n]{1,80}\) )?([A-Za-z_]\w{0,80})"
)
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"
PATCH_START = "*** Begin Patch"
# What other agents call the arguments of their file tools.
_USUAL_NAMES = {
    "file_path": ("notebook_path", "target_file", "filePath", "path"),
    "old_string": ("old_str", "oldString"),
    "new_string": ("new_str", "newString"),
    "replace_all": ("replaceAll", "allow_multiple"),
    "content": ("file_text",),
    "patch": ("patchText", "input"),
}

ToolKind = Literal["read", "edit", "shell"]


class Prompt(NamedTuple):
    """Text in the user's place. `sessions.passages` takes out what the user did not type."""

    text: str
    manner: Manner = "prompt"


class Reply(NamedTuple):
    text: str


class Command(NamedTuple):
    call: str
    text: str


class Read(NamedTuple):
    path: str


class Edit(NamedTuple):
    """An attempt to change a file, with `hints` at the place in it."""

    path: str
    hints: list[str]
    change: str = ""  # Lines that start with - or +, as far as the transcript has them.


class Result(NamedTuple):
    call: str
    outcome: Literal["ok", "failed", "cancelled"]


class Interrupt(NamedTuple):
    """The user stopped the agent or refused a call, and has not yet said why."""

    manner: Manner = "interrupt"


class Rollback(NamedTuple):
    """The user withdrew the latest turns."""

    turns: int


Event = Prompt | Reply | Command | Read | Edit | Result | Interrupt | Rollback


class Packed(NamedTuple):
    """A session that is kept in a database or a document, and not as lines of JSON."""

    id: str  # Empty if its file holds no other.
    folder: str
    stamp: str  # Changes whenever it does. Empty if its file's own will do.
    records: Callable[[], Iterable[Json]]  # They raise OSError. Later ones come last.


class Adapter:
    """Turns one transcript's records into events. Its attributes are saved with the cursor."""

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
        """Where a session was held, if that is kept beside its records and not in them."""
        return ""

    @staticmethod
    def unpack(file: Path) -> list[Packed]:
        """The sessions in a `.db` or `.json` file, if it is this agent's."""
        return []

    def read(self, record: Json) -> Iterator[Event]:
        raise NotImplementedError

    def flush(self) -> Iterator[Event]:
        """Events held back for a later record, which the end of the file releases."""
        return iter(())


# The formats are private and change without notice, so no field's type is taken on trust.


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def decoded(text: Any) -> Json | None:
    """The object in some JSON text."""
    try:
        value = json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """A string that can be stored: JSON allows half a surrogate pair, and SQLite does not."""
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else value.encode(errors="replace").decode()


def texts(content: Any) -> list[str]:
    """The text of a field that is either a string or a list of blocks."""
    if isinstance(content, str):
        return [as_text(content)]
    return [text for block in as_list(content) if (text := as_text(as_object(block).get("text")))]


def opening(file: Path) -> bytes:
    """Enough of a file to tell whose it is."""
    with file.open("rb") as opened:
        return opened.read(400)


def usual(arguments: Any) -> Json:
    """A tool's arguments, under the names that Claude Code gives them. Bare text is a patch."""
    given = as_object(arguments) or decoded(arguments) or {"patch": as_text(arguments)}
    renamed = {
        name: given[other]
        for name, others in _USUAL_NAMES.items()
        for other in reversed(others)
        if given.get(other) is not None
    }
    return renamed | given


def called(kind: ToolKind | None, call: str, arguments: Any) -> list[Event]:
    """What a call of a tool tries to do."""
    given = usual(arguments)
    path = as_text(given.get("file_path"))
    if kind == "shell":
        return [Command(call, as_text(given.get("command")))]
    if kind != "edit":
        return [Read(path)] if kind else []
    if patch := as_text(given.get("patch")):
        return patched(patch, "")
    changes = [given, *map(as_object, as_list(given.get("edits")))]
    keys = ("new_string", "old_string", "content")
    code = "\n".join(as_text(change.get(key)) for key in keys for change in changes)
    old, new = (as_text(changes[-1].get(key)) for key in ("old_string", "new_string"))
    return [Edit(path, hints_of(code), change_of(old, new or as_text(given.get("content"))))]


def patched(patch: str, folder: str) -> list[Event]:
    _, *pieces = re.split(_PATCHED, patch)
    files = zip(pieces[::2], pieces[1::2], strict=True)
    return [diffed(posixpath.join(folder, path.strip()), body) for path, body in files]


def diffed(path: str, diff: str) -> Event:
    return Edit(path, hints_of(re.sub(r"(?m)^(?:@@|[-+ ])", "", diff)), diff)


def rejected(said: str) -> Event:
    """The user refused a call, perhaps with these words."""
    return Prompt(said, "rejection") if said.strip() else Interrupt("rejection")


def exited(call: str, code: Any) -> Result:
    return Result(call, "cancelled" if code is None else "ok" if code == 0 else "failed")


def line_hint(line: str) -> str:
    """Stands for a line of code without holding it, since a line can be a secret."""
    return str(zlib.crc32("".join(line.split()).encode(errors="replace")))


def change_of(old: str, new: str) -> str:
    """An `Edit`'s change, from the text that it replaces and the text that it puts there."""
    sides = (("-", old[:MAX_CHANGE]), ("+", new[:MAX_CHANGE]))
    return "\n".join(sign + line for sign, text in sides for line in text.splitlines())


def hints_of(code: str) -> list[str]:
    """The names that edited code defines, and hints for its more telling lines."""
    code = code[:8000]
    lines = [line for line in code.split("\n") if len(line.strip()) >= 12]
    names = re.findall(_DEFINITION, code)[: MAX_HINTS // 2]
    return [*names, *map(line_hint, lines[: MAX_HINTS - len(names)])]
