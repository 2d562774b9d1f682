"""Finding a file's comments and docstrings, querying the tree only where one could start."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import is_comment
from greplica_git.code.syntax.parsed_file import CommentPlace

if TYPE_CHECKING:
    from tree_sitter import Node

_START = rb"""/[/*]|#|--|\"\"\"|'''"""


def comments(root: Node, source: bytes) -> list[CommentPlace]:
    """Return each comment's offsets and lines, merging consecutive line comments."""
    found: list[CommentPlace] = []
    pattern, at, line, counted, joins = re.compile(_START), 0, 1, 0, False
    while mark := pattern.search(source, at):
        start, at = mark.span()
        if not (node := _comment_at(root, start, at)):
            continue
        start, at = node.start_byte, max(at, node.end_byte)
        end = at - (source[at - 1 : at] == b"\n")
        line, counted = line + source.count(b"\n", counted, start), start
        margin = source[max(0, start - 200) : start]
        is_line = mark[0] in (b"//", b"#", b"--") and not margin.rpartition(b"\n")[2].strip()
        last = line + source.count(b"\n", start, end)
        if is_line and joins and found[-1][3] == line - 1:
            found[-1] = found[-1][0], end, found[-1][2], last
        else:
            found.append((start, end, line, last))
        joins = is_line
    return found


def _comment_at(root: Node, start: int, end: int) -> Node | None:
    """Return the comment or docstring node that starts with this byte range, if any."""
    node = root.named_descendant_for_byte_range(start, end)
    if node and node.type == "string_start" and (string := node.parent):
        statement = string.parent
        is_statement = statement and statement.type == "expression_statement"
        return string if is_statement else None
    return node if node and is_comment(node.type) and node.start_byte == start else None
