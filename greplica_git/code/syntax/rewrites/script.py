"""Rewrites that undo what prettier, biome and eslint change in JavaScript and TypeScript."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import (
    FlatRewrite,
    NormalForm,
    branch,
    flattened,
    node_types,
    tidy,
)
from greplica_git.code.syntax.rewrites import strings
from greplica_git.code.syntax.rewrites.common import (
    COMMON,
    each,
    exact,
    named,
    number,
    without,
    without_empty,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_LOGICAL = ("&&", "||", "??")
_JSX_TEXT = ("jsx_text", "html_character_reference", "comment")


def _number(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat `1.0` as `1`, since JavaScript has one type of number."""
    text = parts[0].text
    return number(node, [NormalForm("", f"{text}." if text.replace("_", "").isdigit() else text)])


def _key(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat an unquoted property name as the quoted one."""
    return [NormalForm("string", parts[0].text)]


def _parameters(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat `(x) => x` as `x => x`."""
    items = named(parts)
    if len(items) == 1:
        only = items[0].parts if items[0].kind == "required_parameter" else items
        if len(only) == 1 and only[0].kind == "identifier":
            return list(only)
    return [branch(node.type, items)]


def _alternatives(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    items = flattened(named(parts), node.type)
    return items if len(items) == 1 else [branch(node.type, items)]


def _binary(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat `a && (b && c)` as `a && b && c`."""
    if len(parts) != 3 or parts[1].text not in _LOGICAL:
        return [branch(node.type, parts)]
    whole, operator, right = parts
    later = []
    while right.kind == operator.text:
        right, last = right.parts
        later.append(last)
    for operand in (right, *reversed(later)):
        whole = branch(operator.text, [whole, operand])
    return [whole]


def _element(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Normalise JSX text, where white space beside a line break counts only between words."""
    source, position = node.text or b"", node.start_byte
    others = [child for child in node.children if child.type not in _JSX_TEXT]
    forms = [part for part in parts if part.kind not in _JSX_TEXT]
    if len(others) != len(forms):
        return [branch(node.type, parts)]
    pieces = []
    for child, form in zip(others, forms, strict=True):
        between = source[position - node.start_byte : child.start_byte - node.start_byte]
        pieces.append(NormalForm("string", _jsx_text(between.decode(errors="replace"))))
        pieces += named(list(form.parts)) if form.kind == "jsx_expression" else [form]
        position = child.end_byte
    (joined,) = strings.literal(pieces)
    spaced = (p._replace(text=re.sub(" +", " ", p.text)) for p in joined.parts)
    return [branch(node.type, spaced)]


def _jsx_text(written: str) -> str:
    first, *rest = written.split("\n")
    if not rest:
        return first
    lines = [first.rstrip(), *(line.strip() for line in rest[:-1]), rest[-1].lstrip()]
    return " ".join(filter(None, lines))


def _empty(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    parent = node.parent
    return parts if parent is not None and parent.type == "for_statement" else []


def _regex_flags(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    return [NormalForm(node.type, "".join(sorted(parts[0].text)))]


def _attribute(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Decode the quote entities that appear when a JSX attribute's quotes are swapped."""
    spelled = (
        part._replace(text=part.text.replace("&quot;", '"').replace("&apos;", "'"))
        for part in tidy(parts)
    )
    return [branch(node.type, spelled)]


SCRIPT = (
    COMMON
    | each("string template_string", strings.string())
    | each("union_type", FlatRewrite(_alternatives, node_types("union_type")))
    | each("intersection_type", FlatRewrite(_alternatives, node_types("intersection_type")))
    | each("interface_body object_type", without(","))
    | {
        "number": _number,
        "property_identifier": _key,
        "formal_parameters": _parameters,
        "binary_expression": _binary,
        "new_expression": without_empty("arguments"),
        "for_statement": exact,
        "empty_statement": _empty,
        "regex_flags": _regex_flags,
        "jsx_element": _element,
        "jsx_attribute": _attribute,
    }
)
