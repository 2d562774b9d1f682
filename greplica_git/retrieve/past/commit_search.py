"""The `git search` query: the commits that match some words, or that may have caused a symptom."""

from collections.abc import Sequence
from typing import NamedTuple

from greplica_git.code.workspace import Workspace
from greplica_git.git import commits, tags
from greplica_git.history.search.history_index import HistoryIndex, SearchableHistory
from greplica_git.render import search_text
from greplica_git.retrieve.past.commit_scores import CommitMatch, best_matches
from greplica_git.retrieve.past.history_query import QueryHits, find_hits
from greplica_git.retrieve.past.past_commits import CommitDescriber
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.search_results import FoundCommit, MatchPlace, SearchResult
from greplica_git.store.history_db import SLOT_BITS, IndexedCommit, TermField

_MIN_CANDIDATES = 400
_MAX_RENAMES_FOLLOWED = 30  # For one word. More are a folder that moved, which says little.
_MAX_DIFFS = 3
_PLACES: dict[TermField, MatchPlace] = {
    TermField.SUBJECT: "message",
    TermField.BODY: "message",
    TermField.NOTICES: "changelog",
    TermField.CHANGELOG: "changelog",
    TermField.PATH: "paths",
    TermField.TESTS: "tests",
    TermField.SYMBOLS: "symbols",
    TermField.ADDED: "added",
    TermField.REMOVED: "removed",
    TermField.EDITED: "added",
    TermField.LINES: "lines",
}


class SearchOptions(NamedTuple):
    since: str | None
    until: str | None
    paths: Sequence[str]
    suspects: bool
    limit: int
    diff: bool


def search(ws: Workspace, text: str, options: SearchOptions) -> SearchResult:
    if not text.strip():
        raise GreplicaError("the query is empty; give some words to search for")
    base = None if options.since is None else _commit(ws, "--since", options.since)
    head = ws.repo.head()
    tip = head if options.until is None else _commit(ws, "--until", options.until)
    if not tip:
        return _result(text, [], 0, options)
    is_bounded = base or tip != head
    ids = commits.latest(ws.repo, tip, base, ws.settings.ingest_max_commits) if is_bounded else []
    # Where HEAD has the range, what came later is known too: a revert, or a file's new name.
    latest = head if head and (tip == head or ws.repo.is_ancestor(tip, head)) else tip
    pointers = None
    if options.suspects:
        from greplica_git.retrieve.past import suspects

        pointers = suspects.locate(ws, text)
    with HistoryIndex(ws).complete(latest, ids) as history:
        scope = set(history.db.numbers(ids).values()) if is_bounded else history.numbers()
        parts = history.lineage.changes_to(options.paths) if options.paths else None
        if parts is not None:
            scope &= {part >> SLOT_BITS for part in parts}
        hits = find_hits(history.db, text, history.mask)
        _follow_renames(history, hits)
        hits = hits.within(scope)
        if pointers:
            ranked = suspects.SuspectFinder(history, scope).find(hits, pointers)
        else:
            matches = best_matches(history.db, hits, max(_MIN_CANDIDATES, options.limit), parts)
            ranked = _attempts_first(history, matches, scope)
        found = _describe(ws, history, dict([*ranked.items()][: options.limit]), options)
    return _result(text, found, len(scope), options)


def _commit(ws: Workspace, flag: str, revision: str) -> str:
    if not (commit := ws.repo.commit(revision)) or commit.startswith("^"):
        raise GreplicaError(
            f"there is no commit {revision!r}; give {flag} a tag, a branch or a commit"
        )
    return commit


def _follow_renames(history: SearchableHistory, hits: QueryHits) -> None:
    """Count a word of a file's later name as a word of its path in earlier commits."""
    for one in hits.terms:
        if 0 < len(renames := {*one.parts.get(TermField.NEW_NAME, ())}) <= _MAX_RENAMES_FOLLOWED:
            changes = history.db.changes({part >> SLOT_BITS for part in renames}).values()
            paths = {c.path for some in changes for c in some if c.part in renames and c.source}
            earlier = history.lineage.changes_to(paths)
            one.parts[TermField.PATH] = [*{*one.parts.get(TermField.PATH, ()), *earlier}]


def _attempts_first(
    history: SearchableHistory, matches: dict[IndexedCommit, CommitMatch], scope: set[int]
) -> dict[IndexedCommit, CommitMatch]:
    """Put what a revert undid before that revert, even if only the revert matches."""
    ranked: dict[IndexedCommit, CommitMatch] = {}
    for commit, match in matches.items():
        undone = [n for n in history.reverts.targets.get(commit.n, ()) if n in scope]
        for attempt in history.db.commits(undone[-1:]).values():
            own = matches.get(attempt, match._replace(fields=set(), files={}))
            ranked.setdefault(attempt, own._replace(score=match.score))
        ranked.setdefault(commit, match)
    return ranked


def _describe(
    ws: Workspace,
    history: SearchableHistory,
    ranked: dict[IndexedCommit, CommitMatch],
    options: SearchOptions,
) -> list[FoundCommit]:
    matching = {part: score for match in ranked.values() for part, score in match.files.items()}
    releases = tags.first_tags(ws.repo, {commit.id: commit.time for commit in ranked})
    describer = CommitDescriber(ws, history)
    tests = describer.tests([*ranked])
    found, diffs = [], 0
    for commit, past in zip(ranked, describer.describe([*ranked], matching), strict=True):
        if options.diff and diffs < _MAX_DIFFS:
            diffs += describer.add_diff(commit, past)
        match = ranked[commit]
        undone = history.db.commits(history.reverts.targets.get(commit.n, ()))
        places = dict.fromkeys(place for field, place in _PLACES.items() if field in match.fields)
        found.append(
            FoundCommit(
                **past,
                score=round(match.score, 3),
                matched=[*places],
                reverts=[target.id for target in undone.values()],
                tests=tests[commit.id],
                release=releases.get(commit.id),
            )
        )
    return found


def _result(
    text: str, found: list[FoundCommit], searched: int, options: SearchOptions
) -> SearchResult:
    write = search_text.suspects_page if options.suspects else search_text.matches_page
    markdown = write(text, found, searched)
    return SearchResult(
        commits=found, searched=searched, suspects=options.suspects, markdown=markdown
    )
