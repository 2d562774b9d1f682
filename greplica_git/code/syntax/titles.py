"""Test cases and suites that have a title and no name, as in `it("rounds up", ...)`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from greplica_git.code.syntax.forms import is_comment, is_text

if TYPE_CHECKING:
    from tree_sitter import Node

_TITLE = rb"""(?P<quote>["'`])(?P<title>(?:\\.|(?!(?P=quote))[^\\\n])++)(?P=quote)"""
TITLED = (
    rb"(?:[xf]?it|x?test|testWidgets|specify|scenario|x?describe|context|suite|group|property"
    rb"|t\.Run|Deno\.test)(?:\.\w++){0,3}(?:(?<=\w)\((?!\s*+[\"'`])(?s:.{0,2000}?)\)(?=\())?"
    rb"(?:\(\s*+| )" + _TITLE
)
MACROS = (
    rb"(?:(?:TYPED_)?TEST(?:_[FP])?\s*+\(\s*+(?P<suite>\w++),\s*+(?P<case>\w++)"
    rb"|(?:TEST_CASE|SCENARIO|SECTION|SUBCASE)\s*+\(\s*+" + _TITLE + rb")"
)
_BODY = rb"\{|=>|\bdo\b|\bfunction\b"


def tests(pattern: bytes, root: Node, code: bytes) -> Iterator[tuple[str, Node, list[Node]]]:
    """Each with its title, the node of that, and the nodes that make it up."""
    # With a line break first, the search skips from one line to the next.
    for found in re.finditer(rb"\n[ \t]*+(?P<start>)" + pattern, b"\n" + code):
        start, end = found.start("start") - 1, found.end() - 1
        node = root.descendant_for_byte_range(start, start + 1)
        if not node or node.start_byte != start or is_text(node.type) or is_comment(node.type):
            continue
        # The call goes on for as long as more of it starts on the line where a part ends.
        while (parent := node.parent) and parent.start_byte == start and not parent.is_error:
            after = node.next_sibling
            goes_on = not after or after.start_point.row == node.end_point.row
            if parent.parent is None or (node.end_byte >= end and not goes_on):
                break
            if node.end_byte > end and re.search(_BODY, code[end : node.end_byte]):
                break
            node = parent
        nodes = [node]
        if (after := node.next_named_sibling) and after.type == "compound_statement":
            nodes.append(after)  # To the C++ grammar, a macro's call and then a block.
        label = root.descendant_for_byte_range(end - 2, end - 1)
        if label and re.search(_BODY, code[end : nodes[-1].end_byte]):
            title = found["title"] or b"%b.%b" % (found["suite"], found["case"])
            text = re.sub(r"\\(['\"`])", r"\1", title.decode(errors="replace"))
            yield " ".join(text.split()), label, nodes
