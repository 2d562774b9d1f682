"""Reducing string literals to their values, whatever their quotes and escapes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import Forms, NormalForm, Rewrite, branch, flattened

if TYPE_CHECKING:
    from tree_sitter import Node

_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)"
_PLAIN = {"n": "\n", "t": "\t", "r": "\r", "\n": ""} | {mark: mark for mark in "\\'\"`$"}
_QUOTES = ("", "string_start", "string_end")
_TEXT = ("text", "content", "fragment", "escape_sequence", "escape_interpolation", "reference")


def unescape(text: str, backslash: str = "\0") -> str:
    r"""Decode escapes. An unknown one starts with `backslash`, to differ from a literal `\`."""

    def value(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) > 1 and not 0xD800 <= (point := int(code[1:], 16)) <= 0xDFFF:
            return chr(point)
        return _PLAIN.get(code, backslash + code)

    return re.sub(_ESCAPE, value, text) if "\\" in text else text


def unescape_single(text: str) -> str:
    """Decode the only two escapes that single quotes have in Ruby and PHP."""
    return re.sub(r"\\([\\'])", r"\1", text)


def raw(text: str) -> str:
    return text


def literal(pieces: Iterable[NormalForm]) -> Forms:
    """Join a sequence of strings and interpolations into one form."""
    joined: Forms = []
    flat = flattened(pieces, "template")
    for is_text, run in groupby(flat, lambda piece: piece.kind == "string"):
        if not is_text:
            joined += run
        elif text := "".join(piece.text for piece in run):
            joined.append(NormalForm("string", text))
    if any(piece.kind != "string" for piece in joined):
        return [branch("template", joined)]
    return joined or [NormalForm("string", "")]


def read(parts: Forms, cook: Callable[[str], str]) -> Forms:
    """Return the form of a string literal's parts, decoding its text with `cook`."""
    pieces: Forms = []
    inside = (part for part in parts if part.kind not in _QUOTES)
    for is_text, run in groupby(inside, lambda part: part.kind.endswith(_TEXT)):
        forms = list(run)
        if is_text:
            forms = [NormalForm("string", cook("".join(map(source_text, forms))))]
        pieces += forms
    return literal(pieces)


def source_text(form: NormalForm) -> str:
    return "".join(map(source_text, form.parts)) if form.parts else form.text


def string(**by_quote: Callable[[str], str]) -> Rewrite:
    """Return a string rewrite. `single` and `other` override the decoder for `'` or brackets."""

    def rewrite(node: Node, parts: Forms) -> Forms:
        quote = (node.text or b"")[:1]
        style = "single" if quote == b"'" else "double" if quote in b'"`' else "other"
        return read(parts, by_quote.get(style, unescape))

    return rewrite


def bare_key(node: Node, parts: Forms) -> Forms:
    """Treat an unquoted key or property name as the quoted one."""
    return [NormalForm("string", parts[0].text)]
