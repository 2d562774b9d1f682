"""Parsing of an agent's tool call into the files that it reads and the text that it will write."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from greplica_git.agents.events import PATCH_START, ToolKind, normalise_arguments
from greplica_git.schema.objects import Json

_PATCH_FILE_HEADER = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)$"
_MAX_COMMAND_CHARS = 2000


class ToolRead(NamedTuple):
    path: str
    first: int = 1  # The range of lines.
    last: int | None = None


class ToolWrite(NamedTuple):
    path: str
    # From the text on disk to the new one, or to None if the tool will fail. Both have LF endings.
    # With no function, the tool has run, and the file on disk is its work.
    apply: Callable[[str], str | None] | None
    before: str | None = None  # The text that such a tool found, if the agent says. Else HEAD's.


FileUse = ToolRead | ToolWrite


def parse_call(kind: ToolKind | None, arguments: object) -> list[FileUse]:
    if kind == "shell":
        return parse_shell(normalise_arguments(arguments)["command"])
    return parse_file_tool(arguments) if kind else []


def parse_finished_edit(arguments: object, before: str | None = None) -> list[FileUse]:
    """Return the file change of an edit tool that has already run."""
    path = normalise_arguments(arguments).get("file_path")
    return [ToolWrite(path, None, before)] if path else []


def parse_file_tool(arguments: object) -> list[FileUse]:
    """Parse a file tool's arguments as a patch, replacements, a whole new text, or else a read."""
    given = normalise_arguments(arguments)
    if not (path := given.get("file_path")):
        return parse_patch(given.get("patch", ""))
    if "content" in given:
        return [ToolWrite(path, lambda _: _with_lf(given["content"]))]
    if "old_string" in given or "edits" in given:
        return [ToolWrite(path, partial(_apply_replacements, given.get("edits") or [given]))]
    first, last = given.get("view_range") or (given.get("start_line"), given.get("end_line"))
    first, size = max(1, int(first or given.get("offset") or 1)), int(given.get("limit") or 0)
    last = first + size - 1 if size > 0 else int(last or 0)
    return [ToolRead(path, first, last if last > 0 else None)]


def parse_patch(text: str) -> list[FileUse]:
    """Parse a patch in the format that starts with `*** Begin Patch`."""
    _, *pieces = re.split(_PATCH_FILE_HEADER, _with_lf(text))
    uses: list[FileUse] = []
    for action, path, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        lines = [line for line in body.strip("\n").split("\n") if line[:3] != "***"]
        if action == "Update" and not any(line[:1] in ("+", "-") for line in lines):
            uses.append(ToolRead(path))
        else:
            uses.append(ToolWrite(path, partial(_apply_patch, action, lines)))
    return uses


def parse_shell(command: str) -> list[FileUse]:
    """Return the lines that a command prints with `cat`, `nl`, `head` and `sed -n`."""
    if PATCH_START in command or not re.search(r"\b(?:cat|nl|head|sed)\b", command):
        return []
    from greplica_git.text.shell import pipelines_in

    found: list[FileUse] = []
    folder = ""
    for first, *rest in pipelines_in(command[:_MAX_COMMAND_CHARS]):
        if first[:1] == ["cd"] and len(first) == 2:
            folder = f"{first[1]}/" if first[1].startswith("/") else f"{folder}{first[1]}/"
        for read in _printed(first, rest):
            found.append(read if read.path[0] == "/" else read._replace(path=folder + read.path))
    return found


def _printed(first: list[str], rest: list[list[str]]) -> Iterator[ToolRead]:
    if first[:1] not in (["cat"], ["nl"], ["head"], ["sed"]):
        return
    whole = first[0] in ("cat", "nl")
    spans = _spans(rest[0]) if whole and rest else [(1, None)] if whole else _spans(first)
    for path in (word for word in first[1:] if not re.fullmatch(r"-.*|[\d,;p$]*", word)):
        yield from (ToolRead(path, *span) for span in spans)


def _spans(words: list[str]) -> list[tuple[int, int | None]]:
    text = " ".join(words[1:])
    if words[:1] == ["head"]:
        size = re.search(r"-n? ?(\d+)", text)
        return [(1, int(size[1]) if size else 10)]
    found = re.findall(r"(\d+)(?:,(\d+|\$))?p\b", text) if words[:2] == ["sed", "-n"] else []
    return [(int(first), None if last == "$" else int(last or first)) for first, last in found]


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _apply_replacements(edits: list[Json], text: str) -> str | None:
    for edit in edits:
        old, new = _with_lf(edit["old_string"]), _with_lf(edit.get("new_string", ""))
        if old not in text or (text and not old):
            return None
        text = text.replace(old, new, -1 if edit.get("replace_all") else 1)
    return text


def _apply_patch(action: str, patch: list[str], text: str) -> str | None:
    """Return the text with one file's patch applied, or None if a hunk does not match."""
    if action != "Update":
        return "".join(f"{line[1:]}\n" for line in patch if line.startswith("+"))
    chunks: list[tuple[str, list[str]]] = [("", [])]
    for line in patch:
        if line.startswith("@@"):
            chunks.append((line[2:].strip(), []))
        else:
            chunks[-1][1].append(line or " ")
    lines, at = text.split("\n"), 0
    for heading, body in chunks:
        stripped = [line.strip() for line in lines]
        if heading and heading in stripped[at:]:
            at = stripped.index(heading, at)
        old = [line[1:].strip() for line in body if line[0] != "+"]
        starts = (n for n in range(at, len(lines)) if stripped[n : n + len(old)] == old)
        if (start := next(starts, None) if old or not body else len(lines) - 1) is None:
            return None
        new = [line[1:] for line in body if line[0] != "-"]
        lines[start : start + len(old)], at = new, start + len(new)
    return "\n".join(lines)
