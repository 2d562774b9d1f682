"""From a query's matches to definitions with qualified names.

A pattern captures a definition under its kind (`@function`, `@constant`), its `@name`, and
perhaps an `@owner` that is written beside the name. A `@scope` qualifies the names inside it and
is no symbol itself. Where two patterns capture one name, the earlier pattern wins, unless the later
one captures `@_wins` too. A `@parameter` of a constructor is a field of the class. A `@callback`
is a function, unless it repeats the name around it. `@items` are a Rust macro's tokens.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from greplica_git.code.syntax.grammars import matches, syntax_tree
from greplica_git.code.syntax.normal_form import is_comment, text_of
from greplica_git.code.syntax.quirks import siblings
from greplica_git.code.syntax.symbols import TERRAFORM_PREFIXES
from greplica_git.code.syntax.titled_tests import tests

if TYPE_CHECKING:
    from tree_sitter import Node

    from greplica_git.code.syntax.language_spec import Language

Span = tuple[int, int]  # A byte range.

_VALUE_KINDS = {"constant", "variable", "field"}  # Inside a function these are locals.
_SPECIAL_KINDS = {"test": "test", "callback": "function", "parameter": "field"}
_PROSE_KINDS = {"key", "heading"}
_MAX_NAME_CHARS = 300


class Definition(NamedTuple):
    """One place where a name is defined: its byte range, kind and syntax nodes."""

    start: int
    end: int
    name: str
    kind: str
    label: Node  # Where the name is written.
    node: Node
    wrappers: list[Node]  # From the inside out.
    attached: list[Node]  # Attributes before it, and whatever continues it.
    parsed: Span | None = None  # The extent of those nodes, if it has more text.

    def widened(self, start: int, end: int) -> Definition:
        """Return this definition, widened to cover a byte range too."""
        if start >= self.start and end <= self.end:
            return self
        start, end = min(start, self.start), max(end, self.end)
        return self._replace(start=start, end=end, parsed=self.parsed or self[:2])


ByName = dict[str, list[Definition]]


class FileOutline(NamedTuple):
    code: bytes  # As parsed, so perhaps with parts blanked out.
    root: Node
    found: list[Definition]


def read(language: Language, code: bytes) -> FileOutline:
    root = syntax_tree(language, code)
    return FileOutline(code, root, definitions(language, root, code))


def definitions(language: Language, root: Node, code: bytes) -> list[Definition]:
    """Return every definition in a tree, locals and scopes too, with unqualified names."""
    found: dict[int, tuple[str, str, Node, Node, list[Node]]] = {}
    result: list[Definition] = []
    for captures in matches(language, root):
        kind = next(key for key in captures if key not in ("name", "owner") and key[0] != "_")
        node = captures[kind][0]
        if kind == "items":
            from greplica_git.code.syntax.rust_macros import items

            result += (_from_nodes(text_of(at), k, at, run) for k, at, run in items(node))
            continue
        label = _declared(captures["name"][0])
        # A name with an error in it is whatever the parser took up while it was lost.
        if (label.id in found and "_wins" not in captures) or label.is_missing or label.has_error:
            continue
        name = _name_text(label, kind)
        if "owner" in captures:
            owners = sorted(captures["owner"], key=lambda owner: owner.start_byte)
            name = ".".join([*(_name_text(owner, kind) for owner in owners), name])
        if kind == "block":
            head, dot, rest = name.partition(".")
            name, kind = TERRAFORM_PREFIXES.get(head, head) + dot + rest, "type"
        if 0 < len(name) <= _MAX_NAME_CHARS and name != "_":
            found[label.id] = name, kind, label, node, _wrappers(language, node)

    for name, kind, label, node, wrappers in found.values():
        outer = node
        for wrapper in wrappers:
            if any(near and near.type == "," for near in (outer.prev_sibling, outer.next_sibling)):
                break
            outer = wrapper
        before = []
        if language.prefixes:
            before = siblings(outer, lambda n: n.type in language.prefixes, "prev_named_sibling")
        before += language.prequel(outer) if language.prequel else []
        after = language.sequel(outer) if language.sequel else []
        start = (before[-1] if before else outer).start_byte
        end = (after[-1] if after else outer).end_byte
        result.append(Definition(start, end, name, kind, label, node, wrappers, before + after))
    if language.tests:
        starts = {each.start: number for number, each in enumerate(result)}
        for title, label, run in tests(language.tests, root, code):
            # To the C++ grammar, `TEST(Cart, Empty) {}` is a function of the name `TEST`.
            if (number := starts.get(run[0].start_byte)) is not None:
                result[number] = result[number]._replace(name=title)
            elif 0 < len(title) <= _MAX_NAME_CHARS and label.id not in found:
                result.append(_from_nodes(title, "test", label, run))
    return result


def _from_nodes(name: str, kind: str, label: Node, run: list[Node]) -> Definition:
    return Definition(run[0].start_byte, run[-1].end_byte, name, kind, label, run[0], [], run[1:])


def qualify(found: Iterable[Definition]) -> ByName:
    """Group the definitions by qualified name, in file order, without locals and scopes."""
    named: ByName = {}
    around: list[tuple[Definition, str, bool]] = []  # With its name, and whether it holds locals.
    cases: list[tuple[Definition, str]] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        while around and (around[-1][0].end <= each.start or around[-1][0][:2] == each[:2]):
            around.pop()
        _, owner, local = around[-1] if around else (None, "", False)
        if each.kind in _SPECIAL_KINDS:
            if each.kind == "test":
                cases.append((each, owner))
                continue
            if each.kind == "callback" and owner.rpartition(".")[2] == each.name:
                continue
            if each.kind == "parameter":
                owner, local = owner.rpartition(".")[0], False
            each = each._replace(kind=_SPECIAL_KINDS[each.kind])
        if local and each.kind in _VALUE_KINDS:
            continue
        name = f"{owner}.{each.name}" if owner else each.name
        if each.kind != "scope":
            named.setdefault(name, []).append(each)
            local = each.kind in ("function", "prototype")
            if each.label.type == "dotted_key":
                # `[tool.ruff.lint]` is part of `tool.ruff` too.
                outer = name
                while len(outer := outer.rpartition(".")[0]) > len(owner):
                    named.setdefault(outer, []).append(each)
        around.append((each, name, local))
    return named | _qualify_tests(cases, named) if cases else named


def _qualify_tests(cases: list[tuple[Definition, str]], named: ByName) -> ByName:
    """Group tests by title, qualified by suite. A clash with code gets the prefix `test `."""
    titled: ByName = {}
    around: list[tuple[int, str]] = []
    for each, owner in cases:
        while around and around[-1][0] <= each.start:
            around.pop()
        start = f"{around[-1][1]}." if around else f"{owner}." if owner else ""
        name = f"{start}test {each.name}" if start + each.name in named else start + each.name
        titled.setdefault(name, []).append(each)
        around.append((each.end, name))
    return titled


def kind_of(found: list[Definition]) -> str:
    """Return the kind of a symbol's definitions, which is `prototype` only if all are."""
    return next((each.kind for each in found if each.kind != "prototype"), "prototype")


def context(definition: Definition) -> Iterator[Node]:
    """Yield the nodes that wrappers add to a definition, without others that they declare."""
    inner = definition.node
    for wrapper in definition.wrappers:
        rivals = _other_declarators(wrapper, inner)
        for child in wrapper.children:
            if child != inner and child.type not in (",", ";") and child.id not in rivals:
                yield child
        inner = wrapper


def position(language: Language, node: Node) -> tuple[int, Node | None] | None:
    """Return an enumerated constant's distance from the last explicit value, and that value."""
    if not language.counted or node.parent is None or node.parent.type not in language.counted:
        return None
    members = [each for each in node.parent.named_children if not is_comment(each.type)]
    number = members.index(node)
    for distance, member in enumerate(reversed(members[: number + 1])):
        if value := member.child_by_field_name("value"):
            if b"iota" in (value.text or b""):
                return number, value
            return (distance, value) if distance else None
    return number, None


def _other_declarators(wrapper: Node, inner: Node) -> set[int]:
    """Return the ids of the other declarators in a group, such as `b` in `int a, b;`."""
    if not any(child.type == "," for child in wrapper.children):
        return set()
    fields = {
        child.id: wrapper.field_name_for_child(number) or child.type
        for number, child in enumerate(wrapper.children)
    }
    return {key for key, field in fields.items() if field == fields[inner.id] and key != inner.id}


def _declared(node: Node) -> Node:
    """Return the name inside a C declarator such as `*(*name)[3]`, or else the node itself."""
    while node.type.endswith("_declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node


def _name_text(node: Node, kind: str) -> str:
    """Return a name node's text, normalised: no quotes, sigils or type arguments."""
    text = text_of(node).removeprefix("$") if node.type == "variable_name" else text_of(node)
    if text.isidentifier() or len(text) > _MAX_NAME_CHARS:
        return text
    if kind in _PROSE_KINDS:
        if node.type == "dotted_key":
            return ".".join(_name_text(part, kind) for part in node.named_children)
        text = " ".join(text.split())
        return re.sub(r" #+$", "", text) if kind == "heading" else _unquote(text)
    if node.type in ("simple_symbol", "atom"):
        return text.removeprefix(":")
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
