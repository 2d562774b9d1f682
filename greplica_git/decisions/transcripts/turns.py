"""Excerpts of the conversation around a candidate, for its reviewer. They are never shared."""

from difflib import unified_diff
from typing import Literal

from greplica_git.agents.events import MAX_CHANGE_CHARS
from greplica_git.schema.results import SessionTurn
from greplica_git.store.staging import DecisionCandidate
from greplica_git.text.secrets import redact

MAX_TURN_CHARS = 900
MAX_EDITS, MAX_EDIT_LINES = 2, 40
UNTRACKED_NOTICE = "(Git does not track this file, so the edit is not kept.)"


def make_turn(by: Literal["user", "agent"], text: str, around: str = "") -> SessionTurn:
    """Return a turn of already redacted text, cut to the part near `around` if it is long."""
    middle = max(text.find(around), 0) + len(around) // 2
    start = max(0, min(middle - MAX_TURN_CHARS // 2, len(text) - MAX_TURN_CHARS))
    part = text[start : start + MAX_TURN_CHARS].strip()
    return {"by": by, "text": "…" * (start > 0) + part + "…" * (start + MAX_TURN_CHARS < len(text))}


def with_latest(turns: list[SessionTurn], new: SessionTurn) -> list[SessionTurn]:
    """Return the turns with `new` appended, in place of its speaker's earlier ones."""
    return [*(turn for turn in turns if turn["by"] != new["by"]), new]


def add_reply(candidate: DecisionCandidate, reply: str) -> bool:
    """Add the agent's first reply to a user's candidate unless an edit came first; say if added."""
    turns = candidate.get("turns", [])
    if is_first := bool(turns) and turns[-1]["by"] == candidate["by"] == "user":
        turns.append(make_turn("agent", reply))
    return is_first


def add_edit(candidate: DecisionCandidate, file: str, change: str | None) -> None:
    """Add a later edit to a candidate's turns. `change` is None if git does not track the file."""
    turns = candidate.setdefault("turns", [])
    if sum("file" in turn for turn in turns) < MAX_EDITS:
        text = UNTRACKED_NOTICE if change is None else _redacted_diff(change)
        turns.append({"by": "agent", "text": text, "file": file})


def _redacted_diff(change: str) -> str:
    """Format a change as a short diff, redacting each side as code without its - and + signs."""
    change = change[: 3 * MAX_CHANGE_CHARS]
    lines = [line for line in change.split("\n") if not line.startswith(("@@", "***"))]
    old, new = (
        redact("\n".join(line[1:] for line in lines if line[:1] in (" ", sign))).splitlines()
        for sign in "-+"
    )
    diff = [line[:200] for line in unified_diff(old, new, n=2, lineterm="")][3:]
    return "\n".join(diff[:MAX_EDIT_LINES] + ["…"] * (len(diff) > MAX_EDIT_LINES))
