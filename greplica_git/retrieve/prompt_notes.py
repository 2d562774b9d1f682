"""The notes that a hook adds to a prompt: likely places and claims, or none when unsure.

Listing the working tree would take longer than all the rest, so the word index is used as it was
last built, and only the results are checked against the files.
"""

from collections.abc import Collection, Iterator

from greplica_git.code.workspace import Workspace
from greplica_git.render import context_text, note_text
from greplica_git.render.note_text import Note
from greplica_git.retrieve.matching.places import RankedPlaces, read_regular_file
from greplica_git.retrieve.matching.relevance import RelevantMatches
from greplica_git.retrieve.matching.task import TaskSearch
from greplica_git.retrieve.served_objects import claim_result, top
from greplica_git.schema.code_symbols import FileSymbol
from greplica_git.store import search_db

_SEARCH_LIMIT, _MAX_MINED, _MAX_CLAIMS, _MAX_FILES = 12, 3, 5, 2
_MAX_TEXT_CHARS = 500
_MIN_SCORE_SHARE = 0.5  # Of the best claim's score.
_MIN_TOP_CHANCE, _MIN_OTHER_CHANCE = 0.6, 0.15  # The chance that a file is the one to change.
_SIGNATURE_LINES = 8  # Lines at the start of a symbol, in which its name is looked for.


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
    suggested = context_text.SuggestedPlaces(sure, list(places.symbols), [], places.files)
    named = [at for path in sure for at in suggested.symbols_in(path)]
    in_place = [at for at in named if _is_still_in_place(ws, at)]
    suggested = suggested._replace(symbols=in_place)
    paths = dict.fromkeys(at.file for at in in_place)
    notes = [Note(f"open {p}", note_text.PLACES_HEADING, suggested.entry(p)) for p in paths]
    return [*notes, *_claim_notes(ws, task, places)], is_missing or in_place != named


def _is_still_in_place(ws: Workspace, at: FileSymbol) -> bool:
    """Return whether a symbol's name is still at the lines where it was indexed."""
    lines = read_regular_file(ws.repo.root, at.file).split(b"\n")[at.chunk.first - 1 :]
    return at.chunk.name.rpartition(".")[2].encode() in b"".join(lines[:_SIGNATURE_LINES])


def _claim_notes(ws: Workspace, task: TaskSearch, places: RankedPlaces) -> Iterator[Note]:
    relevant, claims = RelevantMatches(task.matches, places, _MAX_MINED), task.matches.claims
    sure = [id for type, id in relevant.scores if type == "claim" and id not in relevant.unsure]
    if not sure:
        return
    from greplica_git.audit.verdicts import ClaimJudge

    judge, room = ClaimJudge(ws.tree), ws.settings.context_budget * context_text.BYTES_PER_TOKEN
    served = (claim_result(judge, claims[id], relevant.scores["claim", id]) for id in sure)
    best = top(filter(None, served), _MAX_CLAIMS)
    for item in best:
        text = context_text.claim_entry(item["object"], _MAX_TEXT_CHARS)
        room -= len(text)
        if item["score"] >= _MIN_SCORE_SHARE * best[0]["score"] and room >= 0:
            yield Note(item["object"]["id"], note_text.TASK_HEADING, text)
