"""Rewrites that undo what prettier, biome and eslint change in JavaScript and TypeScript."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from greplica_git.code.syntax import normal_form
from greplica_git.code.syntax.normal_form import FlatRewrite, Forms, NormalForm, branch, tidy
from greplica_git.code.syntax.rewrites import common, strings
from greplica_git.code.syntax.rewrites.common import COMMON, each, named, number

if TYPE_CHECKING:
    from tree_sitter import Node

_LOGICAL = ("&&", "||", "??")
_JSX_TEXT = ("jsx_text", "html_character_reference", "comment")


def _number(node: Node, parts: Forms) -> Forms:
    """Treat `1.0` as `1`, since JavaScript has one type of number."""
    text = parts[0].text
    return number(node, [NormalForm("", f"{text}." if text.replace("_", "").isdigit() else text)])


def _parameters(node: Node, parts: Forms) -> Forms:
    """Treat `(x) => x` as `x => x`."""
    items = named(parts)
    if len(items) == 1:
        only = items[0].parts if items[0].kind == "required_parameter" else items
        if len(only) == 1 and only[0].kind == "identifier":
            return list(only)
    return [branch(node.type, items)]


def _alternatives(node: Node, parts: Forms) -> Forms:
    items = normal_form.flattened(named(parts), node.type)
    return items if len(items) == 1 else [branch(node.type, items)]


def _binary(node: Node, parts: Forms) -> Forms:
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


def _element(node: Node, parts: Forms) -> Forms:
    """Normalise JSX text, where white space beside a line break counts only between words."""
    others = [child for child in node.children if child.type not in _JSX_TEXT]
    forms = [part for part in parts if part.kind not in _JSX_TEXT]
    if len(others) != len(forms):
        return [branch(node.type, parts)]
    pieces = []
    for text, form in zip(common.texts_around(node, others), forms, strict=False):
        pieces.append(NormalForm("string", _jsx_text(text)))
        pieces += named(form.parts) if form.kind == "jsx_expression" else [form]
    (joined,) = strings.literal(pieces)
    spaced = (p._replace(text=re.sub(" +", " ", p.text)) for p in joined.parts)
    return [branch(node.type, spaced)]


def _jsx_text(written: str) -> str:
    first, *rest = written.split("\n")
    if not rest:
        return first
    lines = [first.rstrip(), *(line.strip() for line in rest[:-1]), rest[-1].lstrip()]
    return " ".join(filter(None, lines))


def _empty(node: Node, parts: Forms) -> Forms:
    parent = node.parent
    return parts if parent is not None and parent.type == "for_statement" else []


def _regex_flags(node: Node, parts: Forms) -> Forms:
    return [NormalForm(node.type, "".join(sorted(parts[0].text)))]


def _attribute(node: Node, parts: Forms) -> Forms:
    """Decode the quote entities that appear when a JSX attribute's quotes are swapped."""
    spelled = (
        part._replace(text=part.text.replace("&quot;", '"').replace("&apos;", "'"))
        for part in tidy(parts)
    )
    return [branch(node.type, spelled)]


SCRIPT: dict[str, normal_form.Rewrite] = COMMON | {
    **each("string template_string", strings.string()),
    **each("interface_body object_type", common.without(",")),
    "union_type": FlatRewrite(_alternatives, frozenset({"union_type"})),
    "intersection_type": FlatRewrite(_alternatives, frozenset({"intersection_type"})),
    "number": _number,
    "property_identifier": strings.bare_key,
    "formal_parameters": _parameters,
    "binary_expression": _binary,
    "new_expression": common.without_empty("arguments"),
    "for_statement": common.exact,
    "empty_statement": _empty,
    "regex_flags": _regex_flags,
    "jsx_element": _element,
    "jsx_attribute": _attribute,
}
