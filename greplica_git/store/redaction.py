"""Replacing secrets or forgotten phrases in the text fields of a stored object."""

import re
from collections.abc import Callable, Collection, Container
from typing import Any

from greplica_git.schema.objects import FORGOTTEN, MemoryCommit, baselines_of
from greplica_git.text.secrets import redact

# Identifiers and paths, which must keep pointing where they did. Baselines come redacted.
_UNREDACTED_KEYS = {
    *("id", "from_id", "to_id", "claim", "session", "branch", "marks", "history", "event"),
    *("code_anchors", "code_anchor", "placement", "placements", "undoes"),
    *("files", "file", "cwd", "before", "after"),
    *("kind", "truth", "intent", "origin", "status", "from_type", "to_type"),  # Fixed words.
}


def redacted(value: Any, verbatim: Container[str] = _UNREDACTED_KEYS) -> Any:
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


def redact_baselines(commit: MemoryCommit) -> None:
    for baseline in baselines_of(commit):
        if "text" in baseline:
            baseline["text"] = redacted(baseline["text"])


def reword(value: Any, keys: Container[str], change: Callable[[str], str]) -> None:
    """Apply `change`, in place and at any depth, to the strings and lists under `keys`."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if key in keys and isinstance(item, str):
            value[key] = change(item)
        elif key in keys and isinstance(item, list):
            value[key] = [change(each) if isinstance(each, str) else each for each in item]
        elif isinstance(item, dict | list):
            reword(item, keys, change)


def erase(value: Any, keys: Container[str], phrases: Collection[str]) -> None:
    """Replace these phrases with `[FORGOTTEN]`, in place, in the text under `keys`."""
    pattern = phrase_pattern(phrases)
    reword(value, keys, lambda text: pattern.sub(FORGOTTEN, text))


def phrase_pattern(phrases: Collection[str]) -> re.Pattern[str]:
    """Return a regex for any of the phrases as whole words, ignoring case and spacing."""
    spelled = {r"\s+".join(map(re.escape, phrase.strip(" .").split())) for phrase in phrases}
    longest_first = sorted(filter(None, spelled), key=len, reverse=True) or ["(?!)"]
    return re.compile(rf"(?i)(?<!\w)(?:{'|'.join(longest_first)})(?!\w)")
