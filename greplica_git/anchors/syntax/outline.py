"""From a query's matches to definitions with qualified names.

A pattern captures a definition under its kind (`@function`, `@constant`), its `@name`, and
perhaps an `@owner` that is written beside the name. A `@scope` qualifies the names inside it and
is no symbol itself. Where two patterns capture one name, the earlier pattern wins.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from greplica_git.anchors.syntax.forms import is_comment, text_of
from greplica_git.anchors.syntax.grammars import matches

if TYPE_CHECKING:
    from tree_sitter import Node

    from greplica_git.anchors.syntax.language import Language

_VALUES = {"constant", "variable", "field"}  # Inside a function these are locals.
_PROSE = {"key", "heading"}
_MAX_NAME = 300


class Definition(NamedTuple):
    start: int
    end: int
    name: str
    kind: str
    label: Node  # Where the name is written.
    node: Node
    wrappers: list[Node]  # From the inside out.
    attached: list[Node]  # Attributes before it, and whatever continues it.


def definitions(language: Language, root: Node) -> list[Definition]:
    """Every definition in a tree, locals and scopes too, under the name written at it."""
    found: dict[int, tuple[str, str, Node, Node, list[Node]]] = {}
    for captures in matches(language, root):
        kind = next(key for key in captures if key not in ("name", "owner") and key[0] != "_")
        node = captures[kind][0]
        label = _declared(captures["name"][0])
        if label.id in found or label.is_missing:
            continue
        name = ".".join(_spell(part, kind) for part in (*captures.get("owner", ()), label))
        if 0 < len(name) <= _MAX_NAME and name != "_":
            found[label.id] = name, kind, label, node, _wrappers(language, node)

    members = Counter(wrapper.id for *_, wrappers in found.values() for wrapper in wrappers)
    result = []
    for name, kind, label, node, wrappers in found.values():
        outer = next((each for each in reversed(wrappers) if members[each.id] == 1), node)
        before = list(_prefixes(language, outer)) if language.prefixes else []
        after = language.sequel(outer) if language.sequel else []
        start = (before[-1] if before else outer).start_byte
        end = (after[-1] if after else outer).end_byte
        result.append(Definition(start, end, name, kind, label, node, wrappers, before + after))
    return result


def qualify(found: Iterable[Definition]) -> dict[str, list[Definition]]:
    """Group the definitions by qualified name, in file order, without locals and scopes."""
    named: dict[str, list[Definition]] = {}
    around: list[tuple[Definition, str, bool]] = []  # With its name, and whether it holds locals.
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        while around and (around[-1][0].end <= each.start or around[-1][0].node == each.node):
            around.pop()
        _, owner, local = around[-1] if around else (None, "", False)
        if local and each.kind in _VALUES:
            continue
        name = f"{owner}.{each.name}" if owner else each.name
        if each.kind != "scope":
            named.setdefault(name, []).append(each)
            local = each.kind == "function"
        around.append((each, name, local))
    return named


def _declared(node: Node) -> Node:
    """The name inside a C declarator such as `*(*name)[3]`; any other node is a name already."""
    while node.type.endswith("_declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node


def _spell(node: Node, kind: str) -> str:
    text = text_of(node)
    if text.isidentifier() or len(text) > _MAX_NAME:
        return text
    if kind in _PROSE:
        if node.type == "dotted_key":
            return ".".join(_spell(part, kind) for part in node.named_children)
        text = " ".join(text.split())
        return re.sub(r" #+$", "", text) if kind == "heading" else _unquote(text)
    if text[:1] in ("'", '"', "`"):
        return _unquote(text)
    # `&mut Buf<T>`, `Pool[T]` and `Buf<T>::grow` are known by their plain names.
    head, operator, sign = text.partition("operator")
    count = 1
    while count:
        head, count = re.subn(r"(?<=\w)\s*(?:<[^<>]*>|\[[^\[\]]*\])", "", head)
    head = re.sub(r"^(?:[*&]+(?:'\w+ )?(?:mut )?|dyn )(?=\w)|\.prototype\b", "", head)
    head = re.sub(r"::?", ".", head).strip(".") or head
    dot = "." if operator and text.partition("operator")[0].endswith("::") else ""
    return "".join(f"{head}{dot}{operator}{sign}".split())


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text


def _wrappers(language: Language, node: Node) -> list[Node]:
    found = []
    parent = node.parent if language.wrappers else None
    while parent is not None and parent.type in language.wrappers:
        found.append(parent)
        parent = parent.parent
    return found


def _prefixes(language: Language, node: Node) -> Iterator[Node]:
    sibling = node.prev_named_sibling
    while sibling is not None:
        if sibling.type in language.prefixes:
            yield sibling
        elif not is_comment(sibling.type):
            return
        sibling = sibling.prev_named_sibling
