"""Finding the items inside a Rust macro call, which the grammar leaves as tokens."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import is_comment

if TYPE_CHECKING:
    from tree_sitter import Node

_KINDS = {b"fn": "function", b"const": "constant", b"static": "constant", b"mod": "module"}
_KINDS |= dict.fromkeys((b"struct", b"enum", b"union", b"trait", b"type"), "type")
_KINDS[b"impl"] = "scope"
_MODIFIERS = (b"ref", b"mut", b"unsafe", b"async", b"extern", b"fn")
_MAX_NESTING_DEPTH = 8

Item = tuple[str, "Node", "list[Node]"]  # Its kind, its name and its tokens.


def items(tree: Node, depth: int = 0, members: bool = False) -> Iterator[Item]:
    """Yield the items in a token tree, nested ones too. Each ends at `;` or after its braces."""
    for run in _split_items(tree, members):
        if item := _item(run) or (_member(run) if members else None):
            yield item
        if _is_braces(run[-1]) and depth < _MAX_NESTING_DEPTH:
            if not item or item[0] in ("scope", "module"):
                yield from items(run[-1], depth + 1)
            elif item[0] == "type":
                is_trait = any(_word(token) == b"trait" for token in run)
                yield from items(run[-1], depth + 1, members=not is_trait)


def _split_items(tree: Node, members: bool) -> Iterator[list[Node]]:
    run: list[Node] = []
    has_value, angles = False, 0
    for token in tree.children[1:-1]:
        word = _word(token)
        if is_comment(token.type) or (not run and word in (b",", b";")):
            continue
        run.append(token)
        angles += word.count(b"<") - word.count(b">") if word not in (b"->", b"=>") else 0
        has_value |= word == b"=" and angles <= 0
        is_comma = members and word == b"," and (angles <= 0 or has_value)
        if word == b";" or is_comma or (_is_braces(token) and not has_value):
            yield run[:-1] if is_comma else run
            run, has_value, angles = [], False, 0
    if run:
        yield run


def _item(run: list[Node]) -> Item | None:
    words = [*map(_word, run)]
    for number, word in enumerate(words[:-1]):
        if word == b"impl":
            return _impl(run, words[number:])
        if word in _KINDS and words[number + 1] not in _MODIFIERS[2:]:
            label = run[number + 1 + (words[number + 1] in _MODIFIERS and number + 2 < len(run))]
            return (_KINDS[word], label, run) if label.type == "identifier" else None
        if word in (b":", b"=", b"=>"):
            break
    return None


def _impl(run: list[Node], words: list[bytes]) -> Item | None:
    label, angles = None, 0
    for token, word in zip(run[-len(words) :], words, strict=True):
        if word == b"where":
            break
        angles += word.count(b"<") - word.count(b">") if word != b"->" else 0
        label = token if token.type == "identifier" and not angles else label
    return ("scope", label, run) if label else None


def _member(run: list[Node]) -> Item | None:
    label = next((token for token in run if token.type == "identifier"), None)
    return ("field", label, run) if label else None


def _word(token: Node) -> bytes:
    return b"" if token.type == "token_tree" or "literal" in token.type else token.text or b""


def _is_braces(token: Node) -> bool:
    return token.type == "token_tree" and token.children[0].type == "{"
