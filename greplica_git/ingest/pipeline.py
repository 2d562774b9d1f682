"""The stages of `git ingest`. Each imports its code lazily, since most runs have no work."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

from greplica_git.code.tree import CommitTree
from greplica_git.ingest import Options
from greplica_git.ingest.notes import MISSING_SAMPLE, Notes, tracked
from greplica_git.ingest.sources import ClaimSource, commits, pulls, writings
from greplica_git.ingest.window import Window
from greplica_git.schema.objects import Proposal, counts, no_objects
from greplica_git.schema.results import Ingested
from greplica_git.store.mined import MinedLayer
from greplica_git.text.paths import is_source
from greplica_git.workspace import Workspace

if TYPE_CHECKING:
    from greplica_git.code.excluded import Excluded
    from greplica_git.ingest.findings import Findings
    from greplica_git.ingest.structure.background import Derive

log = logging.getLogger(__name__)
T = TypeVar("T")

# In order: a source can add evidence to the claims of those before it.
SOURCES: tuple[type[ClaimSource], ...] = (commits.Commits, pulls.Pulls, writings.Writings)
RESTRUCTURE_COMMITS = 50
_BAR_FROM = 200


def run(ws: Workspace, options: Options) -> Ingested | Proposal:
    """Ingest new history and return the counts, or for a dry run the proposal that it would add.

    A dry run makes no folder, takes no lock and fills no cache.
    """
    layer = ws.store.mined
    if not (head := ws.repo.head()):
        log.info("This repository has no commits yet, so there is nothing to mine.")
    if options.dry_run:
        from greplica_git.ingest.erasing import forget_in

        found = _mine(ws, layer, head, options) if head else None
        added: Proposal = (
            found.added() if found else {"title": "Nothing new", "creates": no_objects()}
        )
        forget_in(added["creates"], ws.store.unshared("forgetting"))
        return added
    if not head:
        return _store(ws, layer, None)
    with ws.store.turn("ingest"):
        # HEAD may have moved during the wait for the turn.
        found = _mine(ws, layer, head := ws.repo.head() or head, options)
        result = _store(ws, layer, found)
        if ws.store.followed() is not None:
            ws.store.follow(head)
        if result["memory_commit"]:
            with ws.store.read():
                layer.sweep()
            if found and not found.notes.files:  # Mined afresh, perhaps with more redacted.
                ws.store.drop_derived(keep_index=True)
    return result


def _mine(ws: Workspace, layer: MinedLayer, head: str, options: Options) -> "Findings | None":
    """Run the mining stages without writing the layer. Return None if nothing is new."""
    # 1. Recall where the last ingest stopped, and choose the commits to read.
    notes = Notes([]) if options.full else Notes.load(layer, ws.repo)
    patterns, stamp = notes.progress.get("exclude", []), notes.progress.get("excluded", "")
    at_head = cache(partial(_at_head, ws, head, options, stamp if notes.files else None))
    may_differ = head != notes.progress["head"] or patterns != list(ws.settings.ingest_exclude)
    if notes.files and may_differ and at_head()[1].stamp != stamp:
        notes = notes.afresh()  # Other paths are left out, so any commit may say something else.
    window = Window(ws, head, notes, options)

    # 2. Ask each source whether it has anything new.
    sources = [kind(ws, options, notes, window) for kind in SOURCES]
    news = [source.look() for source in sources]
    if not any(news) and head == notes.progress["head"] and not notes.progress["elsewhere"]:
        return None

    from greplica_git.codegraph.extending import extending
    from greplica_git.ingest.structure.background import deriving

    waited = notes.progress["since_structure"] + len(window.new)
    restructure = waited >= RESTRUCTURE_COMMITS or window.older or not notes.progress["components"]
    tree = CommitTree(ws.repo, None if options.dry_run else ws.cache_file, head)
    code_graph = nullcontext() if options.dry_run else extending(tree, notes.blobs)
    with deriving(len(notes.commits) + len(window.new) if restructure else 0) as derive, code_graph:
        from greplica_git.ingest import validation
        from greplica_git.ingest.tracking import upkeep

        # 3. Let the sources read the commits, in one pass, and then HEAD.
        tree, excluded = at_head()
        if not notes.files:
            tree.skips.clear_mining()
        found = _read(tree, excluded, notes, window, sources, with_symbols=not options.dry_run)
        if excluded:
            found.progress["exclude"] = list(ws.settings.ingest_exclude)
            found.progress["excluded"] = excluded.stamp

        # 4. Anchor earlier claims again, set them aside, or bring them back.
        upkeep.look_after(found, window.dead)
        for source in sources:
            source.conclude(found)
            source.save(found.progress)

        # 5. Now and then, work out components, flows and coupling afresh. Link claims to them.
        found.progress["since_structure"] = 0 if restructure else waited
        with tree.skips.guard("HEAD", "finding components", kind="commit"):
            _structure(found, derive if restructure else None)

    # 6. Pass the one validator, which takes each anchor's baseline. `_store` does the rest.
    validation.validate(found)
    upkeep.account(found)
    return found


def _at_head(
    ws: Workspace, head: str, options: Options, stamp: str | None
) -> tuple[CommitTree, "Excluded"]:
    """Return HEAD's tree and its exclusion rules. `stamp` identifies the last ingest's rules."""
    from greplica_git.code.excluded import Excluded
    from greplica_git.ingest.tracking.sides import ruling_tree

    rules = cache(lambda tree: Excluded(tree, ws.settings.ingest_exclude))
    ruling = tree = CommitTree(ws.repo, None if options.dry_run else ws.cache_file, head)
    if stamp is not None:
        ruling = ruling_tree(tree, stamp, lambda each: rules(each).stamp)
    if excluded := rules(ruling):
        tree.leave_out(excluded)
    return tree, excluded


def _read(
    tree: CommitTree,
    excluded: "Excluded",
    notes: Notes,
    window: Window,
    sources: list[ClaimSource],
    with_symbols: bool,
) -> "Findings":
    """Feed changed files and commits to the sources, recording blame and fixes in the same pass."""
    from greplica_git.git import log as git_log
    from greplica_git.ingest.findings import Findings
    from greplica_git.ingest.provenance.recorder import Recorder
    from greplica_git.ingest.provenance.tracing import IGNORE_FILE, ignore_blob
    from greplica_git.ingest.tracking.sides import ruling_tree
    from greplica_git.ingest.tracking.walk import Walk

    # With older commits, or other ones to ignore, any line may have another commit.
    before = notes.progress.get("ignored", notes.blobs.get(IGNORE_FILE, ""))
    ruling = ruling_tree(tree, before, ignore_blob) if notes.files else tree
    afresh = not notes.files or window.older or ignore_blob(ruling) != before
    needed = {commit for source in sources for commit in source.commits}
    route = window.mined() if afresh and notes.files else window.route(needed)
    missing = set(notes.progress.get("missing", ()))
    with git_log.read(tree.repo, route, bare=window.boundary, missing=missing) as history:
        # Git is at work on the other core meanwhile.
        found = Findings(tree, notes)
        changed = [path for path, blob in found.blobs.items() if blob and with_symbols]
        for path in _with_bar(changed, len(changed), "Reading files"):
            found.symbols[path] = list(tree.symbols(path)) if is_source(path) else []
            for source in sources:
                source.read_file(path, found)
        walk = Walk(found.head, notes, found.blobs, excluded)
        recorder = Recorder(found, window, afresh=afresh)
        for step in walk.steps(recorder.reading(_with_bar(history, len(route), "Reading history"))):
            for source in sources:
                with tree.skips.guard(step.commit.id, f"mining {source.name}", kind="commit"):
                    source.read_commit(step, found)
    found.renames, found.reverted = walk.renames(), walk.reverted
    found.progress.update({"head": window.head, "tips": window.tips, "boundary": window.boundary})
    found.progress.update({"depth": window.depth, "ignored": ignore_blob(ruling)})
    found.progress["missing"] = sorted(missing)[:MISSING_SAMPLE]
    for source in sources:
        source.finish(found)
    recorder.finish()
    return found


def _structure(found: "Findings", derive: "Derive | None") -> None:
    """Link claims to components, after deriving the structure afresh if `derive` is given."""
    from greplica_git.ingest import segments, structure

    to_link = found.claims
    if derive:
        from greplica_git.ingest.writings.summaries import summary

        derived = derive(found.tree.files(), segments.all_commits(found))
        for component in derived.components:
            if sentence := summary(found.tree, component):
                component["summary"] = sentence
        found.drop_structure()
        to_link = found.all_claims()
        found.claims |= {claim["id"]: tracked(claim, "structure") for claim in derived.claims}
        found.components = found.progress["components"] = derived.components
        found.flows = derived.flows
        found.link(derived.edges)
    claims = (linked["claim"] for linked in to_link.values())
    found.link(structure.about(claims, found.progress["components"]))


def _store(ws: Workspace, layer: MinedLayer, found: "Findings | None") -> Ingested:
    """Write the results to the mined layer as one file, and return the counts."""
    stored, added, upkeep = None, no_objects(), Counter[str]()
    if found and found.changes_anything():
        from greplica_git.ingest import segments

        added, upkeep = found.added()["creates"], found.upkeep
        stored = segments.write(layer, found, ws.store.unshared("forgetting"))
    return {
        "memory_commit": stored,
        "created": counts(added),
        "commits": len(found.commits) if found else 0,
        "reanchored": upkeep["reanchored"],
        "set_aside": upkeep["set_aside"],
        "restored": upkeep["restored"],
    }


def _with_bar(items: Iterable[T], total: int, label: str) -> Iterable[T]:
    """Wrap the items in a progress bar, if there are many and stderr is a terminal."""
    if total < _BAR_FROM or not (sys.stderr and sys.stderr.isatty()):
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total, console=Console(stderr=True), transient=True)
