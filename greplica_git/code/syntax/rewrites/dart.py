"""Rewrites that undo what `dart format` changes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import Forms, NormalForm
from greplica_git.code.syntax.rewrites import strings
from greplica_git.code.syntax.rewrites.common import COMMON, each, exact, number, without

if TYPE_CHECKING:
    from tree_sitter import Node


def _string(node: Node, parts: Forms) -> Forms:
    """Reduce adjacent string literals, which the grammar makes one node, to their value."""
    pieces: Forms = []
    opening = ""
    for part in parts:
        if not opening:
            opening = "" if part.kind else part.text
        elif not part.kind and part.text == opening.removeprefix("r"):
            opening = ""
        elif part.kind == "template_substitution":
            pieces.append(part)
        else:
            text = strings.source_text(part)
            value = text if opening[0] == "r" else strings.unescape(text)
            pieces.append(NormalForm("string", value))
    return strings.literal(pieces)


DART = COMMON | {
    **each("decimal_integer_literal hex_integer_literal decimal_floating_point_literal", number),
    **each("enum_body optional_formal_parameters", without(",")),
    "string_literal": _string,
    "for_loop_parts": exact,
}
