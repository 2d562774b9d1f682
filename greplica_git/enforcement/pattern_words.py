"""The words that a pattern spells out. Code that lacks them need not be parsed to be searched."""

import re
from itertools import chain
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from greplica_git.history.file_change import EditedFile

METAVARIABLE = r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$\$?[A-Z_][A-Z0-9_]*"


def may_occur(pattern: str, data: bytes) -> bool:
    return all(word.encode() in data for word in _words(pattern))


def may_be_added(pattern: str, change: "EditedFile") -> bool:
    """Return whether the top-level blocks that a change touches have a pattern's longest word."""
    if not may_occur(pattern, change.after):
        return False
    word, lines = longest_word(pattern).encode(), change.new

    def is_top_level(at: int) -> bool:
        return bool(lines[at][:1].strip())

    for _, new in change.edits:
        first = next(chain(filter(is_top_level, reversed(range(new.start))), [0]))
        last = next(chain(filter(is_top_level, range(new.stop, len(lines))), [len(lines)]))
        if word in b"\n".join(lines[first : last + 1]):
            return True
    return False


def longest_word(pattern: str) -> str:
    return max(_words(pattern), key=len, default="")


def _words(pattern: str) -> list[str]:
    return re.findall(r"\w+", re.sub(METAVARIABLE, " ", pattern))
