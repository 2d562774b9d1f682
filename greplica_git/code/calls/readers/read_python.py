"""Link extraction for Python: imports, scopes and annotations."""

from __future__ import annotations

import re
from collections import deque
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from greplica_git.code.calls.links import OUTSIDE, UNKNOWN
from greplica_git.code.calls.readers.base_reader import LinkReader, first, part, parts, text
from greplica_git.code.calls.readers.pytest_fixtures import FixtureCollector
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope, joined, then, word
from greplica_git.code.syntax.normal_form import node_types

if TYPE_CHECKING:
    from tree_sitter import Node

_PATTERNS = node_types("pattern_list tuple_pattern list_pattern tuple list as_pattern_target")


def _container(element: LazyRoute) -> str:
    """Return the route of a container of `element`, even if the element is unknown."""
    return f"{element.get()} *"


class PythonReader(LinkReader):
    BLOCKS = node_types("list_comprehension set_comprehension dictionary_comprehension")
    BLOCKS |= {"generator_expression"}
    LITERALS = node_types("integer float true false dictionary set concatenated_string")
    CALLS: ClassVar = {"call": "function"}
    MEMBERS: ClassVar = {"attribute": ("object", "attribute"), "member_type": (0, -1)}
    STEPS: ClassVar = {
        "parenthesized_expression": (0, ""),
        "await": (0, ""),
        "type": (0, ""),
        "named_expression": ("value", ""),
        "assignment": ("right", ""),
        "list": (0, "*"),
    }
    ONLY: ClassVar = {"keyword_argument": "value"}
    WRAPPERS = node_types("Annotated ClassVar Final Optional Type type Awaitable")
    CONTAINERS = node_types(
        "AsyncIterable AsyncIterator Collection ContextManager DefaultDict Deque Dict Iterable"
        " Iterator List Mapping MutableMapping MutableSequence Sequence Set defaultdict deque dict"
        " frozenset list set ContextVar Queue"
    )

    def walk(self, root: Node) -> None:
        self._quoted_types: set[int] = set()  # By the id of the string.
        self._fixtures = FixtureCollector(self)
        self._exported: list[Node | None] = []  # The strings of `__all__`.
        super().walk(root)
        for each in self._exported:
            self.site(each, "import", LazyRoute(self.top.find(text(each), 1 << 60)[0]))
        self._fixtures.finish()

    def on_import_statement(self, node: Node, scope: NameScope) -> None:
        for each in node.children_by_field_name("name"):
            path, alias = text(part(each, "name") or each), text(part(each, "alias"))
            self.site(part(each, "name") or each, "import", self.record_import(path))
            top = path.partition(".")[0]
            self._bind_import(scope, alias or top, LazyRoute(word("@", path if alias else top)))

    def on_import_from_statement(self, node: Node, scope: NameScope) -> None:
        module = LazyRoute(word("@", text(part(node, "module_name"))))
        self.site(part(node, "module_name"), "import", module)
        if first(node, "wildcard_import"):
            self.imports.append(module)
            self.stars[""].append(module)
        for each in node.children_by_field_name("name"):
            name = text(part(each, "name") or each)
            self.imports.append(route := module.then(word(".", name)))
            self.site(part(each, "name") or each, "import", route)
            self._bind_import(scope, text(part(each, "alias")) or name, route)

    def _bind_import(self, scope: NameScope, name: str, route: LazyRoute) -> None:
        scope.bind(name, route, is_shared=True)
        if scope is self.top:
            self.names[name].append(route)

    def on_class_definition(self, node: Node, scope: NameScope) -> None:
        bases = part(node, "superclasses")
        inner = self.open_class(part(node, "name"), scope, parts(bases))
        inner.is_private = True
        self._fixtures.mark(inner, self._decorators(node))
        self.visit(scope, bases)
        self.visit(inner, part(node, "body"))

    def on_call(self, node: Node, scope: NameScope) -> NameScope:
        self.record_call(callee := part(node, "function"), scope)
        if text(part(callee, "attribute")) == "getfixturevalue":
            self._fixtures.request_by_string(part(node, "arguments"), scope)
        return scope

    def on_decorator(self, node: Node, scope: NameScope) -> NameScope:
        self.record_call(part(node, 0), scope)
        return scope

    def on_function_definition(self, node: Node, scope: NameScope) -> None:
        label, returns = part(node, "name"), part(node, "return_type")
        inner = self.open_function(node, label, scope, returns)
        marks = " ".join(map(text, decorators := self._decorators(node)))
        if re.search(r"property\b|\.setter\b", marks) and (symbol := self.symbol(label)):
            self.kinds[symbol] = "property"
            self.add_def(symbol, value=inner.result)
        takes_fixtures = self._fixtures.define(label, scope, decorators)
        for place, parameter in enumerate(parts(part(node, "parameters"))):
            name = self._parameter(parameter, scope)
            value = self.typed(part(parameter, "type"), scope)
            if place == 0 and scope.owner and "staticmethod" not in marks:
                is_class = "classmethod" in marks or text(name) == "cls"
                value = LazyRoute(word("#", scope.owner)) if is_class else scope.this
            elif takes_fixtures:
                fixture = self._fixtures.request(name, text(name), scope, label)
                value = value or fixture.then("(", "~")
            if text(parameter).startswith("*"):  # A tuple or a dict, whatever its annotation.
                value = LazyRoute(partial(_container, value or LazyRoute(UNKNOWN)))
            inner.bind(text(name), value or self.later(part(parameter, "value"), scope))
        self.visit(scope, returns)
        self.visit(inner, part(node, "body"))

    def _decorators(self, definition: Node) -> list[Node]:
        is_decorated = self.parent_type(definition) == "decorated_definition"
        return parts(self.parent(definition), "decorator") if is_decorated else []

    def _parameter(self, node: Node, scope: NameScope) -> Node | None:
        self.visit(scope, part(node, "type"), part(node, "value"))
        name: Node | None = node
        while name and name.type != "identifier":
            name = part(name, 0)
        return name

    def on_lambda(self, node: Node, scope: NameScope) -> None:
        inner = self.open_function(node, None, scope, None)
        for parameter in parts(part(node, "parameters")):
            inner.bind(text(self._parameter(parameter, scope)), LazyRoute(UNKNOWN))
        inner.results.append(self.later(part(node, "body"), inner))
        self.visit(inner, part(node, "body"))

    def on_yield(self, node: Node, scope: NameScope) -> NameScope:
        scope.function.results.append(self.later(part(node, 0), scope, "*"))
        return scope

    def on_assignment(self, node: Node, scope: NameScope) -> None:
        left, kind, right = (part(node, field) for field in ("left", "type", "right"))
        self._fixtures.assign(text(left), right, scope)
        for each in parts(right, "string") if text(left) == "__all__" else ():
            self._exported.append(first(each, "string_content"))
        if "TypeAlias" in text(kind):
            kind = None
        is_reset = right is not None and right.type == "none" and scope.binds(text(left))
        if kind or not is_reset:
            value = self.typed(kind, scope) or self.later(right, scope)
            self._assign(left, scope, value, node.end_byte)
        self.visit(scope, kind, right)

    def on_type_alias_statement(self, node: Node, scope: NameScope) -> None:
        left, right = part(part(node, "left"), 0), part(node, "right")
        label = part(left, 0) if left and left.type == "generic_type" else left
        self.declare(label, scope, self.later(right, scope))
        self.visit(scope, right)

    def on_named_expression(self, node: Node, scope: NameScope) -> None:
        value = part(node, "value")
        self._assign(part(node, "name"), scope, self.later(value, scope), node.end_byte)
        self.visit(scope, value)

    def on_for_statement(self, node: Node, scope: NameScope) -> NameScope:
        right = part(node, "right")
        at = right.end_byte if right and node.type == "for_statement" else 0
        self._assign(part(node, "left"), scope, self.later(right, scope, "["), at)
        return scope

    on_for_in_clause = on_for_statement

    def on_as_pattern(self, node: Node, scope: NameScope) -> None:
        step = "~" if self.parent_type(node) == "with_item" else ":"
        value = self.later(part(node, 0), scope, step)
        self._assign(part(part(node, "alias"), 0), scope, value, node.end_byte)
        self.visit(scope, part(node, 0))

    def _assign(self, whole: Node | None, scope: NameScope, value: LazyRoute, at: int) -> None:
        waiting = deque([(whole, value)] if whole else [])
        while waiting:
            target, value = waiting.popleft()
            if target.type == "identifier":
                self.declare(target, scope, value, at)
            elif target.type in _PATTERNS:
                for place, each in enumerate(parts(target)):
                    waiting.append((each, self.extended(value, f"={place}")))
            elif target.type == "attribute" and text(part(target, "object")) == "self":
                if owner := next((each.owner for each in scope.outwards() if each.owner), None):
                    self.add_def(f"{owner}.{text(part(target, 'attribute'))}", value=value)
            else:
                self.visit(scope, target)

    def on_type(self, node: Node, scope: NameScope) -> NameScope:
        """Record the strings in an annotation, so that they are read as quoted type names."""
        waiting = parts(node)
        while waiting:
            if (each := waiting.pop()).type == "string":
                self._quoted_types.add(each.id)
            elif each.type in ("subscript", "binary_operator", "parenthesized_expression"):
                waiting += parts(each)
        return scope

    def of_identifier(self, node: Node, scope: NameScope) -> str:
        return self._name(text(node), node, scope)

    def _name(self, name: str, node: Node, scope: NameScope) -> str:
        if name == "Any":
            return UNKNOWN
        if name == "Self" and scope.this:
            return scope.this.get()
        return scope.find(name, node.start_byte)[0]

    def of_attribute(self, node: Node, scope: NameScope) -> str:
        name = text(part(node, "attribute"))
        if name in ("Any", "Self"):
            return self._name(name, node, scope)
        return then(self.route(part(node, "object"), scope), word(".", name))

    def of_call(self, node: Node, scope: NameScope) -> str:
        callee, argument = part(node, "function"), part(part(node, "arguments"), 0)
        name = text(callee) if callee and callee.type != "call" else ""
        if name == "super" and scope.this:
            return then(scope.this.get(), "^")
        if name in ("cast", "t.cast", "typing.cast"):
            return then(self.route(argument, scope), ":")
        if name in ("list", "sorted", "reversed", "iter", "tuple", "set", "copy", "copy.copy"):
            return self.route(argument, scope)
        if name.endswith("TypeVar"):
            bounds = parts(part(node, "arguments"), "keyword_argument")
            return self.either((part(each, "value") for each in bounds), scope)
        return then(self.route(callee, scope), "(")

    def of_string(self, node: Node, scope: NameScope) -> str:
        if node.id not in self._quoted_types:
            return OUTSIDE
        head, *rest = re.split(r"[^\w.]", text(first(node, "string_content")))[0].split(".")
        return then(self._name(head, node, scope), *(word(".", name) for name in rest))

    def of_subscript(self, node: Node, scope: NameScope) -> str:
        base = part(node, "value")
        found = self._generic(base, node.children_by_field_name("subscript"), scope)
        return then(found, "[") if found == self.route(base, scope) else found

    def of_generic_type(self, node: Node, scope: NameScope) -> str:
        return self._generic(part(node, 0), parts(part(node, 1)), scope)

    def _generic(self, base: Node | None, arguments: list[Node], scope: NameScope) -> str:
        name = text(base).rpartition(".")[2]
        if name == "Union":
            return self.either(arguments, scope)
        is_tuple = name in ("tuple", "Tuple")
        is_variadic = is_tuple and arguments and text(arguments[-1]) == "..."
        if is_variadic or name in ("Generator", "AsyncGenerator"):
            return then(self.either(arguments[:1], scope), "*")
        if is_tuple:
            return self.tuple_of([self.route(each, scope) for each in arguments])
        if name == "Callable":
            return then(self.either(arguments[-1:], scope), ":", ">")
        return self.generic(base, arguments, scope)

    def of_binary_operator(self, node: Node, scope: NameScope) -> str:
        return self.either(parts(node), scope) if text(part(node, "operator")) == "|" else UNKNOWN

    def of_boolean_operator(self, node: Node, scope: NameScope) -> str:
        return self.either(parts(node), scope)

    of_union_type = of_boolean_operator

    def of_conditional_expression(self, node: Node, scope: NameScope) -> str:
        return joined((self.route(part(node, place), scope) for place in (0, -1)), "+")

    of_expression_list = LinkReader.of_tuple
