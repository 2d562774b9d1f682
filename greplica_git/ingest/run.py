"""`git ingest` from start to end."""

import logging
from typing import TYPE_CHECKING, NamedTuple

from greplica_git.code.tree import CommitTree
from greplica_git.git import commits
from greplica_git.git import log as git_log
from greplica_git.ingest import window
from greplica_git.ingest.notes import MINER, Notes, Progress
from greplica_git.schema.objects import Json, Proposal, counts, no_objects
from greplica_git.store.mined import MinedLayer
from greplica_git.workspace import Workspace

if TYPE_CHECKING:
    from greplica_git.ingest.assembly import Assembly
    from greplica_git.ingest.pulls import Pull

log = logging.getLogger(__name__)

RESTRUCTURE_COMMITS = 50


class Options(NamedTuple):
    max_commits: int | None
    max_age: float | None
    full: bool
    prs: bool
    github_token: str | None


class _Plan(NamedTuple):
    assembly: "Assembly"
    progress: Progress
    changed: bool
    figures: Json


def preview(ws: Workspace, options: Options) -> Proposal:
    """What an ingest would add. It makes no folder, takes no lock and fills no cache."""
    head = _head(ws)
    plan = _plan(ws, head, options, writing=False) if head else None
    return plan.assembly.added() if plan else {"title": "Nothing new", "creates": no_objects()}


def ingest(ws: Workspace, options: Options) -> Json:
    result: Json = {"memory_commit": None, "created": counts(no_objects())}
    result |= {"commits": 0, "reanchored": 0, "set_aside": 0, "restored": 0}
    if not _head(ws):
        return result
    layer = _layer(ws)
    with ws.store.turn("ingest"):
        # HEAD may have moved during the wait for the turn.
        head = _head(ws)
        plan = _plan(ws, head, options, writing=True) if head else None
        if not plan or not plan.changed:
            return result
        result |= plan.figures | {"created": counts(plan.assembly.added()["creates"])}
        segment, notes = plan.assembly.file(plan.progress)
        layer.add(segment, notes, base=plan.assembly.is_base)
        result["memory_commit"] = segment["id"]
        del plan, segment, notes  # The graph's build needs the room.
        with ws.store.read():
            layer.sweep()
    return result


def _head(ws: Workspace) -> str | None:
    if not (head := ws.repo.head()):
        log.info("This repository has no commits yet, so there is nothing to mine.")
    return head


def _layer(ws: Workspace) -> MinedLayer:
    return MinedLayer(ws.store.folder / "mined")


def _plan(ws: Workspace, head: str, options: Options, *, writing: bool) -> _Plan | None:
    """None if there is plainly nothing to do."""
    boundary = commits.shallow_boundary(ws.repo)
    notes = Notes([]) if options.full else Notes.load(_layer(ws))
    if not boundary.issuperset(notes.progress["boundary"]):
        notes = Notes([])  # The clone was deepened, so a commit that had no diff now has one.
    before = notes.progress
    count = options.max_commits or ws.settings.ingest_max_commits
    limits = window.Limits(count, options.max_commits is not None, options.max_age)
    chosen = window.select(ws.repo, head, limits, notes.commits, before["tips"])
    _mention_limits(chosen, count, boundary)
    pulls, pull_state = _pulls(ws, head, notes, chosen, options)
    moved_on = bool(chosen.new or chosen.dead or pulls) or head != before["head"]
    if not moved_on and not before["elsewhere"] and pull_state == before["pulls"]:
        return None

    from greplica_git.ingest.helper import deriving

    waited = before["since_structure"] + len(chosen.new)
    restructure = waited >= RESTRUCTURE_COMMITS or chosen.older or not before["components"]
    with deriving(len(chosen.new) if restructure else 0) as derive:
        from greplica_git.ingest.assembly import Assembly
        from greplica_git.ingest.mining import mine

        tree = CommitTree(ws.repo, ws.cache_file if writing else None, head)
        mined = mine(tree, notes, chosen, pulls, boundary=boundary, with_symbols=writing)
        earlier = [
            (notes.claims[id], now) for id, now in mined.claims.items() if id in notes.claims
        ]
        assembly = Assembly(tree, notes, mined, derive if restructure else None)
    states = [(bool(was.get("aside")), bool(now.get("aside"))) for was, now in earlier]
    figures = {
        "commits": len(chosen.new),
        "reanchored": states.count((False, False)),
        "set_aside": states.count((False, True)),
        "restored": states.count((True, False)),
    }
    progress: Progress = {
        "miner": MINER,
        "head": head,
        "tips": chosen.tips,
        "boundary": sorted(boundary.intersection([*before["boundary"], *chosen.new])),
        "since_structure": 0 if restructure else waited,
        "components": assembly.components,
        "elsewhere": mined.elsewhere,
        "pulls": pull_state,
    }
    return _Plan(assembly, progress, moved_on or bool(mined.claims) or progress != before, figures)


def _mention_limits(chosen: window.Window, count: int, boundary: set[str]) -> None:
    if not boundary.isdisjoint(chosen.new):
        log.warning(
            "this is a shallow clone, and its oldest commit has no diff to mine; "
            "run `git fetch --unshallow` for the rest of its history"
        )
    if chosen.more:
        log.info("There are more than %s commits; --max-commits reads further back.", f"{count:,}")


def _pulls(
    ws: Workspace, head: str, notes: Notes, chosen: window.Window, options: Options
) -> tuple["list[Pull]", Json]:
    """The pull requests that are not yet mined, and where their fetching has got to."""
    if not options.prs:
        return [], notes.progress["pulls"]
    from greplica_git.ingest import pulls

    ids = window.reachable(ws.repo, head, {*notes.commits, *chosen.new})
    listed = [
        (commit.id, commit.time, commit.parents, commit.message.partition("\n")[0])
        for commit in git_log.headers(ws.repo, ids)
    ]
    fetched = pulls.fetch(
        ws.repo, ws.settings, options.github_token, listed, notes.progress["pulls"]
    )
    return fetched.pulls, fetched.state
