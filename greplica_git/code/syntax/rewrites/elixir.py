"""Rewrites that undo what `mix format` changes."""

from __future__ import annotations

import re
from textwrap import dedent
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import NormalForm, branch, text_of, tidy
from greplica_git.code.syntax.rewrites.common import each, named, number, parenthesised, without

if TYPE_CHECKING:
    from tree_sitter import Node


def _quoted(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Normalise a quoted literal: dedent a here-document, and treat `#{}` as ordinary code."""
    source, position, texts = node.text or b"", 0, []
    for child in node.children:
        if child.type == "interpolation":
            texts.append(source[position : child.start_byte - node.start_byte])
            position = child.end_byte - node.start_byte
    text = b"#{}".join([*texts, source[position:]]).decode(errors="replace")
    opening, _, rest = text.partition("\n")
    text = f"{opening}\n{dedent(rest)}" if opening.endswith(('"""', "'''")) else text
    code = [part for part in parts if part.kind == "interpolation"]
    return [branch(node.type, [NormalForm("text", text), *code])]


def _attribute(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Drop `@doc`, `@moduledoc` and `@typedoc`, which are docstrings."""
    is_doc = re.match(rb"@(?:module|type)?doc\b", node.text or b"")
    return [] if is_doc else [branch(node.type, parts)]


def _call(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat `Repo.all()` as `Repo.all`."""
    kept = [part for part in tidy(parts) if part.kind != "arguments" or part.parts]
    return [branch(node.type, kept)]


def _operation(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Treat `|> trim()` as `|> trim`."""
    if len(parts) == 3 and parts[1].text == "|>" and parts[2].kind == "call":
        parts = [*parts[:2], *parts[2].parts] if len(parts[2].parts) == 1 else parts
    return [branch(node.type, tidy(parts))]


def _keyword(node: Node, parts: list[NormalForm]) -> list[NormalForm]:
    """Strip the space after `key:`, which the grammar includes in the node."""
    return [NormalForm(node.type, text_of(node).strip())]


ELIXIR = (
    each("string charlist sigil quoted_atom", _quoted)
    | each("integer float", number)
    | {
        "unary_operator": _attribute,
        "call": _call,
        "binary_operator": _operation,
        "arguments": lambda node, parts: [branch(node.type, named(parts))],
        "block": parenthesised,
        "keyword": _keyword,
        "keywords": without(","),
    }
)
