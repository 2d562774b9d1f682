"""Finding a file's blocks from indentation and brackets alone, without a grammar."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from greplica_git.code.syntax.lexing import DIRECTIVE, LexicalRules, blank, masked

_CLOSING = rb"[)\]}]|(?:end|fi|done|esac)\b"
_CONTINUING = _CLOSING + rb"|[{>]|(?:else|elif|elsif|except|catch|finally|rescue|where)\b"


class LayoutBlock(NamedTuple):
    """An inclusive range of `BlockLayout` lines."""

    first: int
    last: int


class BlockLayout:
    """A file's code lines, numbered from 0, and their nesting. A string never breaks a line."""

    def __init__(self, lexis: LexicalRules, source: bytes) -> None:
        self.text, self.offside = masked(lexis, source), lexis.offside
        if lexis.directives:
            self.text = re.sub(DIRECTIVE, lambda found: blank(found[0]), self.text)
        found = list(re.finditer(rb"(?m)^[ \t]*+(\S(?:.*\S)?)", self.text))
        self.starts = [line.start(1) for line in found]
        self.ends = [line.end() for line in found]
        self.indents = [line.start(1) - line.start() for line in found]
        self.closers: dict[int, int] = {}  # By the offset of the opening bracket.
        self._closed_on: dict[int, int] = {}  # By line: the last line that closes its brackets.
        self._opened_on: dict[int, int] = {}  # By a closing bracket's offset: its opener's line.
        self._match_brackets()

    def line(self, offset: int) -> int:
        return max(0, bisect_right(self.starts, offset) - 1)

    def is_directive(self, offset: int) -> bool:
        """Return whether a definition starts on a preprocessor line, which the layout omits."""
        return self.text[offset : offset + 1].isspace()

    def span(self, block: LayoutBlock) -> tuple[int, int]:
        return self.starts[block.first], self.ends[block.last]

    def block(self, first: int) -> LayoutBlock:
        last, indent = first, self.indents[first]
        while True:
            last = self._closing_line(last)
            if last + 1 == len(self.starts) or self.indents[last + 1] < indent:
                return LayoutBlock(first, last)
            if self.indents[last + 1] == indent and not self._continues(last + 1, first):
                return LayoutBlock(first, last)
            last += 1

    def blocks(self, within: LayoutBlock | None = None) -> Iterator[LayoutBlock]:
        first, end = within or (0, len(self.starts) - 1)
        while first <= end:
            last = min(end, self.block(first).last)
            yield LayoutBlock(first, last)
            first = last + 1

    def body(self, block: LayoutBlock) -> LayoutBlock | None:
        """Return the lines between a block's heading and its closing line."""
        first, last = block
        if last > first and self._begins(last, _CLOSING):
            opening = (n for n in range(first, last) if self._closed_on.get(n) == last)
            first, last = next(opening, first), last - 1
        else:
            first = self._closing_line(first)
        return LayoutBlock(first + 1, last) if first < last else None

    def _closing_line(self, line: int) -> int:
        """Return the line on which the brackets that this line opens are all closed."""
        while line in self._closed_on:
            line = self._closed_on[line]
        return line

    def _begins(self, line: int, pattern: bytes) -> bool:
        return re.compile(pattern).match(self.text, self.starts[line]) is not None

    def _continues(self, line: int, first: int) -> bool:
        """Return whether a line goes on with the block at `first`, at the same indentation."""
        closes_outer = self._opened_on.get(self.starts[line], first) < first  # As of a namespace.
        return not closes_outer and self._begins(line, _CONTINUING)

    def _match_brackets(self) -> None:
        waiting: list[tuple[int, int]] = []
        for found in re.finditer(rb"[][(){}]", self.text):
            at, sign = found.start(), found[0]
            line = self.line(at)
            if sign in b"([{":
                waiting.append((at, line))
            elif waiting and self.text[waiting[-1][0]] == b"([{"[b")]}".index(sign)]:
                start, first = waiting.pop()
                self.closers[start] = at
                # A closing bracket further left is another's, and this one's is missing.
                if line > first and self.indents[line] >= self.indents[first]:
                    self._closed_on[first], self._opened_on[at] = line, first
