"""The syntax tree walk, shared by all languages, that finds scopes, definitions and call sites.

A language is a subclass. Its tables name the node types that need no code. A method `on_TYPE` is
called as the walk meets such a node, and returns the scope of its children, or None to skip them.
After the walk, when every name is bound, `of_TYPE` returns a node's route.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, ClassVar, cast

from greplica_git.code.calls.links import OUTSIDE, UNKNOWN, FileInterface, RoutedDef, SiteKind
from greplica_git.code.calls.readers.ancestry import ParentFinder
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope, either, then, word
from greplica_git.code.syntax.normal_form import hashed, throwaway_copy

if TYPE_CHECKING:
    from tree_sitter import Node

    from greplica_git.code.syntax.outline import Definition

_MAX_UNALIASED_ROUTE_CHARS = 300
_MAX_TUPLE_PARTS = 8
_STEP_SIGNS = ".([=:^&~*>"  # The words that change only the top of the stack.
Part = str | int  # A child, by its field or its place among the named ones.
_Handlers = dict[str, Callable[["Node", NameScope], object]]  # By node type.


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def part(node: Node | None, which: Part) -> Node | None:
    if node is None:
        return None
    if isinstance(which, str):
        return node.child_by_field_name(which)
    found = parts(node)
    return found[which] if -len(found) <= which < len(found) else None


def parts(node: Node | None, *types: str) -> list[Node]:
    """Return the named children of these types, or with no types all but comments."""
    children = node.named_children if node else ()
    return [each for each in children if (each.type in types if types else not each.is_extra)]


def first(node: Node | None, *types: str) -> Node | None:
    return next(iter(parts(node, *types)), None)


@cache
def _names_with_prefix(reader: type, prefix: str) -> list[str]:
    return [name for name in dir(reader) if name.startswith(prefix)]


class LinkReader:
    """The base class that extracts one file's imports, definitions and references."""

    NAMES: ClassVar = frozenset({"identifier", "type_identifier"})
    BLOCKS: ClassVar[frozenset[str]] = frozenset()  # Each opens a scope.
    SKIPPED: ClassVar[frozenset[str]] = frozenset()  # Nothing inside one is visited.
    LITERALS: ClassVar[frozenset[str]] = frozenset()  # Built-in values and types.
    CALLS: ClassVar[Mapping[str, Part]] = {}  # With the child that is the callee.
    MEMBERS: ClassVar[Mapping[str, tuple[Part, Part]]] = {}  # With the owner and the name.
    STEPS: ClassVar[Mapping[str, tuple[Part, str]]] = {}  # A child's route, and words to add.
    ONLY: ClassVar[Mapping[str, Part]] = {}  # The only child to visit; the rest are labels.
    RETURNS: ClassVar = "return_statement"
    WRAPPERS: ClassVar[frozenset[str]] = frozenset()  # Generic types that act as their argument.
    CONTAINERS: ClassVar[frozenset[str]] = frozenset()  # Generics that hold their last argument.
    DESTRUCTURES: ClassVar = False  # Whether parameters are often destructured members.
    ITERATING: ClassVar[frozenset[str]] = frozenset()  # Methods that give a callback each element.

    def __init__(self, named: Mapping[str, list[Definition]]) -> None:
        self.top = NameScope(None, is_function=True)
        self.package = ""
        self.kinds: dict[str, str] = {}
        self.names: dict[str, list[LazyRoute]] = defaultdict(list)
        self.stars: dict[str, list[LazyRoute]] = defaultdict(list)
        self.imports: list[LazyRoute] = []
        self.functions: dict[int, NameScope] = {}  # By the node's id.
        self.classes: dict[int, str] = {}  # The names of class expressions, likewise.
        # In text such as a macro's body: node, offset, kind, name and route.
        self.unparsed_calls: list[tuple[Node, int, SiteKind, str, str]] = []
        self._symbols = {d.label.start_byte: name for name, found in named.items() for d in found}
        self._defs: dict[str, dict[str, list[LazyRoute]]] = {}  # By name, then by field.
        self._unfollowed: deque[LazyRoute] = deque()  # The routes that `surface` has yet to follow.
        self._sites: list[tuple[Node, SiteKind, LazyRoute]] = []
        self._called: set[int] = set()
        self._uses: list[tuple[Node, NameScope]] = []
        self._waiting: list[tuple[Iterable[Node], NameScope]] = []
        self._routes: dict[int, LazyRoute] = {}
        self._unnamed: dict[str, int] = defaultdict(int)
        self._on: _Handlers = dict.fromkeys(self.ONLY, self._only)  # Later handlers win.
        self._on |= dict.fromkeys(self.MEMBERS, self._member)
        self._on |= dict.fromkeys(self.CALLS, self._call)
        self._on |= dict.fromkeys(self.BLOCKS, self._block)
        self._on |= dict.fromkeys(self.SKIPPED, lambda node, scope: None)
        self._on |= self._methods("on_") | {self.RETURNS: self._return}
        self._of = self._methods("of_")

    def _methods(self, prefix: str) -> _Handlers:
        names = _names_with_prefix(cast(type, type(self)), prefix)
        return {name.removeprefix(prefix): getattr(self, name) for name in names}

    # The walk

    def walk(self, root: Node) -> None:
        self.parent = ParentFinder(root).parent  # In place of `Node.parent`.
        self._waiting.append(([root], self.top))
        handlers, names, uses, waiting = self._on, self.NAMES, self._uses, self._waiting
        while waiting:
            nodes, scope = waiting.pop()
            for node in nodes:
                kind = node.type
                if kind in names:
                    uses.append((node, scope))
                elif kind not in handlers:
                    if node.named_child_count:
                        waiting.append((throwaway_copy(node).named_children, scope))
                elif isinstance(inner := handlers[kind](node, scope), NameScope):
                    waiting.append((node.named_children, inner))

    def parent_type(self, node: Node) -> str:
        return parent.type if (parent := self.parent(node)) else ""

    def visit(self, scope: NameScope, *nodes: Node | None) -> None:
        self._waiting.append((filter(None, nodes), scope))

    def _block(self, node: Node, scope: NameScope) -> NameScope:
        return NameScope(scope)

    def _only(self, node: Node, scope: NameScope) -> None:
        self.visit(scope, part(node, self.ONLY[node.type]))

    def _member(self, node: Node, scope: NameScope) -> None:
        self._uses.append((node, scope))
        self.visit(scope, part(node, self.MEMBERS[node.type][0]))

    def _call(self, node: Node, scope: NameScope) -> NameScope:
        self.record_call(part(node, self.CALLS[node.type]), scope)
        return scope

    def _return(self, node: Node, scope: NameScope) -> NameScope:
        if node.named_child_count:
            scope.function.results.append(self.later(part(node, -1), scope))
        return scope

    def record_call(self, callee: Node | None, scope: NameScope) -> None:
        """Record a call of the expression `callee`, if it ends in a name."""
        while callee and callee.type in self.STEPS and not self.STEPS[callee.type][1]:
            callee = part(callee, self.STEPS[callee.type][0])
        if callee is None:
            return
        self._called.add(callee.id)
        if callee.type in self.NAMES:
            route = self.later(callee, scope)
            if not self.DESTRUCTURES:  # Do not match a local of unknown value by name.
                route = route.or_outside()
            self.site(callee, "call", route)
        elif callee.type in self.MEMBERS:
            label = part(callee, self.MEMBERS[callee.type][1])
            self.site(label, self.call_kind(callee), self.later(callee, scope))

    def record_import(self, spec: str) -> LazyRoute:
        """Record an import, and return the route of its module."""
        self.imports.append(module := LazyRoute(word("@", spec)))
        return module

    def call_kind(self, member: Node) -> SiteKind:
        return "method"

    def site(self, label: Node | None, kind: SiteKind, route: LazyRoute) -> None:
        if label and not label.is_missing:
            self._sites.append((label, kind, route))

    # Definitions

    def symbol(self, label: Node | None) -> str | None:
        """Return the qualified name of the symbol that `label` defines, or None for a local."""
        return self._symbols.get(label.start_byte) if label else None

    def add_def(self, name: str, **routes: LazyRoute | None) -> None:
        """Add routes to these fields of the `RoutedDef` called `name`, creating it if need be."""
        fields = self._defs.setdefault(name, {})
        for field, route in routes.items():
            if route:
                fields.setdefault(field, []).append(route)
                self._unfollowed.append(route)

    def declare(
        self, label: Node | None, scope: NameScope, value: LazyRoute | None, at: int = 0
    ) -> None:
        """Bind a name from byte `at` onwards, or make it a member if `scope` is a class body."""
        if label is None:
            return
        name, symbol = text(label), self.symbol(label)
        if symbol:
            self.add_def(symbol, value=value)
            value, at = LazyRoute(word("#", symbol)), 0
        if scope.owner and f"{scope.owner}.{name}" != symbol:
            self.add_def(f"{scope.owner}.{name}", value=value)
        if not scope.owner or scope.is_private:
            scope.bind(name, value or LazyRoute(UNKNOWN), at, is_shared=bool(symbol))

    def declare_alias(self, label: Node | None, scope: NameScope, value: LazyRoute | None) -> None:
        self.declare(label, scope, value)
        if symbol := self.symbol(label):
            self.kinds[symbol] = "alias"

    def name_anonymous(self, scope: NameScope) -> str:
        """Name an anonymous object or class, in a way that survives edits to other functions."""
        holder = scope.function.name
        self._unnamed[holder] += 1
        self.add_def(name := f"{holder}~{self._unnamed[holder]}")
        self.kinds[name] = "class"
        return name

    def open_class(
        self, label: Node | None, scope: NameScope, bases: Iterable[Node | None]
    ) -> NameScope:
        """Declare a class with its bases, and return the scope of its body."""
        name = self.symbol(label) or self.name_anonymous(scope)
        self.declare(label, scope, None if self.symbol(label) else LazyRoute(word("#", name)))
        inner = NameScope(scope, owner=name, this=LazyRoute(then(word("#", name), ":")))
        for base in filter(None, bases):
            self.add_def(name, bases=self.typed(base, scope))
            inner.inherited = inner.this and inner.this.then("^")
        return inner

    def open_function(
        self, node: Node, label: Node | None, scope: NameScope, returns: Node | None
    ) -> NameScope:
        """Declare a function, and return the scope of its parameters and body."""
        symbol = self.symbol(label)
        inner = self.functions[node.id] = NameScope(scope, is_function=True)
        inner.name = symbol or scope.function.name
        inner.result = self.typed(returns, inner) or LazyRoute.any_of(inner.results)
        if symbol:
            self.add_def(symbol, returns=inner.result)
            self.kinds.setdefault(symbol, "function")  # Though a field may have its name too.
            if scope.inherited:
                self.site(label, "override", scope.inherited.then(word(".", text(label))))
        self.declare(label, scope, None if symbol else inner.result.then(">"))
        return inner

    def callback_element(self, call: Node | None, scope: NameScope) -> LazyRoute | None:
        """Return the route of the element that a call such as `xs.map(f)` passes to `f`."""
        callee = part(call, self.CALLS[call.type]) if call and call.type in self.CALLS else None
        if callee is None or callee.type not in self.MEMBERS:
            return None
        owner, name = (part(callee, which) for which in self.MEMBERS[callee.type])
        return self.later(owner, scope, "[") if text(name) in self.ITERATING else None

    def passed_element(self, function: Node, scope: NameScope) -> LazyRoute | None:
        """Return `callback_element` for the call, if any, that takes this function as argument."""
        if self.parent_type(function) != "arguments":
            return None
        return self.callback_element(self.parent(self.parent(function)), scope)

    # Routes

    def later(self, node: Node | None, scope: NameScope, *words: str) -> LazyRoute:
        """Return a node's route plus `words`, to be computed once every name is bound."""
        return LazyRoute(lambda: then(self.route(node, scope), *words))

    def typed(self, node: Node | None, scope: NameScope) -> LazyRoute | None:
        """Return the route of an instance of the type that `node` spells."""
        return self.later(node, scope, ":") if node else None

    def route(self, node: Node | None, scope: NameScope) -> str:
        if node is None:
            return UNKNOWN
        if node.type in self.NAMES:  # Only its binding can be deep, and that is cached.
            return self.shortened(self._route(node, scope))
        if node.id not in self._routes:
            self._routes[node.id] = LazyRoute(lambda: self.shortened(self._route(node, scope)))
        return self._routes[node.id].get()

    def extended(self, route: LazyRoute, *words: str) -> LazyRoute:
        """Append words to a route like `route.then`, but shorten the result if it grows long."""
        return LazyRoute(lambda: self.shortened(then(route.get(), *words)))

    def shortened(self, route: str) -> str:
        """Replace a long route's prefix with an alias, so that a call chain does not repeat it.

        Up to three last steps stay as they are, because the resolver looks at those.
        """
        if len(route) <= _MAX_UNALIASED_ROUTE_CHARS:
            return route
        start, *steps = route.rsplit(" ", 3)
        while any(step[0] not in _STEP_SIGNS for step in steps):
            start = f"{start} {steps.pop(0)}"
        self.names[name := word("<", hashed(start.encode()))] = [LazyRoute(start)]
        return " ".join([name, *steps])

    def _route(self, node: Node, scope: NameScope) -> str:
        kind = node.type
        if kind in self._of:
            return str(self._of[kind](node, scope))
        if kind in self.NAMES:
            return scope.find(text(node), node.start_byte)[0]
        if kind in self.MEMBERS:
            owner, name = self.MEMBERS[kind]
            return then(self.route(part(node, owner), scope), word(".", text(part(node, name))))
        if kind in self.CALLS:
            return then(self.route(part(node, self.CALLS[kind]), scope), "(")
        if kind in self.STEPS:
            which, words = self.STEPS[kind]
            return then(self.route(part(node, which), scope), *words.split())
        if function := self.functions.get(node.id):
            return then(function.result.get(), ">")
        return OUTSIDE if kind in self.LITERALS else UNKNOWN

    def either(self, nodes: Iterable[Node | None], scope: NameScope) -> str:
        return either([self.later(node, scope) for node in nodes])

    def tuple_of(self, routes: list[str]) -> str:
        return then(" ".join(routes), f",{len(routes)}") if routes else UNKNOWN

    def of_tuple(self, node: Node, scope: NameScope) -> str:
        return self.tuple_of([self.route(each, scope) for each in parts(node)[:_MAX_TUPLE_PARTS]])

    def of_this(self, node: Node, scope: NameScope) -> str:
        return scope.this.get() if scope.this else UNKNOWN

    def of_super(self, node: Node, scope: NameScope) -> str:
        return then(self.of_this(node, scope), "^")

    def generic(self, base: Node | None, arguments: list[Node], scope: NameScope) -> str:
        """Return a generic type's route. A type in this file wins over a built-in namesake."""
        name, own = text(base).replace("::", ".").rpartition(".")[2], self.route(base, scope)
        if not arguments or (own[0] == "#" and "$" not in own and "@" not in own):
            return own
        if name in self.WRAPPERS:
            return self.route(arguments[0], scope)
        if name in self.CONTAINERS:
            return then(self.route(arguments[-1], scope), "*")
        return own

    # What was found

    def sites(self) -> Iterator[tuple[Node, SiteKind, str]]:
        for label, kind, route in self._sites:
            if (found := route.get())[0] != OUTSIDE or kind != "call":
                yield label, kind, found
        for node, scope in self._uses:
            if node.id in self._called or node.start_byte in self._symbols:
                continue
            if node.type in self.MEMBERS:
                if (found := self.route(node, scope))[0] not in (UNKNOWN, OUTSIDE):
                    yield part(node, self.MEMBERS[node.type][1]) or node, "use", found
            else:
                found, is_shared = scope.find(text(node), node.start_byte)
                if is_shared:
                    yield node, "use", found

    def surface(self, kinds: Mapping[str, str]) -> FileInterface:
        """Evaluate all routes and return the file's interface. `kinds` maps symbols to kinds."""
        # Following a route can come upon an unnamed object or a long route, and so add to these.
        self._unfollowed += chain(*self.names.values(), *self.stars.values())
        while self._unfollowed:
            self._unfollowed.popleft().get()
        names = {name: either(routes) for name, routes in self.names.items()}
        stars = {name: [route.get() for route in routes] for name, routes in self.stars.items()}
        defs: dict[str, RoutedDef] = {}
        for name in dict.fromkeys((*kinds, *self._defs)):
            fields = {field: either(routes) for field, routes in self._defs.get(name, {}).items()}
            known = {field: route for field, route in fields.items() if route != UNKNOWN}
            defs[name] = RoutedDef(self.kinds.get(name) or kinds.get(name, "member"), **known)
        return FileInterface(self.package, defs, names, stars)
