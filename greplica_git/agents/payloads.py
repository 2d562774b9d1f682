"""Reading the JSON that an agent gives a hook."""

import os
import re
from pathlib import Path

from greplica_git.schema.objects import Json, digest

MAX_FILES = 3
_PATH_FIELDS = ("file_path", "notebook_path", "target_file", "path")
_PATCHED = re.compile(r"(?m)^\*\*\* (?:Update|Delete) File: (.+)")
_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")


def folder(payload: Json) -> Path:
    """Where the agent works. Cursor runs a user's hooks in its own folder, so ours comes last."""
    places = (
        payload.get("cwd"),
        os.environ.get("CURSOR_PROJECT_DIR") if from_cursor(payload) else None,
        *payload.get("workspace_roots", ()),
        os.environ.get("CLAUDE_PROJECT_DIR"),
    )
    return Path(_SLASH_BEFORE_DRIVE.sub("", next(filter(None, places), ".")))


def from_cursor(payload: Json) -> bool:
    return "cursor_version" in payload


def conversation(payload: Json) -> str | None:
    """A key for one context window. A subagent has its own."""
    session = payload.get("session_id") or payload.get("conversation_id")
    return digest(str(session), str(payload.get("agent_id"))) if session else None


def touched_files(payload: Json, root: Path) -> list[str]:
    """The repository's files that a tool call names."""
    given = payload["tool_input"]
    names = [given[field] for field in _PATH_FIELDS if given.get(field)]
    if payload.get("tool_name") == "apply_patch":
        names += _PATCHED.findall(given["command"])
    paths = ((folder(payload) / name.strip()).resolve() for name in dict.fromkeys(names))
    found = [path for path in paths if path.is_relative_to(root) and path.is_file()]
    return [path.relative_to(root).as_posix() for path in found[:MAX_FILES]]
