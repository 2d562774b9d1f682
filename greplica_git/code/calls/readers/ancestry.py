"""Parent lookup in a syntax tree, at a cost that does not grow with the node's depth."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node


class ParentFinder:
    """A parent lookup that resumes from its last path; tree-sitter's restarts at the root."""

    def __init__(self, root: Node) -> None:
        self._path = [root]  # Down to the parent that was last asked for.

    def parent(self, node: Node | None) -> Node | None:
        if node is None:
            return None
        path, (start, end) = self._path, node.byte_range
        while len(path) > 1:
            first, last = path[-1].byte_range
            # A node with the same extent can be above it or below it.
            if first <= start and end <= last and last - first > end - start:
                break
            path.pop()
        while (child := path[-1].child_with_descendant(node)) and child != node:
            path.append(child)
        return path[-1] if child else node.parent
