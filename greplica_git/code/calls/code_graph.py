"""Opening the code graph, and bringing it up to date with a tree first.

A `LinkReader` extracts each file's links alone, a `RouteResolver` follows them across files, and
`CodeGraphUpdate` keeps the result current. `CallerFinder` and `CoveringTestSearch` query it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from greplica_git.code import syntax
from greplica_git.code.calls import links
from greplica_git.code.calls.file_kinds import is_wanted
from greplica_git.code.tree import Tree
from greplica_git.code.tree_listing import Listing, TreeListing
from greplica_git.code.workspace import Workspace
from greplica_git.store import call_db
from greplica_git.store.call_db import CodeGraphDb

_GRAPH_VERSION = f"{links.LINKS_VERSION} {syntax.method('')}"


@contextmanager
def read(ws: Workspace, tree: Tree, started: Listing | None = None) -> Iterator[CodeGraphDb]:
    """Yield the code graph, updated to `tree`. Other processes in this worktree wait meanwhile."""
    present = TreeListing(ws, tree, started, is_wanted)

    def update(graph: CodeGraphDb) -> None:
        from greplica_git.code.calls.graph_update import CodeGraphUpdate
        from greplica_git.code.calls.link_cache import LinkCache

        CodeGraphUpdate(graph, LinkCache(ws, tree), present.blobs()).run()

    with call_db.open_code_graph(ws.store, _GRAPH_VERSION, present.inputs, update) as graph:
        for skip in graph.file.skips():
            tree.skips.add(skip)
        yield graph
