"""Extraction of the pytest fixtures that a Python file defines and that its tests request."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from greplica_git.code.calls.links import AUTOUSE, PLUGINS
from greplica_git.code.calls.readers.base_reader import LinkReader, first, part, parts, text
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope, joined, then, word

if TYPE_CHECKING:
    from tree_sitter import Node


class FixtureCollector:
    """A collector of one file's pytest fixtures, fed by the reader, which calls `finish` last."""

    def __init__(self, reader: LinkReader) -> None:
        self._reader = reader
        self._tests: list[tuple[Node, NameScope, list[str]]] = []  # With what their marks request.
        self._for_all: dict[NameScope, list[str]] = defaultdict(list)  # By class or module.
        self._methods: dict[tuple[NameScope, str], str] = {}  # Symbols, by class and fixture name.
        self._names: dict[Node, str] = {}  # Each fixture's, by the label of its function.

    def define(self, label: Node | None, scope: NameScope, decorators: list[Node]) -> bool:
        """Record a fixture or a test, and return whether the function is either."""
        marks = [part(each, 0) for each in decorators]
        declared = next((each for each in marks if _name_of(each).endswith("fixture")), None)
        if label and declared:
            self._define_fixture(label, scope, part(declared, "arguments"))
        elif label and text(label).startswith("test"):
            self._tests.append((label, scope, list(_usefixtures_names(marks))))
        else:
            return False
        return True

    def _define_fixture(self, label: Node, scope: NameScope, arguments: Node | None) -> None:
        given = parts(arguments, "keyword_argument")
        options = {text(part(each, "name")): part(each, "value") for each in given}
        name = self._names[label] = _content(options.get("name")) or text(label)
        if not (symbol := self._reader.symbol(label)):
            return
        autouse = options.get("autouse")
        is_automatic = autouse and autouse.type != "false"
        if is_automatic:
            self._for_all[scope].append(name)
        if scope is not self._reader.top:
            self._methods[scope, name] = symbol
            return
        if is_automatic:
            self._reader.stars[AUTOUSE].append(LazyRoute(word("#", symbol)))
        self._reader.names[word("%", name)].append(LazyRoute(word("#", symbol)))

    def mark(self, body: NameScope, decorators: list[Node]) -> None:
        """Record the fixtures that a class's `usefixtures` decorators request."""
        self._for_all[body] += _usefixtures_names(part(each, 0) for each in decorators)

    def assign(self, name: str, value: Node | None, scope: NameScope) -> None:
        """Record an assignment to `pytestmark` or `pytest_plugins`, and ignore any other."""
        if name == "pytestmark":
            self._for_all[scope] += _usefixtures_names(_items(value))
        elif name == "pytest_plugins":
            modules = filter(None, map(_content, _items(value)))
            self._reader.stars[PLUGINS] += (LazyRoute(word("@", each)) for each in modules)

    def request(
        self, at: Node | None, name: str, scope: NameScope, label: Node | None = None
    ) -> LazyRoute:
        """Record that the function named at `label` uses a fixture; return the fixture's route."""
        # A fixture that takes its own name gets the one that it overrides.
        overrides = label is not None and self._names.get(label) == name
        route = LazyRoute(lambda: self._route(name, scope, overrides))
        self._reader.site(at, "use", route)
        return route

    def request_by_string(self, arguments: Node | None, scope: NameScope) -> None:
        if name := _content(string := part(arguments, 0)):
            self.request(string, name, scope)

    def finish(self) -> None:
        """Link each test to the fixtures that its marks, classes and module request."""
        for label, scope, names in self._tests:
            names += (name for each in scope.outwards() for name in self._for_all.get(each, ()))
            for name in dict.fromkeys(names):
                self.request(label, name, scope)

    def _route(self, name: str, scope: NameScope, overrides: bool) -> str:
        for each in scope.outwards():
            if (symbol := self._methods.get((each, name))) and not (overrides and each is scope):
                return word("#", symbol)
        route = word("%^" if overrides and not scope.owner else "%", name)
        inherited = [then(scope.inherited.get(), word(".", name))] if scope.inherited else []
        return joined([route, *inherited], "/")


def _name_of(mark: Node | None) -> str:
    """Return `b` for `a.b` and for `a.b(c)`."""
    return text(part(mark, "function") or mark).rpartition(".")[2]


def _usefixtures_names(marks: Iterable[Node | None]) -> Iterator[str]:
    for mark in marks:
        if _name_of(mark) == "usefixtures":
            yield from filter(None, map(_content, parts(part(mark, "arguments"))))


def _items(value: Node | None) -> list[Node | None]:
    sequences = ("list", "tuple", "expression_list", "parenthesized_expression")
    return [*parts(value)] if value and value.type in sequences else [value]


def _content(string: Node | None) -> str:
    return text(first(string, "string_content"))
