"""Reducing a syntax tree to its form: a normalised tree that formatting does not affect.

Comments, layout, trailing commas and semicolons go in every language. The tree keeps what they
meant: `(x,)` is still a tuple, and a statement is still inside its block. All else is up to the
language's rewrites, each of which turns one node into the forms that stand for it.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from tree_sitter import Node


class NormalForm(NamedTuple):
    """A node of a normalised syntax tree. The same kind and text mean the same code."""

    kind: str  # A node type; empty for a keyword or punctuation.
    text: str  # A token's text, or a digest of the parts.
    parts: tuple[NormalForm, ...] = ()


Forms = list[NormalForm]
Rewrite: TypeAlias = "Callable[[Node, Forms], Forms]"


class FlatRewrite:
    """A rewrite for a construct that is one list however it is nested, such as `A | B | C`.

    Inner nodes of these `kinds` are replaced by their parts, so no level repeats another's work.
    """

    def __init__(self, rewrite: Rewrite, kinds: frozenset[str]) -> None:
        self.rewrite, self.kinds = rewrite, kinds

    def __call__(self, node: Node, parts: Forms) -> Forms:
        return self.rewrite(node, parts)


COMMA = NormalForm("", ",")
SEMICOLON = NormalForm("", ";")
_CLOSERS = {")", "]", "}", ">", "|"}


def hashed(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()


def digest(texts: Iterable[str]) -> str:
    return hashed("\0".join(texts).encode(errors="surrogatepass"))


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def throwaway_copy(node: Node) -> Node:
    """Return a copy to read children from. A node caches them, which keeps all below it alive."""
    return node.walk().node or node


def branch(kind: str, parts: Iterable[NormalForm]) -> NormalForm:
    """Return an inner form, whose text is a hash of its parts."""
    parts = tuple(parts)
    return NormalForm(sys.intern(kind), digest([f"{p.kind} {p.text}" for p in parts]), parts)


def flattened(parts: Iterable[NormalForm], kind: str) -> Forms:
    """Return the parts, with each one of this kind replaced by its own parts."""
    return [inner for part in parts for inner in (part.parts if part.kind == kind else [part])]


def tidy(parts: Forms) -> Forms:
    """Drop semicolons and a trailing comma."""
    if SEMICOLON in parts:
        parts = [part for part in parts if part != SEMICOLON]
    if len(parts) > 1 and parts[-1] == COMMA:
        return parts[:-1]
    # The last comma of `[,]` or `[a,,]` makes a hole in the array.
    if len(parts) > 2 and parts[-2] == COMMA and parts[-1].text in _CLOSERS:
        hole = not parts[-3].kind and parts[-3].text in ("[", ",")
        return parts if hole else [*parts[:-2], parts[-1]]
    return parts


@cache
def is_comment(kind: str) -> bool:
    return kind.endswith("comment") or kind == "line_continuation"


@cache
def is_text(kind: str) -> bool:
    """Return whether this node type is string-like, so that white space in it is content."""
    found = re.search(r"string|heredoc|nowdoc|regex|template_literal|format_specifier", kind)
    return found is not None and kind not in ("concatenated_string", "chained_string", "bitstring")


def form_of(
    top: Node,
    source: bytes,
    rewrites: Mapping[str, Rewrite],
    masked: bytes | None = None,
    known: Mapping[int, bytes] | None = None,
) -> Forms:
    """Return a node's normalised forms, ignoring every token equal to `masked`.

    Nodes whose ids are in `known` are not entered, and are hashed by the text given there.
    """
    # Generated code nests deeper than Python's stack, so the walk keeps its own.
    stack: list[tuple[Node, Iterator[Node | NormalForm], Forms, Container[str]]] = []
    children: Iterator[Node | NormalForm] = iter([top])
    node, parts = top, Forms()
    flat: Container[str] = ()  # The kinds of node whose parts go straight into `parts`.
    while True:
        for child in children:
            if isinstance(child, NormalForm):
                parts.append(child)
            elif is_comment(kind := child.type) and child.is_named:
                continue
            elif masked and _has_text(child, source, masked):
                parts.append(NormalForm("name", ""))
            elif known and child.id in known:
                parts.append(NormalForm(kind, hashed(known[child.id])))
            elif child.child_count:
                stack.append((node, children, parts, flat))
                node, children = child, _children(child, source)
                if kind not in flat:
                    rewrite = rewrites.get(kind)
                    parts, flat = [], rewrite.kinds if isinstance(rewrite, FlatRewrite) else ()
                break
            else:
                text = source[child.start_byte : child.end_byte].decode(errors="surrogateescape")
                if not child.is_named:
                    parts += _anonymous_token(text)
                elif kind in rewrites:
                    parts += rewrites[kind](child, [_token(kind, text)])
                else:
                    parts.append(_token(kind, text))
        else:
            if not stack:
                return parts
            ended, kind, inner = node, node.type, parts
            node, children, parts, flat = stack.pop()
            if inner is not parts:
                rewrite = rewrites.get(kind)
                parts += rewrite(ended, inner) if rewrite else [branch(kind, tidy(inner))]


# A table of data has millions of tokens, and few that differ.
_token = lru_cache(4096)(NormalForm)


@lru_cache(4096)
def _anonymous_token(text: str) -> tuple[NormalForm, ...]:
    """Return the form of a keyword or punctuation, or nothing for white space."""
    return (NormalForm("", "".join(text.split())),) if text.strip() else ()


def _has_text(node: Node, source: bytes, word: bytes) -> bool:
    return node.end_byte - node.start_byte == len(word) and source.startswith(word, node.start_byte)


def _children(node: Node, source: bytes) -> Iterator[Node | NormalForm]:
    """Yield a node's children and the text between them, which may have no node."""
    verbatim = is_text(node.type)
    position = node.start_byte
    for child in (*throwaway_copy(node).children, None):
        gap = source[position : child.start_byte if child else node.end_byte]
        if gap and verbatim:
            yield NormalForm("text", gap.decode(errors="surrogateescape"))
        elif gap and not gap.isspace():
            words = gap.replace(b"\\\n", b"").decode(errors="surrogateescape").split()
            yield from (NormalForm("", word) for word in words)
        if child:
            yield child
            position = child.end_byte


def node_types(names: str) -> frozenset[str]:
    return frozenset(names.split())
