"""Finding which of a file's constants a definition reads."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from greplica_git.code.syntax.normal_form import is_comment, is_text, text_of
from greplica_git.code.syntax.symbols import CONSTANT_KINDS, WORD, names_in

if TYPE_CHECKING:
    from tree_sitter import Node

    from greplica_git.code.syntax.language_spec import Language

_SELF_QUALIFIERS = ("self", "this", "cls", "Self", "static", "super", "crate")

Use = tuple[bytes, str | None]  # A word, and what it is read from. None stands for a bare name.
# Yields those of some words that a symbol reads.
_UseFinder = Callable[[str, Collection[bytes]], Iterable[Use]]


class ConstantReads:
    """The constants of one file that each of its symbols depends on."""

    def __init__(self, kinds: Mapping[str, str], uses: _UseFinder) -> None:
        self._kinds, self._uses = kinds, uses
        self._by_word: dict[bytes, list[str]] = defaultdict(list)
        self._direct: dict[str, set[str]] = {}
        for name, kind in kinds.items():
            if kind in CONSTANT_KINDS:
                self._by_word[name.rpartition(".")[2].encode(errors="replace")].append(name)

    def read_by(self, name: str) -> list[str]:
        """Return the constants outside a symbol that it reads, directly or through others."""
        seen, waiting = {name}, [name]
        while waiting and self._by_word:
            current = waiting.pop()
            if current not in self._direct:
                self._direct[current] = {
                    constant
                    for word, owner in self._uses(current, self._by_word)
                    for constant in self._by_word[word]
                    if self._sees(current, owner, constant)
                }
            waiting += self._direct[current] - seen
            seen |= self._direct[current]
        return sorted(other for other in seen if not f"{other}.".startswith(f"{name}."))

    def _sees(self, reader: str, owner: str | None, constant: str) -> bool:
        """Return whether a name in `reader`, qualified by `owner`, can refer to a constant."""
        home = constant.rpartition(".")[0]
        around = not home or reader.startswith(f"{home}.") or reader == home
        if owner is None:
            return around or self._kinds[constant] == "enumerator"
        if owner in _SELF_QUALIFIERS:
            return around and (bool(home) or owner in ("super", "crate"))
        return bool(owner) and f".{home}".endswith(f".{owner}")


class WordUses:
    """A finder of the places in a syntax tree where a word is read, not declared or quoted."""

    def __init__(self, language: Language, root: Node, source: bytes) -> None:
        self._language, self._root, self._source = language, root, source

    def between(self, start: int, end: int, words: Collection[bytes]) -> Iterator[Use]:
        source, sigil = self._source, self._language.sigil
        word_at = re.compile(WORD).match
        for word in {word for word in names_in(source[start:end]) if word in words}:
            starts, at = [], start
            while (at := source.find(word, at, end)) >= 0:
                is_inside = at > start and word_at(source, at - 1, at)
                if not is_inside and not word_at(source, at + len(word), end):
                    starts += [at] if source.endswith(sigil, 0, at) else []
                at += len(word)
            yield from ((word, owner) for owner in self._owners(word, starts))

    def _owners(self, word: bytes, starts: list[int]) -> set[str | None]:
        """Return the qualifiers of a word at these offsets, with None for a bare name."""
        language = self._language
        owners: set[str | None] = set()
        bare: list[Node] = []
        bound: list[tuple[Node, Node]] = []
        for start in starts:
            node = self._root.descendant_for_byte_range(start, start + len(word))
            if node is None or (parent := node.parent) is None:
                continue
            is_prose = is_text(node.type) or is_comment(node.type) or is_comment(parent.type)
            if is_prose or node.end_byte - node.start_byte != len(word):
                bare += [node] if self._is_code_in_text(node, parent, start) else []
                continue
            roles = _roles(node, parent)
            before = node.prev_sibling
            if before is not None and _operator(before) in language.members:
                lead = self._source[max(0, before.start_byte - 200) : before.start_byte]
                owner = re.match(rb"\s*+(\w*)", lead[::-1])
                owners.add(owner[1][::-1].decode() if owner else "")
            elif not roles.isdisjoint(language.binders):
                bound += [(parent, scope)] if (scope := self._scope(parent)) else []
            elif roles.isdisjoint(language.labels) and node.type not in language.labels:
                bare.append(node)
        if not all(any(_binds(at, scope, node) for at, scope in bound) for node in bare):
            owners.add(None)
        return owners

    def _is_code_in_text(self, node: Node, parent: Node, start: int) -> bool:
        if node.type == "preproc_arg":
            return True
        mark = self._language.interpolation
        return is_text(parent.type) and self._source[start - 1 : start] == mark

    def _scope(self, node: Node | None) -> Node | None:
        while node is not None and node.type not in self._language.scopes:
            node = node.parent
        return node


def _operator(node: Node) -> str:
    return text_of(node) if node.end_byte - node.start_byte <= 3 else ""


def _roles(node: Node, parent: Node) -> set[str]:
    """Return a node's position as "parent" and "parent.field", skipping Go's name lists."""
    if parent.type == "expression_list" and parent.parent is not None:
        node, parent = parent, parent.parent
    cursor = parent.walk()
    cursor.goto_first_child_for_byte(node.start_byte)
    return {parent.type, f"{parent.type}.{cursor.field_name}"}


def _contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte < outer.end_byte


def _binds(declaration: Node, scope: Node, node: Node) -> bool:
    """Return whether a node reads the declared local. In `def f(n=n)`, the second `n` does not."""
    if not _contains(scope, node):
        return False
    body = declaration.child_by_field_name("body")  # Of a loop.
    is_in_body = body is not None and _contains(body, node)
    return is_in_body or declaration == scope or not _contains(declaration, node)
