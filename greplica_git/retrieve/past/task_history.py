"""What `context` tells of earlier commits: reverted attempts at a task, and precedents for it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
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


@contextmanager
def earlier_commits(
    ws: Workspace, text: str, skip: Collection[str], *, diff: bool
) -> Iterator[Callable[[Mapping[str, float]], EarlierCommits]]:
    """Search history for a task, and yield a function from its files' chances to the answer.

    The search comes first so that it can run while git lists the working tree. Commits whose
    sources are in `skip` are left out.
    """
    with HistoryIndex(ws).as_ingested() as history:
        if not history:
            yield lambda _: EarlierCommits([], [])
            return
        hits = find_hits(history.db, text, history.mask, _MAX_LOOKUPS)
        tried = [
            c for c in reverted_attempts.like_task(history, hits) if source_id(c.id) not in skip
        ]

        def answer(chances: Mapping[str, float]) -> EarlierCommits:
            describer, title = CommitDescriber(ws, history), text.strip().partition("\n")[0]
            precedents = PrecedentFinder(history).find(title, hits, chances)
            alike = [commit for commit in precedents if source_id(commit.id) not in skip]
            found = describer.describe([*tried, *alike]) if tried or alike else []
            for commit, described in zip(alike, found[len(tried) :], strict=True) if diff else ():
                describer.add_diff(commit, described)
            return EarlierCommits(found[: len(tried)], found[len(tried) :])

        yield answer
