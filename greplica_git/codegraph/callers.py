"""Queries for the calls and uses of a symbol, each with how certain the match is."""

from collections.abc import Iterator
from functools import cache
from posixpath import dirname
from typing import Literal, NamedTuple

from greplica_git.store.code import CodeFile, Link

# A `dispatch` is a call of a method that this one overrides, and a `name` is a call of something
# unknown by this name. A `use` names the symbol without calling it.
How = Literal["call", "dispatch", "name", "use"]
_CALLABLE = ("function", "prototype", "macro", "class", "type")
_CONSTRUCTORS = ("__init__", "__new__", "constructor")


class Code(NamedTuple):
    """A symbol, identified by its file and qualified name."""

    file: str
    symbol: str


class Reference(NamedTuple):
    """A call or use of a symbol, with how it was matched."""

    at: Link
    how: How
    to: Code


def holder_of(at: Link) -> str | None:
    """Return the symbol that encloses a link, or else its test, which may have only a title."""
    return at.symbol if at.symbol and (at.test or "") in at.symbol else at.test


def word_of(symbol: str) -> str:
    """Return the last part of a qualified name."""
    return symbol.rpartition(".")[2]


class Callers:
    """A finder of references to symbols. It caches its answers, so reuse one for many symbols."""

    def __init__(self, graph: CodeFile) -> None:
        self.graph = graph
        self.symbols = cache(graph.symbols)
        self.of = cache(self.references)
        self.tests, self.tests_with = cache(graph.tests), cache(graph.tests_with)
        self.family, self._naming = cache(graph.family), cache(graph.naming)

    def references(self, code: Code, *, by_name: bool = True) -> list[Reference]:
        """Return one reference a site, surest first. A deleted symbol matches by name only."""
        found: dict[tuple[object, ...], Reference] = {}
        for at, how in self._links(code, by_name):
            found.setdefault(at[:3], Reference(at, how, code))
        return list(found.values())

    def _links(self, code: Code, by_name: bool) -> Iterator[tuple[Link, How]]:
        known, word = self.graph.reaching(*code), word_of(code.symbol)
        yield from ((at, "call") for at in known if at.kind == "call")
        for base in self.bases(code) if word not in _CONSTRUCTORS else ():
            for at in self.graph.reaching(*base):
                # An override's call of its own base never dispatches to another override.
                if at.kind == "call" and base not in self._passed_on(at, word):
                    yield at, "dispatch"
        uses = [at for at in known if at.kind == "use"]
        yield from ((at, "use") for at in uses)
        kind = self.symbols(code.file).get(code.symbol)
        if by_name and word not in _CONSTRUCTORS and kind in (*_CALLABLE, None):
            # A plain function is called on an object only if something puts it there, or if it
            # is an extension of Kotlin's.
            may_be_member = kind is None or "." in code.symbol or uses or code.file.endswith(".kt")
            for at in self._naming(self.family(code.file) or "", word):
                if at.kind == "named" or may_be_member:
                    yield at, "name"

    def _passed_on(self, at: Link, word: str) -> list[Code]:
        is_namesake = at.symbol and word_of(at.symbol) == word and self.family(at.file) != "go"
        return self.bases(Code(at.file, at.symbol or "")) if is_namesake else []

    def bases(self, code: Code) -> list[Code]:
        """Return all the methods that a method overrides, directly or not."""
        found, seen = [code], {code}
        for each in found:
            found += (nearest := [base for base in self.nearest_bases(each) if base not in seen])
            seen.update(nearest)
        return found[1:]

    def nearest_bases(self, code: Code) -> list[Code]:
        if self.family(code.file) == "go":
            return [*self._interfaces(code)]
        return sorted({*map(Code._make, self.graph.overridden(*code))})

    def _interfaces(self, code: Code) -> Iterator[Code]:
        """Yield the Go interface methods that a method implements, looked up by resolver key.

        In Go a type implements each interface whose methods it has.
        """
        owner, _, word = code.symbol.rpartition(".")
        for base in map(Code._make, self.graph.keyed(f"interface {word}") if owner else ()):
            start = base.symbol.removesuffix(word)
            wanted = (word_of(name) for name in self.symbols(base.file) if name.startswith(start))
            keys = (f"{dirname(code.file)}:{owner}.{name}" for name in wanted)
            if base != code and all(map(self.graph.keyed, keys)):
                yield base
