"""Making up for what a grammar does not read, or does not group."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

from greplica_git.code.syntax.forms import is_comment
from greplica_git.code.syntax.rewrites.documents import heading_level

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_BYTES = 4_000_000
_MAX_BRACKETS = 5000
_CONFLICT = rb"(?m)^(?:<{7} .*|\|{7} .*|={7}|>{7} .*)$"
_DEFINE = rb"#[ \t]*+define(?:.*\\\n)*+.*"
_STRING_OR_COMMENT = rb'(?s)"(?:\\.|[^"\\])*+"?|(/\*.*?\*/)|/\*.*'
_GUARD = rb'(?m)^#if(?:def | defined\()__cplusplus\)?\n(?:extern "C" \{|\}.*)\n#endif'
_ABOUT_NEXT = rb"@(?:doc|spec|impl|deprecated|decorate|dialyzer)\b|(?:attr|slot)[ (]:"
_MACRO = rb"[A-Z][A-Z0-9]*+_[A-Z0-9_]++"
_SPECIFIER = (
    rb"(?m)^%b$|(?:(?<=class )|(?<=struct ))%b(?= \w++ (?:final )?[:{])"
    rb"|(?<![\w#])(?<!define )%b(?= (?:%b |(?:auto|void|static|inline|explicit|bool|int|char"
    rb"|unsigned|class|struct|template|constexpr|friend|virtual|operator)\b))"
) % ((_MACRO,) * 4)


def is_past_limits(source: bytes) -> bool:
    """Whether some code is too large or too dense to parse."""
    return len(source) > MAX_BYTES or _is_machine_made(source)


def _is_machine_made(source: bytes) -> bool:
    """Whether a line has the thousands of brackets of minified code, on which queries stall."""
    # Such a line holds the whole of one of these stretches.
    step = _MAX_BRACKETS // 2
    if all(source.find(b"\n", at, at + step) >= 0 for at in range(0, len(source) - step, step)):
        return False
    long = (line for line in source.split(b"\n") if len(line) > _MAX_BRACKETS)
    return any(sum(map(line.count, b"([{,")) > _MAX_BRACKETS for line in long)


def is_too_deep(source: bytes) -> bool:
    """Some grammars keep their open blocks in a small buffer, and crash when it is full."""
    return re.search(rb"(?m)^[ \t>*?:-]{121}(?<=[ >])|^(?:[ \t]*+[-*?:>] ){61}", source) is not None


def _blank(found: re.Match[bytes]) -> bytes:
    """Every offset and line number stays as it is."""
    return re.sub(rb"(\\?\n)|.", lambda byte: byte[1] or b" ", found[0])


def as_utf8(source: bytes) -> bytes:
    """A query's patterns cannot be tried on other bytes, so each of those is parsed as a `_`."""
    if source.isascii():
        return source
    return re.sub("[\udc80-\udcff]", "_", source.decode(errors="surrogateescape")).encode()


def without_conflict_markers(source: bytes) -> bytes:
    """Both sides stay, so a symbol with a conflict in it has changed, and no other has."""
    opened = source.startswith(b"<<<<<<< ") or b"\n<<<<<<< " in source
    return re.sub(_CONFLICT, _blank, source) if opened else source


def plain_macros(source: bytes) -> bytes:
    """The C grammars end a macro at a comment, and trip on `extern "C" {` behind an `#ifdef`."""

    def uncommented(macro: re.Match[bytes]) -> bytes:
        start = macro.start()
        if b"/*" not in macro[0] or source[source.rfind(b"\n", 0, start) + 1 : start].strip(b" \t"):
            return macro[0]
        return re.sub(_STRING_OR_COMMENT, lambda m: _blank(m) if m[1] else m[0], macro[0])

    code = re.sub(_DEFINE, uncommented, source)
    return re.sub(_GUARD, _blank, code) if b"__cplusplus" in code else code


def plain_specifiers(source: bytes) -> bytes:
    """C++ libraries hide `inline`, exports and namespaces in macros, which derail the grammar."""
    return re.sub(_SPECIFIER, _blank, plain_macros(source))


def section(heading: Node) -> list[Node]:
    """All that follows a heading, up to the next one of its level or above."""
    level, found = heading_level(heading), []
    sibling = heading.next_named_sibling
    while sibling is not None and heading_level(sibling) > level:
        found.append(sibling)
        sibling = sibling.next_named_sibling
    return found


def heredoc(node: Node) -> list[Node]:
    """In Ruby's tree, a here-document's body comes after the statement that opens it."""
    after = node.next_named_sibling
    return [after] if after is not None and after.type == "heredoc_body" else []


def file_namespace(node: Node) -> list[Node]:
    """C#'s `namespace Shop;` holds the rest of the file."""
    if node.type != "file_scoped_namespace_declaration" or node.parent is None:
        return []
    return [each for each in node.parent.named_children if each.start_byte >= node.end_byte]


def _before(node: Node) -> Iterator[Node]:
    """Its earlier siblings, the nearest first, without comments."""
    sibling = node.prev_sibling
    while sibling is not None:
        if not is_comment(sibling.type):
            yield sibling
        sibling = sibling.prev_sibling


def split_annotations(node: Node) -> list[Node]:
    """The Kotlin grammar can take `@Route("/a")` for an expression, apart from its declaration."""
    if node.type == "class_parameter":
        return []
    return list(takewhile(lambda each: each.type == "annotated_expression", _before(node)))


def dart_modifiers(node: Node) -> list[Node]:
    """In Dart's tree, annotations and a variable's type are its siblings."""
    parent = node.parent
    if parent and parent.type.endswith("_list") and parent.type != "formal_parameter_list":
        node = parent.parent if parent.parent and parent.parent.type == "declaration" else parent
    return list(takewhile(lambda each: (each.text or b"")[-1:] not in b";,{}", _before(node)))


def dart_body(node: Node) -> list[Node]:
    after = node.next_named_sibling
    while after is not None and is_comment(after.type):
        after = after.next_named_sibling
    return [after] if after is not None and after.type == "function_body" else []


def elixir_attributes(node: Node) -> list[Node]:
    """Those that are about the function after them."""
    if node.type != "call":
        return []
    return list(takewhile(lambda each: re.match(_ABOUT_NEXT, each.text or b""), _before(node)))
