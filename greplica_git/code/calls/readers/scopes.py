"""Lexical scopes that bind names to routes, and the functions that build routes."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from greplica_git.code.calls.links import OUTSIDE, UNKNOWN
from greplica_git.code.calls.readers.lazy import Lazy

_MAX_ROUTE_CHARS = 2000  # `LinkReader.shortened` keeps ordinary routes far below this.
_MAX_SCOPES_SEARCHED = 100  # A name that is bound further out is unknown.
_MAX_IMPLIED_OWNERS = 8  # Enclosing classes and namespaces tried as a name's owner.


def word(sign: str, name: str) -> str:
    """Return one word of a route. Spaces separate words, so one in a name is written as NUL."""
    return sign + name.replace(" ", "\0")


def then(route: str, *words: str) -> str:
    """Append words to a route. The result is unknown if the route is unknown or too long."""
    if route == UNKNOWN or len(route) > _MAX_ROUTE_CHARS:
        return UNKNOWN
    return " ".join((route, *words))


def joined(routes: Iterable[str], sign: str) -> str:
    """Combine the known routes with the choice operator `sign`, which is `+` or `/`."""
    known = [route for route in dict.fromkeys(routes) if route != UNKNOWN]
    if len(known) < 2:
        return known[0] if known else UNKNOWN
    return " ".join([known[0], *(f"{route} {sign}" for route in known[1:])])


def either(routes: Iterable[LazyRoute]) -> str:
    return joined((route.get() for route in routes), "+")


class LazyRoute(Lazy[str]):
    """A route that is computed on first use. One that depends on itself is unknown."""

    __slots__ = ()

    def __init__(self, route: str | Callable[[], str]) -> None:
        self._value, self._work = (route, None) if isinstance(route, str) else (UNKNOWN, route)

    @staticmethod
    def any_of(routes: list[LazyRoute]) -> LazyRoute:
        """Return a choice of `routes`, which may gain more until its first use."""
        return LazyRoute(lambda: either(routes))

    def then(self, *words: str) -> LazyRoute:
        return LazyRoute(lambda: then(self.get(), *words))

    def or_outside(self) -> LazyRoute:
        return LazyRoute(lambda: OUTSIDE if self.get() == UNKNOWN else self.get())

    def otherwise(self, other: LazyRoute | None) -> LazyRoute:
        return LazyRoute(lambda: joined((self.get(), other.get()), "/")) if other else self


class _NameBinding(NamedTuple):
    at: int  # The byte from which it holds.
    route: LazyRoute
    is_shared: bool


_start = itemgetter(0)


class NameScope:
    """A lexical scope: a file, module, class, function or block, with the names that it binds."""

    name = ""  # In a function's scope, the function's symbol.
    result = LazyRoute(UNKNOWN)  # In a function's scope, its return value.
    inherited: LazyRoute | None = None  # A class's bases, whose methods its own may override.
    implied: LazyRoute | None = None  # Its members can be named alone, as `this.x` can in Java.
    is_private = False  # Functions inside it do not see its names, as in a class of Python's.
    is_closed = False  # Names from around it are not seen, as in a module of Rust's.

    def __init__(
        self,
        parent: NameScope | None,
        *,
        is_function: bool = False,
        owner: str = "",
        this: LazyRoute | None = None,
    ) -> None:
        self.parent = parent
        self.owner = owner  # The class whose body this is.
        self.this: LazyRoute | None = this or (parent.this if parent else None)
        self.module: str = parent.module if parent else ""  # The enclosing inner module.
        self.function: NameScope = parent.function if parent and not is_function else self
        self.results: list[LazyRoute] = []
        self.unset: dict[str, list[LazyRoute]] = {}  # Declared with no value, and what is assigned.
        self._names: dict[str, list[_NameBinding]] = {}  # In the order of their bytes.
        self._choices: dict[tuple[str, int, bool], _NameBinding | None] = {}
        self._outer = parent  # `find` moves it past the scopes that hold nothing.

    def bind(self, name: str, route: LazyRoute, at: int = 0, *, is_shared: bool = False) -> None:
        """Bind a name from byte `at`. `is_shared` marks a symbol or import, whose uses count."""
        insort(self._names.setdefault(name, []), _NameBinding(at, route, is_shared), key=_start)

    def binds(self, name: str) -> bool:
        return name in self._names

    def find(self, name: str, at: int, *, members_only: bool = False) -> tuple[str, bool]:
        """Return the route of a name read at byte `at`, and whether it is more than a local."""
        tried: list[str] = []
        scope: NameScope | None = self
        for _ in range(_MAX_SCOPES_SEARCHED):
            if scope is None:
                return joined([*tried, word("$", name)], "/"), True
            bound = scope._names.get(name)
            if bound and (scope is self or not scope.is_private):
                earlier = bisect_right(bound, at, key=_start)
                # A function can see outer names that are bound after it.
                if earlier or scope.function is not self.function:
                    start = 0 if members_only else bound[max(earlier - 1, 0)].at
                    is_only = len(bound) == 1 and not members_only
                    if found := bound[0] if is_only else scope._either(name, start, members_only):
                        route = found.route.get()
                        return joined([*tried, route], "/") if tried else route, found.is_shared
            if scope.implied and len(tried) < _MAX_IMPLIED_OWNERS:
                tried.append(then(scope.implied.get(), word(".", name)))
            scope = None if scope.is_closed else scope._next_outer()
        return joined(tried, "/"), bool(tried)

    def _either(self, name: str, at: int, only_shared: bool) -> _NameBinding | None:
        """Merge all the bindings of a name that start at byte `at` into one."""
        if (key := (name, at, only_shared)) not in self._choices:
            bound = self._names[name]
            alike = bound[bisect_left(bound, at, key=_start) : bisect_right(bound, at, key=_start)]
            chosen = [each for each in alike if each.is_shared or not only_shared]
            route = LazyRoute.any_of([each.route for each in chosen])
            self._choices[key] = _NameBinding(at, route, chosen[0].is_shared) if chosen else None
        return self._choices[key]

    def outwards(self) -> Iterator[NameScope]:
        """Yield this scope and its enclosing scopes, up to the search limit."""
        scope: NameScope | None = self
        for _ in range(_MAX_SCOPES_SEARCHED):
            if scope is None:
                return
            yield scope
            scope = scope.parent

    def _next_outer(self) -> NameScope | None:
        """Return the nearest enclosing scope that can bind a name. Call only after the walk."""
        passed, outer = [self], self._outer
        while outer and not (outer._names or outer.implied or outer.is_closed):
            passed.append(outer)
            outer = outer._outer
        for each in passed:
            each._outer = outer
        return outer
