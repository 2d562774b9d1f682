"""What `context` tells of earlier commits: reverted attempts at a task, and precedents for it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from greplica_git.code.workspace import Workspace
from greplica_git.history.search.history_index import HistoryIndex
from greplica_git.retrieve.past import reverted_attempts
from greplica_git.retrieve.past.history_query import find_hits
from greplica_git.retrieve.past.past_commits import CommitDescriber
from greplica_git.retrieve.past.precedents import PrecedentFinder
from greplica_git.schema.objects import source_id
from greplica_git.schema.search_results import PastCommit

_MAX_LOOKUPS = 24  # A long report's later words would cost more time than they are worth.


class EarlierCommits(NamedTuple):
    attempts: list[PastCommit]
    precedents: list[PastCommit]


def earlier_commits(
    ws: Workspace, text: str, chances: Mapping[str, float], skip: Collection[str], *, diff: bool
) -> EarlierCommits:
    """Return a task's attempts and precedents, without those whose sources are in `skip`."""
    with HistoryIndex(ws).as_ingested() as history:
        if not history:
            return EarlierCommits([], [])
        hits = find_hits(history.db, text, history.mask, _MAX_LOOKUPS)
        describer = CommitDescriber(ws, history)
        title = text.strip().partition("\n")[0]
        tried, alike = (
            [commit for commit in some if source_id(commit.id) not in skip]
            for some in (
                reverted_attempts.like_task(history, hits),
                PrecedentFinder(history).find(title, hits, chances),
            )
        )
        found = describer.describe([*tried, *alike]) if tried or alike else []
        for commit, described in zip(alike, found[len(tried) :], strict=True) if diff else ():
            describer.add_diff(commit, described)
        return EarlierCommits(found[: len(tried)], found[len(tried) :])
