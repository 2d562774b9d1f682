"""Redacting all the words of a stored object."""

from collections.abc import Container
from typing import Any

from greplica_git.text.secrets import redact

# Identifiers and paths, which must keep pointing where they did. Baselines come redacted.
_VERBATIM = {
    *("id", "from_id", "to_id", "claim", "session", "branch", "marks", "history", "event"),
    "undoes",
    *("kind", "truth", "intent", "origin", "status", "from_type", "to_type"),  # Fixed words.
    *(
        "code_anchors",
        "code_anchor",
        "placement",
        "placements",
        "files",
        "file",
        "cwd",
        "before",
        "after",
    ),
}


def redacted(value: Any, verbatim: Container[str] = _VERBATIM) -> Any:
    if isinstance(value, str):
        return redact(value.encode(errors="replace").decode())
    if isinstance(value, list):
        return [redacted(item, verbatim) for item in value]
    if isinstance(value, dict):
        return {
            key: item if key in verbatim else redacted(item, () if key == "metadata" else verbatim)
            for key, item in value.items()
        }
    return value
