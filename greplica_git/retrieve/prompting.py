"""The notes that a hook adds to a prompt: likely places and claims, or none when unsure.

Listing the working tree would take longer than all the rest, so the word index is used as it was
last built, and only the results are checked against the files.
"""

from collections.abc import Collection, Iterator

from greplica_git.retrieve import packet, results
from greplica_git.retrieve.bearing import Bearing
from greplica_git.retrieve.places import Located, Places, content
from greplica_git.retrieve.task import Task
from greplica_git.store import words
from greplica_git.text.notes import Note
from greplica_git.workspace import Workspace

_RESULTS, _MOST_MINED, _MOST_CLAIMS, _MOST_FILES = 12, 3, 5, 2
_LONGEST_TEXT = 500
_CLOSE = 0.5  # Of the best claim's score.
_SURE, _RUNNER_UP = 0.6, 0.15  # The chance that a file is the one to change.
_HEADING = 8  # Lines at the start of a symbol, in which its name is looked for.
_CHARACTERS_PER_TOKEN = 3.6


def on_prompt(ws: Workspace, prompt: str, skip: Collection[str]) -> tuple[list[Note], bool]:
    """Return the notes for a prompt, and whether the code's word index is out of date."""
    task = Task(ws, prompt, _RESULTS, skip)
    with words.as_it_was(ws.store) as indexed:
        places = task.locate(indexed, with_tests=False)
        is_missing = task.has_history and not indexed.count()
    if not places:
        return [], is_missing
    likely = [path for path, chance in places.files.items() if chance >= _RUNNER_UP]
    sure = likely[:_MOST_FILES] if likely and places.files[likely[0]] >= _SURE else []
    opening = packet.Opening(sure, list(places.symbols), [], places.files)
    named = [at for path in sure for at in opening.inside(path)]
    there = [at for at in named if _is_there(ws, at)]
    notes = [
        Note(
            f"open {path}",
            "Likely places for this task:",
            opening._replace(symbols=there).entry(path),
        )
        for path in dict.fromkeys(at.file for at in there)
    ]
    return [*notes, *_claims(ws, task, places)], is_missing or there != named


def _is_there(ws: Workspace, at: Located) -> bool:
    """Return whether a symbol's name is still at the lines where it was indexed."""
    lines = content(ws.repo.root, at.file).split(b"\n")[at.chunk.first - 1 :]
    return at.chunk.name.rpartition(".")[2].encode() in b"".join(lines[:_HEADING])


def _claims(ws: Workspace, task: Task, places: Places) -> Iterator[Note]:
    bearing = Bearing(task.matches, places, _MOST_MINED)
    sure = {
        id: score
        for (type, id), score in bearing.kept.items()
        if type == "claim" and id not in bearing.unsure
    }
    if not sure:
        return
    from greplica_git.audit.verdicts import Judge

    judge, room = Judge(ws.tree), ws.settings.context_budget * _CHARACTERS_PER_TOKEN
    served = (results.served(judge, task.matches.claims[id], score) for id, score in sure.items())
    claims = [
        item for item in results.top(filter(None, served), _MOST_CLAIMS) if item["type"] == "claim"
    ]
    for item in claims:
        text = packet.claim_entry(item["object"], _LONGEST_TEXT)
        if item["score"] >= _CLOSE * claims[0]["score"] and (room := room - len(text)) >= 0:
            yield Note(item["object"]["id"], "What is known that bears on this task:", text)
