"""Scopes, and the routes that their names are bound to."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from greplica_git.code.links import OUTSIDE, UNKNOWN

_LONGEST = 600  # Characters of a route.
_MOST_CHOICES = 4


def word(sign: str, name: str) -> str:
    """A word of a route. Spaces part the words, so one in a name is written as NUL."""
    return sign + name.replace(" ", "\0")


def then(route: str, *words: str) -> str:
    """A route that goes on. One that is unknown stays so."""
    if route == UNKNOWN or len(route) > _LONGEST:
        return UNKNOWN
    return " ".join((route, *words))


def joined(routes: Iterable[str], sign: str, most: int = _MOST_CHOICES) -> str:
    """The known ones among these, with `+` or `/` to choose from them."""
    known = [route for route in dict.fromkeys(routes) if route != UNKNOWN][:most]
    if len(known) < 2:
        return known[0] if known else UNKNOWN
    return " ".join([known[0], *(f"{route} {sign}" for route in known[1:])])


def either(routes: Iterable[Later]) -> str:
    return joined((route.get() for route in routes), "+")


def together(routes: list[str]) -> str:
    """A tuple."""
    return then(" ".join(routes), f",{len(routes)}") if routes else UNKNOWN


class Later:
    """A route that is worked out when it is first wanted. One that needs itself is unknown."""

    __slots__ = ("_route",)

    def __init__(self, route: str | Callable[[], str]) -> None:
        self._route = route

    def get(self) -> str:
        if not isinstance(work := self._route, str):
            self._route = UNKNOWN
            work = self._route = work()
        return work

    def then(self, *words: str) -> Later:
        return Later(lambda: then(self.get(), *words))

    def or_outside(self) -> Later:
        return Later(lambda: OUTSIDE if self.get() == UNKNOWN else self.get())

    def otherwise(self, other: Later | None) -> Later:
        return Later(lambda: joined((self.get(), other.get()), "/")) if other else self


class Scope:
    name = ""  # A function's.
    result = Later(UNKNOWN)  # A function's.
    inherited: Later | None = None  # A class's bases, whose methods its own may override.
    implied: Later | None = None  # Its members can be named alone, as `this.x` can in Java.
    is_private = False  # Functions inside it do not see its names, as in a class of Python's.
    is_closed = False  # Names from around it are not seen, as in a module of Rust's.

    def __init__(
        self,
        parent: Scope | None,
        *,
        is_function: bool = False,
        owner: str = "",
        this: Later | None = None,
    ) -> None:
        self.parent = parent
        self.owner = owner  # The class whose body this is.
        self.this: Later | None = this or (parent.this if parent else None)
        self.module: str = parent.module if parent else ""  # The inner one that it lies in.
        self.function: Scope = parent.function if parent and not is_function else self
        self.results: list[Later] = []
        self.unset: dict[str, list[Later]] = {}  # Declared with no value, and what is assigned.
        self._names: dict[str, list[tuple[int, Later, bool]]] = {}

    def bind(self, name: str, route: Later, at: int = 0, *, is_shared: bool = False) -> None:
        """`is_shared` marks a symbol or an import, whose uses are worth noting."""
        self._names.setdefault(name, []).append((at, route, is_shared))

    def binds(self, name: str) -> bool:
        return name in self._names

    def find(self, name: str, at: int, *, members_only: bool = False) -> tuple[str, bool]:
        """The route of a name that is read at this byte, and whether it is more than a local."""
        tried: list[str] = []
        scope: Scope | None = self
        while scope:
            bound = scope._names.get(name)
            if bound and (scope is self or not scope.is_private):
                if len(bound) == 1 and bound[0][0] <= at and not tried and not members_only:
                    return bound[0][1].get(), bound[0][2]  # As below, for most names.
                # A function may run after all that stands around it.
                seen = [b for b in bound if b[0] <= at or scope.function is not self.function]
                if members_only:
                    seen = [b for b in seen if b[2]]
                if seen:
                    last = max([b[0] for b in seen if b[0] <= at] or [seen[0][0]])
                    seen = [b for b in seen if b[0] == last]
                    tried.append(either(b[1] for b in seen) if seen[1:] else seen[0][1].get())
                    return joined(tried, "/", len(tried)), seen[0][2]
            if scope.implied:
                tried.append(then(scope.implied.get(), word(".", name)))
            scope = None if scope.is_closed else scope.parent
        return joined([*tried, word("$", name)], "/", len(tried) + 1), True
