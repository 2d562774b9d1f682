"""Rewrites that undo what black, ruff, yapf and autopep8 change."""

from __future__ import annotations

from typing import TYPE_CHECKING

from greplica_git.code.syntax import normal_form
from greplica_git.code.syntax.normal_form import COMMA, Forms, NormalForm, branch, flattened, tidy
from greplica_git.code.syntax.rewrites import common, strings
from greplica_git.code.syntax.rewrites.common import COMMON, each, named

if TYPE_CHECKING:
    from tree_sitter import Node

_TYPE_PARTS = normal_form.node_types(
    "type generic_type type_parameter union_type member_type binary_operator attribute tuple"
)
_PASS = branch("pass_statement", [NormalForm("", "pass")])


def _string(node: Node, parts: Forms) -> Forms:
    prefix = parts[0].text.lower()

    def cook(text: str) -> str:
        if "f" in prefix:
            text = text.replace("{{", "{").replace("}}", "}")
        return text if "r" in prefix else strings.unescape(text, "\\")

    value = strings.read(parts, cook)
    sort = "".join(letter for letter in prefix if letter in "bt")
    return [branch("prefixed", [NormalForm("", sort), *value])] if sort else value


def _concatenation(node: Node, parts: Forms) -> Forms:
    if all(part.kind == "prefixed" for part in parts):
        value = strings.literal(part.parts[1] for part in parts)
        return [branch("prefixed", [parts[0].parts[0], *value])]
    return strings.literal(parts)


def _tuple(node: Node, parts: Forms) -> Forms:
    items = named(parts)
    return items if len(items) == 1 and COMMA not in parts else [branch("tuple", items)]


def _statement(node: Node, parts: Forms) -> Forms:
    """Drop an expression statement that is only a string, since that is a docstring."""
    value = _tuple(node, parts)
    return [] if value[0].kind == "string" else [branch(node.type, value)]


def _block(node: Node, parts: Forms) -> Forms:
    return [branch("block", tidy(parts) or [_PASS])]


def _subscript(node: Node, parts: Forms) -> Forms:
    """Normalise a subscript, keeping the comma of `grid[x,]`, which makes a tuple."""
    return [branch("subscript", [*parts[:1], *_tuple(node, parts[1:])])]


def _spread(node: Node, parts: Forms) -> Forms:
    """Treat `del (a, b)` as `del a, b`, and `with (a, b):` as `with a, b:`."""
    return [branch(node.type, flattened(named(parts), "tuple"))]


def _arguments(node: Node, parts: Forms) -> Forms:
    items = named(parts)
    alone = len(items) == 1 and items[0].kind == "generator_expression"
    return items if alone else [branch(node.type, items)]


def _annotation(node: Node, parts: Forms) -> Forms:
    """Reduce a type to its tokens, since the grammar reads one in parentheses as a value."""
    tokens, waiting = [], parts[::-1]
    while waiting:
        form = waiting.pop()
        if form.kind == "subscript":
            waiting += [NormalForm("", "]"), *form.parts[:0:-1], NormalForm("", "["), form.parts[0]]
        elif form.kind in _TYPE_PARTS:
            waiting += form.parts[::-1]
        elif form != COMMA:
            tokens.append(form)
    return [branch("type", tokens)]


PYTHON: dict[str, normal_form.Rewrite] = COMMON | {
    **each("tuple expression_list pattern_list tuple_pattern", _tuple),
    **each("integer float", common.number),
    **each("delete_statement with_clause", _spread),
    **each("import_from_statement future_import_statement", common.without("( ) ,")),
    "type": normal_form.FlatRewrite(_annotation, _TYPE_PARTS - {"tuple"}),
    "string": _string,
    "concatenated_string": _concatenation,
    "expression_statement": _statement,
    "block": _block,
    "subscript": _subscript,
    "argument_list": _arguments,
    "with_item": common.unwrap,
    "class_definition": common.without_empty("argument_list"),
}
