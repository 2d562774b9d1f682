"""Queries for the calls and uses of a symbol, each with how certain the match is."""

from collections.abc import Iterator
from functools import cache
from posixpath import dirname
from typing import Literal, NamedTuple

from greplica_git.store.call_db import CodeGraphDb, CodeLink

# A `dispatch` is a call of a method that this one overrides, and a `name` is a call of something
# unknown by this name. A `use` names the symbol without calling it.
How = Literal["call", "dispatch", "name", "use"]
_CALLABLE = ("function", "prototype", "macro", "class", "type")
_CONSTRUCTORS = ("__init__", "__new__", "constructor")


class SymbolId(NamedTuple):
    file: str
    symbol: str  # Its qualified name.


class SymbolReference(NamedTuple):
    at: CodeLink
    how: How
    to: SymbolId


def enclosing_name(at: CodeLink) -> str | None:
    """Return the symbol that encloses a link, or else its test, which may have only a title."""
    return at.symbol if at.symbol and (at.test or "") in at.symbol else at.test


def unqualified(symbol: str) -> str:
    return symbol.rpartition(".")[2]


class CallerFinder:
    """A finder of references to symbols. It caches its answers, so reuse one for many symbols."""

    def __init__(self, graph: CodeGraphDb) -> None:
        self.graph = graph
        self.symbols = cache(graph.symbols)
        self.of = cache(self.references)
        self.tests, self.tests_with = cache(graph.tests), cache(graph.tests_with)
        self.family, self._unresolved = cache(graph.family), cache(graph.unresolved_calls)

    def references(self, code: SymbolId, *, by_name: bool = True) -> list[SymbolReference]:
        """Return one reference a site, surest first. A deleted symbol matches by name only."""
        found: dict[tuple[object, ...], SymbolReference] = {}
        for at, how in self._links(code, by_name):
            found.setdefault(at[:3], SymbolReference(at, how, code))
        return list(found.values())

    def _links(self, code: SymbolId, by_name: bool) -> Iterator[tuple[CodeLink, How]]:
        known, word = self.graph.links_to(*code), unqualified(code.symbol)
        yield from ((at, "call") for at in known if at.kind == "call")
        for base in self.bases(code) if word not in _CONSTRUCTORS else ():
            for at in self.graph.links_to(*base):
                # An override's call of its own base never dispatches to another override.
                if at.kind == "call" and base not in self._bases_of_caller(at, word):
                    yield at, "dispatch"
        uses = [at for at in known if at.kind == "use"]
        yield from ((at, "use") for at in uses)
        kind = self.symbols(code.file).get(code.symbol)
        if by_name and word not in _CONSTRUCTORS and kind in (*_CALLABLE, None):
            # A plain function is called on an object only if something puts it there, or if it
            # is an extension of Kotlin's.
            may_be_member = kind is None or "." in code.symbol or uses or code.file.endswith(".kt")
            for at in self._unresolved(self.family(code.file) or "", word):
                if at.kind == "named" or may_be_member:
                    yield at, "name"

    def _bases_of_caller(self, at: CodeLink, word: str) -> list[SymbolId]:
        is_namesake = at.symbol and unqualified(at.symbol) == word and self.family(at.file) != "go"
        return self.bases(SymbolId(at.file, at.symbol or "")) if is_namesake else []

    def bases(self, code: SymbolId) -> list[SymbolId]:
        """Return all the methods that a method overrides, directly or not."""
        found, seen = [code], {code}
        for each in found:
            found += (nearest := [base for base in self.nearest_bases(each) if base not in seen])
            seen.update(nearest)
        return found[1:]

    def nearest_bases(self, code: SymbolId) -> list[SymbolId]:
        if self.family(code.file) == "go":
            return [*self._interfaces(code)]
        return sorted({*map(SymbolId._make, self.graph.overridden(*code))})

    def _interfaces(self, code: SymbolId) -> Iterator[SymbolId]:
        """Yield the Go interface methods that a method implements, looked up by resolver key.

        In Go a type implements each interface whose methods it has.
        """
        owner, _, word = code.symbol.rpartition(".")
        namesakes = self.graph.find_by_key(f"interface {word}") if owner else ()
        for base in map(SymbolId._make, namesakes):
            start = base.symbol.removesuffix(word)
            methods = (name for name in self.symbols(base.file) if name.startswith(start))
            keys = (f"{dirname(code.file)}:{owner}.{unqualified(name)}" for name in methods)
            if base != code and all(map(self.graph.find_by_key, keys)):
                yield base
