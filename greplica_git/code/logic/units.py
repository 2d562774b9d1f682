"""Finding the function, constant or statement at a line of a file, or by its name.

This walks only towards what is asked for, and compiles no query, since an edit hook waits for it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from greplica_git.code import syntax
from greplica_git.code.logic import translation
from greplica_git.code.logic.terms import SourceSpan, Term
from greplica_git.code.logic.translation import declared_name, field, target_of, text_of
from greplica_git.code.syntax import grammars, quirks
from greplica_git.text.layout import is_code, unspaced

if TYPE_CHECKING:
    from tree_sitter import Node

# A node that holds definitions, and does nothing itself.
_CONTAINER = re.compile(
    r"class|impl_|trait_|mod_item|module|namespace|_list$|^block$|body|^preproc_(?:if|el)|export_"
    r"|decorated_|linkage_|^(?:const|var)_declaration|^(?:program|source_file|translation_unit)$"
)
_NAME = re.compile(r"[\w$#]+[?!]?$")


class CodeUnit(NamedTuple):
    """A named function or constant. With no name, it is a statement outside any of those."""

    name: str
    owner: str  # The names of the classes and functions around it.
    node: Node
    span: SourceSpan
    scope: SourceSpan | None = None  # The function that it is local to.


class FileUnits:
    """The units of one version of a file. Without a grammar it has none, but only lines."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.source = path, syntax.clean(data)
        self.language = grammars.language_name(path, self.source) or ""
        self._translator = translation.Translator(path, self.source, self.language)

    @cached_property
    def root(self) -> Node | None:
        language = grammars.language_for(self.path, self.source)
        if not (language and language.queries) or quirks.is_past_limits(self.source):
            return None
        if not language.markup:
            code = language.prepare(self.source) if language.prepare else self.source
            if not (root := grammars.syntax_tree(language, code + b"\n")).has_error:
                return root
        tree = syntax.parse(self.path, self.source).code_tree()
        return tree.root if tree else None

    def at(self, line: int) -> CodeUnit | None:
        """Return the innermost unit that holds a line's first word. Lines count from 0."""
        text = self._lines[line] if line < len(self._lines) else b""
        if not (self.root and (word := re.search(rb"\w", text) or re.search(rb"\S", text))):
            return None
        point = line, word.start()
        chain = self._ancestors(self.root.descendant_for_point_range(point, (line, word.end())))
        if any(node.is_extra for node in chain):
            return None
        # The line that opens a definition may start with `export const`.
        opening = self.root.descendant_for_point_range(*[(line, len(text.rstrip()) - 1)] * 2)
        opened = [
            unit for unit in self._units(self._ancestors(opening)) if unit.span.lines[0] == line
        ]
        if found := opened[:1] or [*self._units(chain)][-1:]:
            return found[0]
        statement = next((node for node in chain[1:] if not _CONTAINER.search(node.type)), None)
        return self._unit("", "", statement) if statement and statement.child_count else None

    def named(self, name: str) -> list[CodeUnit]:
        """Return the functions and constants of this name, in the order of the file."""
        found: dict[int, CodeUnit] = {}
        for match in re.finditer(rb"%b(?![\w$])" % re.escape(name.encode()), self.source):
            label = self.root and self.root.descendant_for_byte_range(*match.span())
            if label and label.start_byte == match.start() and _may_be_label(label):
                for unit in self._units(self._ancestors(label)):
                    found |= {unit.span.start: unit} if unit.name == name else {}
        return list(found.values())

    def ancestors_at(self, line: int, column: int) -> list[Node]:
        """Return the nodes from the root down to the token that starts at a place."""
        return self._ancestors(
            self.root and self.root.descendant_for_point_range((line, column), (line, column + 1))
        )

    def is_in_body(self, line: int) -> bool:
        """Return whether a line is inside a function, and so defines nothing for other code."""
        if not (unit := self.at(line)):
            return bool(self.root) and not is_code(self._lines[line])
        body = field(unit.node, "body") or field(field(unit.node, "value", "right"), "body")
        opening = body and (body.prev_sibling or body).end_point.row
        return bool(unit.name) and opening is not None and line > opening

    def term(self, unit: CodeUnit) -> Term:
        """Return a function's term, a constant's value, or a statement."""
        term = self._translator.term(unit.node)
        return term.parts[-1] if unit.name and term.kind in ("assign", "named") else term

    def words_at(self, lines: Iterable[int]) -> set[str]:
        text = b" ".join(self._lines[at] for at in lines).decode(errors="replace")
        return set(re.findall(r"[\w$#]+", text))

    def lines_term(self, lines: Iterable[int]) -> Term:
        """Return some lines as so many unknown steps, for code that has no syntax tree."""
        steps = []
        for at in lines:
            if is_code(text := self._lines[at]):
                start = sum(map(len, self._lines[:at])) + at
                span = SourceSpan(self.path, self.source, start, start + len(text))
                words = (
                    Term("constant", word.decode(), (), span) for word in re.findall(rb"\w+", text)
                )
                steps.append(
                    Term("operation", unspaced(text).decode(errors="replace"), (*words,), span)
                )
        return Term("block", "", tuple(steps), SourceSpan(self.path, self.source, 0, 0))

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.source.split(b"\n")

    def _ancestors(self, node: Node | None) -> list[Node]:
        """Return the nodes from the root down to this one."""
        chain = [self.root] if self.root and node else []
        while node and chain[-1] != node and (child := chain[-1].child_with_descendant(node)):
            chain.append(child)
        return chain

    def _units(self, chain: list[Node]) -> Iterator[CodeUnit]:
        """Yield the named units among some ancestors, the outermost first."""
        owners, scope = list[str](), None
        for node in chain:
            label, value = _label(node), field(node, "value", "right")
            names_function = translation.is_function(
                value.named_children[0] if value and value.type == "expression_list" else value
            )
            is_constant = translation.is_assignment(node) and not scope
            if label and (found := _NAME.search(text_of(label))):
                if translation.is_function(node) or names_function or is_constant:
                    receiver = field(next(iter(_receivers(node)), None), "type")
                    owner = ".".join([*owners, text_of(receiver).lstrip("*")]).strip(".")
                    yield self._unit(found[0], owner, node)._replace(scope=scope)
                owners += [found[0]] * (not scope or translation.is_function(node))
            scope = self._unit("", "", node).span if translation.is_function(node) else scope

    def _unit(self, name: str, owner: str, node: Node) -> CodeUnit:
        span = SourceSpan(self.path, self.source, node.start_byte, node.end_byte)
        return CodeUnit(name, owner, node, span)


def _receivers(function: Node) -> list[Node]:
    listed = field(function, "receiver")
    return listed.named_children if listed else []


def _label(node: Node) -> Node | None:
    if translation.is_assignment(node):
        label = declared_name(target_of(node))
        return None if label and "pattern" in label.type else label
    if translation.is_function(node):
        return field(node, "name") or declared_name(field(node, "declarator"))
    is_type = node.type == "impl_item"
    return (
        field(node, "type")
        if is_type
        else field(node, "key", "name")
        if node.type == "pair" or _CONTAINER.search(node.type)
        else None
    )


def _may_be_label(node: Node) -> bool:
    parent = node.parent
    return parent is not None and "call" not in parent.type and "argument" not in parent.type
