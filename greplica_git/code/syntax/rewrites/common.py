"""Rewrites that more than one language needs."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import Forms, NormalForm, Rewrite, branch, tidy

if TYPE_CHECKING:
    from tree_sitter import Node


def named(parts: Iterable[NormalForm]) -> Forms:
    """Return the parts that are not keywords or punctuation."""
    return [part for part in parts if part.kind]


def texts_around(node: Node, children: Iterable[Node]) -> list[str]:
    """Return a node's text before each of some children, and then after the last."""
    source, position, texts = node.text or b"", 0, []
    for child in children:
        texts.append(source[position : child.start_byte - node.start_byte])
        position = child.end_byte - node.start_byte
    return [text.decode(errors="replace") for text in (*texts, source[position:])]


def drop(node: Node, parts: Forms) -> Forms:
    return []


def unwrap(node: Node, parts: Forms) -> Forms:
    return parts


def exact(node: Node, parts: Forms) -> Forms:
    """Keep all of a node's tokens, for when semicolons matter, as in the head of a `for`."""
    return [branch(node.type, parts)]


def parenthesised(node: Node, parts: Forms) -> Forms:
    """Drop the parentheses around one expression, since the tree already shows the grouping."""
    inner = named(parts)
    return inner if len(inner) == 1 else [branch(node.type, tidy(parts))]


def without(tokens: str, kind: str | None = None) -> Rewrite:
    """Return a rewrite that drops optional tokens. Nodes given one `kind` compare equal."""
    optional = set(tokens.split())  # Not of forms, since hashing one goes through all its parts.
    return lambda node, parts: [
        branch(kind or node.type, [p for p in tidy(parts) if p.kind or p.text not in optional])
    ]


def without_empty(kind: str) -> Rewrite:
    """Return a rewrite that drops optional empty brackets, as in `new Thing()`."""
    return lambda node, parts: [
        branch(node.type, [p for p in tidy(parts) if p.kind != kind or named(p.parts)])
    ]


def sorting(kinds: str) -> Rewrite:
    """Return a rewrite that sorts each run of parts of these kinds, such as imports."""
    movable = kinds.split()

    def rewrite(node: Node, parts: Forms) -> Forms:
        runs = groupby(tidy(parts), lambda part: part.kind in movable)
        placed = [part for moves, run in runs for part in (in_order(run) if moves else run)]
        return [branch(node.type, placed)]

    return rewrite


def in_order(parts: Iterable[NormalForm]) -> Forms:
    return sorted(parts, key=lambda part: part[:2])


def lower_case(node: Node, parts: Forms) -> Forms:
    return [NormalForm(part.kind, part.text.lower(), part.parts) for part in parts]


def number(node: Node, parts: Forms) -> Forms:
    """Normalise a number: `0XFF` is `0xff`, `1_000` is `1000`, `1.50` is `1.5`, `1.0` not `1`."""
    text = "".join(part.text for part in parts).lower().replace("_", "")
    if "." in text or "e" in text:
        from decimal import Decimal, InvalidOperation

        try:
            sign, digits, exponent = Decimal(text).as_tuple()
        except InvalidOperation:
            return [NormalForm("number", text)]
        figures = "".join(map(str, digits))
        significant = figures.rstrip("0")
        scale = int(exponent) + len(figures) - len(significant) if significant else 0
        text = f"{'-' * sign}{significant or 0}e{scale}"
    return [NormalForm("number", text)]


def each(kinds: str, rewrite: Rewrite) -> dict[str, Rewrite]:
    return dict.fromkeys(kinds.split(), rewrite)


COMMON = each("parenthesized_expression parenthesized_type", parenthesised)
COMMON["empty_statement"] = drop
