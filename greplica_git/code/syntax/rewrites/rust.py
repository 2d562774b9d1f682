"""Rewrites that undo what rustfmt changes."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import COMMA, NormalForm, branch, tidy
from greplica_git.code.syntax.rewrites import strings
from greplica_git.code.syntax.rewrites.common import COMMON, each, in_order, named, number, sorting

if TYPE_CHECKING:
    from tree_sitter import Node

_JUMPS = ("return_expression", "break_expression", "continue_expression")
_BAR = NormalForm("", "|")


def _string(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Reduce a string to its value. A backslash at a line's end drops the next indentation."""

    def cook(text: str) -> str:
        return strings.unescape(re.sub(r"(\\[^\n])|\\\n\s*", r"\1", text))

    plain = (node.text or b"")[:1] in b'"r'
    value = strings.read(parts, strings.raw if node.type.startswith("raw") else cook)
    return (
        value
        if plain
        else [branch("prefixed", [NormalForm("", chr((node.text or b"?")[0])), *value])]
    )


def _statement(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Keep a statement distinct from a value, except for a jump, which has none to discard."""
    if len(parts) == 1 or parts[0].kind in _JUMPS:
        return parts[:1]
    return [branch(node.type, tidy(parts))]


def _braces_optional(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Drop the optional braces around the body of a closure or a match arm."""
    *head, body = tidy(parts)
    while body.kind == "block" and len(body.parts) == 3:
        body = body.parts[1]
    return [branch(node.type, [*head, body])]


def _alternatives(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    return parts[1:] if parts[0] == _BAR else [branch(node.type, parts)]


def _field(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat `Point { x: x }` as `Point { x }`."""
    if len(parts) == 3 and parts[0].text == parts[2].text:
        return [branch("shorthand_field_initializer", parts[2:])]
    return [branch(node.type, parts)]


def _uses(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    return [branch(node.type, in_order(named(parts)))]


def _tokens(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Drop the braces of closures and match arms in a macro's unparsed arguments."""
    kept: list[NormalForm] = []
    for part in tidy(parts):
        after_head = kept and kept[-1].text in ("|", "||", "=>")
        if after_head and part.kind == node.type and part.parts[0].text == "{":
            kept += [*part.parts[1:-1], COMMA]
        elif part != COMMA or kept[-1:] != [COMMA]:
            kept.append(part)
    return [branch(node.type, tidy(kept))]


RUST = (
    COMMON
    | each("string_literal raw_string_literal", _string)
    | each("integer_literal float_literal", number)
    | each("match_arm closure_expression", _braces_optional)
    | each("source_file declaration_list block", sorting("use_declaration mod_item"))
    | {
        "expression_statement": _statement,
        "or_pattern": _alternatives,
        "field_initializer": _field,
        "use_list": _uses,
        "token_tree": _tokens,
    }
)
