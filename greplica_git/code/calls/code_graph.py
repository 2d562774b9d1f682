"""Opening the code graph, and bringing it up to date with a tree first.

A `LinkReader` extracts each file's links alone, a `RouteResolver` follows them across files, and
`CodeGraphUpdate` keeps the result current. `CallerFinder` and `CoveringTestSearch` query it.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext

from greplica_git.code import syntax
from greplica_git.code.calls import links
from greplica_git.code.calls.file_kinds import is_wanted
from greplica_git.code.tree import Tree
from greplica_git.code.tree_listing import TreeListing
from greplica_git.code.workspace import Workspace
from greplica_git.store import call_db
from greplica_git.store.call_db import CodeGraphDb

GRAPH_VERSION = f"{links.LINKS_VERSION} {syntax.method('')}"


@contextmanager
def read(
    ws: Workspace, tree: Tree, may_lag: Collection[str] = (), present: TreeListing | None = None
) -> Iterator[CodeGraphDb]:
    """Yield the code graph, updated to `tree`. Other processes in this worktree wait meanwhile.

    It is left as it is if it differs from that tree only in the files that `may_lag`.
    """
    present = present or TreeListing(ws, tree, is_wanted)
    with call_db.open_last_built(ws.store) if may_lag else nullcontext() as last:
        if last and not last.file.skips() and _behind(last, present).issubset(may_lag):
            yield last
            return

    def update(graph: CodeGraphDb) -> None:
        from greplica_git.code.calls.graph_update import CodeGraphUpdate
        from greplica_git.code.calls.link_cache import LinkCache

        CodeGraphUpdate(graph, LinkCache(ws, tree), present.blobs).run()

    with call_db.open_code_graph(ws.store, GRAPH_VERSION, present.inputs, update) as graph:
        for skip in graph.file.skips():
            tree.skips.add(skip)
        yield graph


def _behind(graph: CodeGraphDb, present: TreeListing) -> set[str]:
    """Return the files that a graph lacks, or has in another version."""
    known = graph.blobs()
    differing = {path for path, _ in known.items() ^ present.blobs.items()}
    return {path for path in differing if path in known or is_wanted(path)}
