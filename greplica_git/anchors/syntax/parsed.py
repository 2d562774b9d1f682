"""One file's symbols, with their fingerprints worked out on demand."""

from __future__ import annotations

import codecs
from bisect import bisect_right
from hashlib import blake2b
from itertools import accumulate
from typing import TYPE_CHECKING

from greplica_git.anchors.syntax.forms import branch, digest, form_of
from greplica_git.anchors.syntax.grammars import language_for, syntax_tree
from greplica_git.anchors.syntax.names import Symbol
from greplica_git.anchors.syntax.outline import definitions, qualify

if TYPE_CHECKING:
    from greplica_git.anchors.syntax.language import Language

MAX_BYTES = 4_000_000


def parse(path: str, data: bytes) -> Parsed:
    """Read any file. One with no grammar, binary or too large is compared by its content."""
    if b"\0" in data[:8000]:  # As git tells a binary file.
        return Parsed(data)
    source = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    language = language_for(path, source) if len(source) <= MAX_BYTES else None
    return _Code(source, language) if language else Parsed(source)


class Parsed:
    """A file. Where a method takes a name, it is a key of `symbols`, or None for the whole file."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self.symbols: dict[str, Symbol] = {}
        self.has_errors = False  # Syntax errors or conflict markers.

    def fingerprint(self, name: str | None) -> str:
        """Changes when the code does, or a constant of this file that the code reads."""
        if name is not None:
            raise KeyError(name)
        return blake2b(self._source, digest_size=12).hexdigest()

    def shape(self, name: str) -> str:
        """A fingerprint without the symbol's own name or constants, to find it after a rename."""
        raise KeyError(name)

    def excerpt(self, name: str | None) -> str:
        """The source, with that of the constants that it reads."""
        if name is not None:
            raise KeyError(name)
        return self._source.decode(errors="replace")


class _Code(Parsed):
    def __init__(self, source: bytes, language: Language) -> None:
        super().__init__(source)
        self._language = language
        self._root = syntax_tree(language, source)
        self.has_errors = self._root.has_error
        self._named = qualify(definitions(language, self._root))
        starts = list(accumulate((len(line) + 1 for line in source.split(b"\n")), initial=0))
        for name, found in self._named.items():
            spans = {
                (bisect_right(starts, d.start), bisect_right(starts, d.end - 1)) for d in found
            }
            self.symbols[name] = Symbol(name, found[0].kind, tuple(sorted(spans)))

    def _forms(self, name, masked):
        for d in self._named[name]:
            nodes = [*d.attached, d.wrappers[-1] if d.wrappers else d.node]
            mask = d.label.text if masked else None
            yield branch(
                "",
                [f for n in nodes for f in form_of(n, self._source, self._language.rewrites, mask)],
            ).text

    def fingerprint(self, name: str | None) -> str:
        if name is None:
            return branch("", form_of(self._root, self._source, self._language.rewrites)).text
        return digest(self._forms(name, False))

    def shape(self, name: str) -> str:
        return digest(self._forms(name, True))

    def excerpt(self, name: str | None) -> str:
        if name is None:
            return super().excerpt(None)
        return "".join(
            self._source[d.start : d.end].decode(errors="replace") + "\n" for d in self._named[name]
        )
