"""Rewrites that undo what rustfmt changes."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import COMMA, Forms, NormalForm, branch, tidy
from greplica_git.code.syntax.rewrites import strings
from greplica_git.code.syntax.rewrites.common import COMMON, each, in_order, named, number, sorting

if TYPE_CHECKING:
    from tree_sitter import Node

_JUMPS = ("return_expression", "break_expression", "continue_expression")
_BAR = NormalForm("", "|")


def _string(node: Node, parts: Forms) -> Forms:
    """Reduce a string to its value. A backslash at a line's end drops the next indentation."""

    def cook(text: str) -> str:
        return strings.unescape(re.sub(r"(\\[^\n])|\\\n\s*", r"\1", text))

    value = strings.read(parts, strings.raw if node.type.startswith("raw") else cook)
    prefix = (node.text or b"")[:1]
    if prefix in b'"r':
        return value
    return [branch("prefixed", [NormalForm("", chr(prefix[0])), *value])]


def _statement(node: Node, parts: Forms) -> Forms:
    """Keep a statement distinct from a value, except for a jump, which has none to discard."""
    if len(parts) == 1 or parts[0].kind in _JUMPS:
        return parts[:1]
    return [branch(node.type, tidy(parts))]


def _braces_optional(node: Node, parts: Forms) -> Forms:
    """Drop the optional braces around the body of a closure or a match arm."""
    *head, body = tidy(parts)
    while body.kind == "block" and len(body.parts) == 3:
        body = body.parts[1]
    return [branch(node.type, [*head, body])]


def _alternatives(node: Node, parts: Forms) -> Forms:
    return parts[1:] if parts[0] == _BAR else [branch(node.type, parts)]


def _field(node: Node, parts: Forms) -> Forms:
    """Treat `Point { x: x }` as `Point { x }`."""
    if len(parts) == 3 and parts[0].text == parts[2].text:
        return [branch("shorthand_field_initializer", parts[2:])]
    return [branch(node.type, parts)]


def _uses(node: Node, parts: Forms) -> Forms:
    return [branch(node.type, in_order(named(parts)))]


def _tokens(node: Node, parts: Forms) -> Forms:
    """Drop the braces of closures and match arms in a macro's unparsed arguments."""
    tokens: Forms = []
    for part in tidy(parts):
        after_head = tokens and tokens[-1].text in ("|", "||", "=>")
        if after_head and part.kind == node.type and part.parts[0].text == "{":
            tokens += [*part.parts[1:-1], COMMA]
        elif part != COMMA or tokens[-1:] != [COMMA]:
            tokens.append(part)
    return [branch(node.type, tidy(tokens))]


RUST = COMMON | {
    **each("string_literal raw_string_literal", _string),
    **each("integer_literal float_literal", number),
    **each("match_arm closure_expression", _braces_optional),
    **each("source_file declaration_list block", sorting("use_declaration mod_item")),
    "expression_statement": _statement,
    "or_pattern": _alternatives,
    "field_initializer": _field,
    "use_list": _uses,
    "token_tree": _tokens,
}
