"""Rewrites that undo what `mix format` changes."""

from __future__ import annotations

import re
from textwrap import dedent
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import Forms, NormalForm, branch, text_of, tidy
from greplica_git.code.syntax.rewrites import common
from greplica_git.code.syntax.rewrites.common import each, named, number, texts_around, without

if TYPE_CHECKING:
    from tree_sitter import Node


def _quoted(node: Node, parts: Forms) -> Forms:
    """Normalise a quoted literal: dedent a here-document, and treat `#{}` as ordinary code."""
    holes = (child for child in node.children if child.type == "interpolation")
    text = "#{}".join(texts_around(node, holes))
    opening, _, rest = text.partition("\n")
    text = f"{opening}\n{dedent(rest)}" if opening.endswith(('"""', "'''")) else text
    code = [part for part in parts if part.kind == "interpolation"]
    return [branch(node.type, [NormalForm("text", text), *code])]


def _attribute(node: Node, parts: Forms) -> Forms:
    """Drop `@doc`, `@moduledoc` and `@typedoc`, which are docstrings."""
    is_doc = re.match(rb"@(?:module|type)?doc\b", node.text or b"")
    return [] if is_doc else [branch(node.type, parts)]


def _call(node: Node, parts: Forms) -> Forms:
    """Treat `Repo.all()` as `Repo.all`."""
    return [branch(node.type, [p for p in tidy(parts) if p.kind != "arguments" or p.parts])]


def _operation(node: Node, parts: Forms) -> Forms:
    """Treat `|> trim()` as `|> trim`."""
    if len(parts) == 3 and parts[1].text == "|>" and parts[2].kind == "call":
        parts = [*parts[:2], *parts[2].parts] if len(parts[2].parts) == 1 else parts
    return [branch(node.type, tidy(parts))]


def _keyword(node: Node, parts: Forms) -> Forms:
    """Strip the space after `key:`, which the grammar includes in the node."""
    return [NormalForm(node.type, text_of(node).strip())]


ELIXIR = {
    **each("string charlist sigil quoted_atom", _quoted),
    **each("integer float", number),
    "unary_operator": _attribute,
    "call": _call,
    "binary_operator": _operation,
    "arguments": lambda node, parts: [branch(node.type, named(parts))],
    "block": common.parenthesised,
    "keyword": _keyword,
    "keywords": without(","),
}
