"""Finding symbols with identical text in two versions of a file, to avoid fingerprinting."""

import re
from collections.abc import Mapping

from greplica_git.code.syntax.symbols import CONSTANT_KINDS, Symbol, names_in

# Other kinds can take meaning from outside their own lines, as an enumerator does from its place.
_SELF_CONTAINED = ("function", "class", "type", "macro", "test")
_DECLARATION = re.compile(rb"#define |[ \t]*+\w++[ *]++\w[^\n,]*;")  # With its type, and no other.


def unchanged_symbols(
    old: bytes, old_symbols: Mapping[str, Symbol], new: bytes, new_symbols: Mapping[str, Symbol]
) -> list[str]:
    """Return the symbols with identical lines that name no constant which may have changed."""
    before, after = _texts(old, old_symbols), _texts(new, new_symbols)
    symbols = (*old_symbols.values(), *new_symbols.values())
    constants = {symbol.name for symbol in symbols if symbol.kind in CONSTANT_KINDS}
    doubtful = {name for name in constants if before.get(name) != after.get(name)}
    words: set[bytes] = set()
    while doubtful:
        constants -= doubtful
        words.update(w for name in doubtful for w in names_in(name.encode(errors="replace"))[-1:])
        doubtful = {name for name in constants if _mentions(after[name][1], words)}
    return [
        name
        for name, (kind, text) in after.items()
        if before.get(name) == (kind, text)
        and (kind in _SELF_CONTAINED or (kind != "key" and _DECLARATION.match(text)))
        and not _mentions(text, words)
    ]


def _texts(source: bytes, symbols: Mapping[str, Symbol]) -> dict[str, tuple[str, bytes]]:
    lines = source.split(b"\n")
    return {
        name: (kind, b"\n".join([b"\n".join(lines[first - 1 : last]) for first, last in spans]))
        for name, kind, spans in symbols.values()
    }


def _mentions(text: bytes, words: set[bytes]) -> bool:
    return bool(words) and not words.isdisjoint(names_in(text))
