"""The Kuzu graph: a typed projection of the index, for traversals and whole-graph reads.

This is the only package that imports Kuzu. Its child processes import it too, so it starts with
nothing else loaded.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from greplica_git.graph.graph_queries import GraphReader
    from greplica_git.store.store import Store


@contextmanager
def read(store: "Store", *, rebuild: bool = False) -> Iterator["GraphReader"]:
    """Yield this worktree's current graph. With `rebuild`, rebuild it and the index first."""
    from greplica_git.graph import engine, projection
    from greplica_git.graph.graph_queries import GraphReader

    with (
        projection.file(store, rebuild=rebuild) as path,
        engine.connect(path, read_only=True) as query,
    ):
        yield GraphReader(query)
