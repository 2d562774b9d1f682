"""Changes that were tried and reverted: those like a task, and those made to some code."""

import re
from collections.abc import Collection, Sequence

from greplica_git.code.workspace import Workspace
from greplica_git.history.search.history_index import HistoryIndex, SearchableHistory
from greplica_git.history.search.history_terms import term, words_of_name
from greplica_git.retrieve.past.commit_scores import best_matches
from greplica_git.retrieve.past.history_query import QueryHits
from greplica_git.retrieve.past.past_commits import CommitDescriber
from greplica_git.retrieve.target import CodeTarget
from greplica_git.schema.search_results import PastCommit
from greplica_git.store.history_db import SLOT_BITS, IndexedCommit, TermField

MAX_FOR_TASK, MAX_FOR_CODE = 2, 3
_MIN_TASK_SCORE = 0.4
_MAX_ATTEMPT_FILES = 40  # A wider commit was not an attempt at any one of its files.
_CODE_FIELDS = (TermField.SYMBOLS, TermField.ADDED, TermField.REMOVED, TermField.EDITED)


def like_task(history: SearchableHistory, hits: QueryHits) -> list[IndexedCommit]:
    """Return the abandoned attempts that match a task, by their own words or their reverts'."""
    log, found = history.reverts, list[IndexedCommit]()
    among = log.reverts.keys() | log.targets.keys()
    for commit, match in best_matches(history.db, hits.within(among), len(among)).items():
        if match.score >= _MIN_TASK_SCORE:
            found += history.db.commits(log.targets.get(commit.n, [commit.n])).values()
    return _abandoned(history, [*dict.fromkeys(found)], MAX_FOR_TASK)


def on_code(ws: Workspace, target: CodeTarget) -> list[PastCommit]:
    """Return the abandoned attempts on a folder, a file, or a symbol that holds some lines."""
    with HistoryIndex(ws).as_ingested() as history:
        if not history or not (reverted := history.reverts.reverts):
            return []
        describer = CommitDescriber(ws, history)
        parts = {p for p in history.lineage.changes_to([target.path]) if p >> SLOT_BITS in reverted}
        if target.is_part:
            parts &= _parts_naming(history, _innermost(target))
        found = history.db.commits({part >> SLOT_BITS for part in parts}).values()
        narrow = [commit for commit in found if commit.files <= _MAX_ATTEMPT_FILES]
        newest = sorted(narrow, key=lambda commit: commit.order, reverse=True)
        return describer.describe(
            _abandoned(history, newest, MAX_FOR_CODE), dict.fromkeys(parts, 1)
        )


def _abandoned(
    history: SearchableHistory, commits: Sequence[IndexedCommit], most: int
) -> list[IndexedCommit]:
    """Return the first of these commits that have not come back, and only one for each revert."""
    by_revert: dict[int, IndexedCommit] = {}
    for commit in commits:
        if len(by_revert) < most and (undoing := history.reverts.abandoned(commit)):
            by_revert.setdefault(undoing.revert.n, commit)
    return [*by_revert.values()]


def _innermost(target: CodeTarget) -> list[str]:
    """Return the unqualified names of the target's symbols, without the classes around them."""
    names = target.names or [*filter(None, [target.symbol])]
    inner = [name for name in names if not any(other.startswith(f"{name}.") for other in names)]
    return [re.split(r"\.|::", name)[-1] for name in inner]


def _parts_naming(history: SearchableHistory, names: Collection[str]) -> set[int]:
    """Return the parts that changed lines inside these symbols, or lines that name them."""
    whole = (term(word) for name in names for word in words_of_name(name)[-1:])
    fields = (history.db.parts(key, _CODE_FIELDS).values() for key in whole)
    return {part for found in fields for parts in found for part in parts}
