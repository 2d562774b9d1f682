"""Working out what an ingest changes. Nothing here writes."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from greplica_git.code.tree import CommitTree
from greplica_git.git import log, trees
from greplica_git.git.repo import GitError
from greplica_git.ingest import folding, reading, upkeep
from greplica_git.ingest.anchoring import Anchorer
from greplica_git.ingest.batch import Batch
from greplica_git.ingest.claims import Drafter, source_id
from greplica_git.ingest.lines import HeadLines
from greplica_git.ingest.notes import Notes, Tracked
from greplica_git.ingest.walk import Walk
from greplica_git.ingest.window import Window
from greplica_git.schema.objects import CommitRecord, Edge, Source
from greplica_git.text.paths import is_source

if TYPE_CHECKING:
    from greplica_git.ingest.pulls import Pull


@dataclass
class Mined:
    sources: list[Source]
    evidence: list[Edge]
    records: list[CommitRecord]  # Oldest first.
    keys: dict[str, str]  # The copy key of each new commit.
    renames: dict[str, str]
    blobs: dict[str, str | None]  # The files that changed since the last ingest. None if gone.
    symbols: dict[str, list[str]]
    claims: dict[str, Tracked]  # New or restated.
    elsewhere: list[str] = field(default_factory=list)
    dropped: set[str] = field(default_factory=set)  # Dead commits, their sources and their claims.


def mine(
    tree: CommitTree,
    notes: Notes,
    chosen: Window,
    pulls: "list[Pull]",
    *,
    boundary: set[str],
    with_symbols: bool,
) -> Mined:
    assert tree.head
    head, anchorer = HeadLines(tree), Anchorer(tree)
    ids = reading.route(tree.repo, tree.head, chosen, notes.commits, pulls)
    with log.read(tree.repo, ids, bare=boundary) as commits:
        # Git is at work on the other core meanwhile.
        blobs = _changed_blobs(tree, notes)
        symbols = _symbols(tree, blobs) if with_symbols else {}
        keys = [key for commit, key in notes.commits.items() if commit not in chosen.dead]
        batch = Batch(Drafter(head, anchorer), notes.claims, keys)
        moves = _moves(tree, notes, blobs)
        walk = Walk(head, folding.chained(notes.renames, moves))
        shown = reading.with_bar(commits, len(ids), "Reading history")
        reading.read(shown, walk, batch, chosen, pulls)
    renames = {old: walk.latest(old) for old in (*moves, *walk.renames) if not tree.blob(old)}
    mined = Mined(
        batch.sources,
        list(batch.evidence.values()),
        _oldest_first(batch.records, chosen.new),
        batch.keys,
        {old: new for old, new in renames.items() if old != new},
        blobs,
        symbols,
        batch.drafted,
    )
    if notes.claims or chosen.dead:
        since = upkeep.Changes(
            set(blobs),
            folding.chained(notes.renames, mined.renames),
            walk.reverted,
            chosen.dead,
            notes.progress["elsewhere"],
        )
        _look_after(mined, notes, upkeep.Keeper(head, anchorer, since), chosen.dead)
    return mined


def _look_after(mined: Mined, notes: Notes, keeper: upkeep.Keeper, dead: set[str]) -> None:
    earlier = [tracked for id, tracked in notes.claims.items() if id not in mined.claims]
    if dead:
        orphans = {t["claim"]["id"] for t in earlier if t["commits"] and dead >= set(t["commits"])}
        mined.dropped = dead | set(map(source_id, dead)) | orphans
        earlier = [tracked for tracked in earlier if tracked["claim"]["id"] not in orphans]
    restated, mined.elsewhere = keeper.review(earlier)
    mined.claims |= restated


def _changed_blobs(tree: CommitTree, notes: Notes) -> dict[str, str | None]:
    now = {path: tree.blob(path) for path in tree.files()}
    changed = {path: blob for path, blob in now.items() if notes.blobs.get(path) != blob}
    return changed | {path: None for path in notes.blobs if path not in now}


def _symbols(tree: CommitTree, blobs: dict[str, str | None]) -> dict[str, list[str]]:
    paths = [path for path, blob in blobs.items() if blob]
    shown = reading.with_bar(paths, len(paths), "Reading files")
    return {path: list(tree.symbols(path)) if is_source(path) else [] for path in shown}


def _moves(tree: CommitTree, notes: Notes, blobs: dict[str, str | None]) -> dict[str, str]:
    """Renames between the last HEAD and this one, which after a switch no new commit shows."""
    if all(blobs.values()) or blobs.keys() <= notes.blobs.keys():
        return {}
    try:
        found = trees.since(tree.repo, notes.progress["head"], tree.head, renames=True)
    except GitError:
        return {}
    return {change.source: change.path for change in found if change.source != change.path}


def _oldest_first(records: list[CommitRecord], newest_first: list[str]) -> list[CommitRecord]:
    by_id = {record["id"]: record for record in records}
    return [by_id[commit] for commit in reversed(newest_first)]
