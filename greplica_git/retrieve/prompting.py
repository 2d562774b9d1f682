"""What a hook tells an agent of a prompt. When it is unsure, that is nothing."""

from collections.abc import Collection

from greplica_git.retrieve import packet
from greplica_git.retrieve.context import context
from greplica_git.text.notes import Note
from greplica_git.workspace import Workspace

_RESULTS, _MOST_CLAIMS, _MOST_FILES = 12, 5, 2
_LONGEST_TEXT = 500
_CLOSE = 0.5  # Of the best claim's score.
_SURE, _RUNNER_UP = 0.6, 0.15  # The chance that a file is the one to change.
_CHARACTERS_PER_TOKEN = 3.6


def on_prompt(ws: Workspace, prompt: str, skip: Collection[str]) -> tuple[list[Note], bool]:
    budget = ws.settings.context_budget
    found, opening, unsure, is_behind = context(ws, prompt, _RESULTS, budget, skip)
    likely = [path for path in opening.files if opening.chances.get(path, 0) >= _RUNNER_UP]
    is_sure = likely and opening.chances[likely[0]] >= _SURE and opening.symbols
    notes = [
        Note(f"open {path}", "Likely places for this task:", opening.entry(path))
        for path in (likely[:_MOST_FILES] if is_sure else ())
    ]
    served = [item for item in found["ranked_results"] if item["type"] == "claim"]
    claims = [item for item in served if item["object"]["id"] not in unsure][:_MOST_CLAIMS]
    room = budget * _CHARACTERS_PER_TOKEN
    for item in claims:
        text = packet.claim_entry(item["object"], _LONGEST_TEXT)
        if item["score"] >= _CLOSE * claims[0]["score"] and (room := room - len(text)) >= 0:
            notes.append(Note(item["object"]["id"], "What is known that bears on this task:", text))
    return notes, is_behind
