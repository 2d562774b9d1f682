"""The notes that a hook adds to a prompt: likely places and claims, or none when unsure.

Listing the working tree would take longer than all the rest, so the word index is used as it was
last built, and only the results are checked against the files.
"""

from collections.abc import Collection, Iterator

from greplica_git.code.workspace import Workspace
from greplica_git.render import context_text
from greplica_git.render.note_text import Note
from greplica_git.retrieve import served_objects
from greplica_git.retrieve.matching.places import RankedPlaces, read_or_empty
from greplica_git.retrieve.matching.relevance import RelevantMatches
from greplica_git.retrieve.matching.task import TaskSearch
from greplica_git.schema.code_symbols import FileSymbol
from greplica_git.store import search_db

_SEARCH_LIMIT, _MAX_MINED, _MAX_CLAIMS, _MAX_FILES = 12, 3, 5, 2
_MAX_TEXT_CHARS = 500
_MIN_SCORE_SHARE = 0.5  # Of the best claim's score.
_MIN_TOP_CHANCE, _MIN_OTHER_CHANCE = 0.6, 0.15  # The chance that a file is the one to change.
_SIGNATURE_LINES = 8  # Lines at the start of a symbol, in which its name is looked for.
_CHARACTERS_PER_TOKEN = 3.6


def on_prompt(ws: Workspace, prompt: str, skip: Collection[str]) -> tuple[list[Note], bool]:
    """Return the notes for a prompt, and whether the code's word index is out of date."""
    task = TaskSearch(ws, prompt, _SEARCH_LIMIT, skip)
    with search_db.open_last_built(ws.store) as indexed:
        places = task.locate(indexed, with_tests=False)
        is_missing = task.has_history and not indexed.count()
    if not places:
        return [], is_missing
    likely = [path for path, chance in places.files.items() if chance >= _MIN_OTHER_CHANCE]
    sure = likely[:_MAX_FILES] if likely and places.files[likely[0]] >= _MIN_TOP_CHANCE else []
    opening = context_text.SuggestedPlaces(sure, list(places.symbols), [], places.files)
    named = [at for path in sure for at in opening.symbols_in(path)]
    there = [at for at in named if _is_still_in_place(ws, at)]
    notes = [
        Note(
            f"open {path}",
            "Likely places for this task:",
            opening._replace(symbols=there).entry(path),
        )
        for path in dict.fromkeys(at.file for at in there)
    ]
    return [*notes, *_claim_notes(ws, task, places)], is_missing or there != named


def _is_still_in_place(ws: Workspace, at: FileSymbol) -> bool:
    """Return whether a symbol's name is still at the lines where it was indexed."""
    lines = read_or_empty(ws.repo.root, at.file).split(b"\n")[at.chunk.first - 1 :]
    return at.chunk.name.rpartition(".")[2].encode() in b"".join(lines[:_SIGNATURE_LINES])


def _claim_notes(ws: Workspace, task: TaskSearch, places: RankedPlaces) -> Iterator[Note]:
    bearing = RelevantMatches(task.matches, places, _MAX_MINED)
    sure = {
        id: score
        for (type, id), score in bearing.kept.items()
        if type == "claim" and id not in bearing.unsure
    }
    if not sure:
        return
    from greplica_git.audit.verdicts import ClaimJudge

    judge, room = ClaimJudge(ws.tree), ws.settings.context_budget * _CHARACTERS_PER_TOKEN
    served = (
        served_objects.claim_result(judge, task.matches.claims[id], score)
        for id, score in sure.items()
    )
    claims = [
        item
        for item in served_objects.top(filter(None, served), _MAX_CLAIMS)
        if item["type"] == "claim"
    ]
    for item in claims:
        text = context_text.claim_entry(item["object"], _MAX_TEXT_CHARS)
        if (
            item["score"] >= _MIN_SCORE_SHARE * claims[0]["score"]
            and (room := room - len(text)) >= 0
        ):
            yield Note(item["object"]["id"], "What is known that bears on this task:", text)
