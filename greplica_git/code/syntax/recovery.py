"""Finding the symbols of a file that the grammar cannot read whole.

What the grammar trips on is blanked out, and the file is parsed again. Offsets stay as they are,
so the blanked text still counts: by its tokens, for the definitions that it is in or beside.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from greplica_git.code.syntax.grammars import syntax_tree
from greplica_git.code.syntax.indentation import BlockLayout, LayoutBlock
from greplica_git.code.syntax.languages import LANGUAGES
from greplica_git.code.syntax.lexing import TOKEN, LexicalRules, blank
from greplica_git.code.syntax.outline import Definition, FileOutline, Span, definitions, read

if TYPE_CHECKING:
    from tree_sitter import Node

    from greplica_git.code.syntax.language_spec import Language

_Heading = tuple[bytes, str]  # Its text, and the kind that it defines, if any.

_CONTAINER_KINDS = ("class", "type", "module", "scope", "object", "key")
_MAX_TRIAL_PARSES = 2000
_MAX_HEADING_ATOMS = 40  # A longer heading is not searched.
_MAX_REPAIR_DEPTH = 12


def recovered(
    language: Language, lexis: LexicalRules, first: FileOutline
) -> tuple[Language, FileOutline]:
    """Return an outline in which no syntax error spreads beyond a function, if possible."""
    if language.dialect and re.search(language.dialect[0], first.code):
        language = LANGUAGES[language.dialect[1]]._replace(mend=language.mend)
        first = read(language, first.code)
    written = layout = BlockLayout(lexis, first.code)
    if not layout.starts:
        return language, first
    best, damage = first, _damage(layout, first)
    if damage and language.mend and (code := language.mend(first.code)) != first.code:
        other, mended = BlockLayout(lexis, code), read(language, code)
        if other.starts and _size(left := _damage(other, mended)) < _size(damage):
            best, damage, layout = mended, left, other
    if damage and (code := _RecoverySearch(language, layout, best, damage).run()) != best.code:
        searched = read(language, code)
        if _size(_damage(layout, searched)) < _size(damage):
            best = searched
    return language, best._replace(found=_widened(written, first.code, best))


def errors(root: Node) -> Iterator[Span]:
    """Yield the byte ranges of the outermost syntax errors."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        inner = [] if node.is_error else [child for child in node.children if child.has_error]
        if node.has_error and not inner:
            yield node.start_byte, node.end_byte
        waiting += inner


def _size(spans: Iterable[Span]) -> int:
    return sum(end - start + 1 for start, end in spans)


def _extent(layout: BlockLayout, definition: Definition) -> LayoutBlock:
    """Return the lines that a definition spans, judging by indentation and brackets."""
    first, named = layout.line(definition.start), layout.line(definition.label.start_byte)
    last = layout.block(first).last
    while last < named:
        last = layout.block(last + 1).last
    return LayoutBlock(first, last)


def _fits_layout(layout: BlockLayout, definition: Definition) -> bool:
    """Return whether the grammar and the layout end a definition on the same line."""
    if layout.is_directive(definition.start):
        return True
    return _extent(layout, definition).last == layout.line(definition.end - 1)


def _damage(layout: BlockLayout, outline: FileOutline) -> list[Span]:
    """Return the syntax errors that may have hidden a symbol, or a part of one."""
    spans = sorted(errors(outline.root))
    harmless: set[Span] = set()
    for each in outline.found:
        inside = spans[bisect_left(spans, (each.start,)) : bisect_left(spans, (each.end + 1,))]
        if each.kind == "test":  # C++ lacks a semicolon after the title of one.
            inside = [span for span in inside if span[0] == span[1]]
        elif inside and each.kind == "function":  # Words just after its name may be the real one.
            at = each.label.end_byte
            inside = [(a, b) for a, b in inside if a < at or layout.text[at:a].strip() or a == b]
        if inside and each.kind not in _CONTAINER_KINDS and _fits_layout(layout, each):
            harmless.update(span for span in inside if span[1] <= each.end)
    return [span for span in spans if span not in harmless]


class _Frame(NamedTuple):
    """The text that a block is parsed between: its outer headings and their closing lines."""

    before: bytes
    after: bytes
    depth: int = 0
    is_local: bool = False  # Inside a function.


class _RecoverySearch:
    """A search for the text to blank out, parsing each block alone inside its outer headings."""

    def __init__(
        self, language: Language, layout: BlockLayout, outline: FileOutline, damage: list[Span]
    ) -> None:
        self._language, self._layout, self._damage = language, layout, damage
        self._code = bytearray(outline.code)
        self._trials = min(_MAX_TRIAL_PARSES, 200 + len(outline.code) // 20)
        placed = (d for d in reversed(outline.found) if not layout.is_directive(d.start))
        self._known = {layout.line(each.start): each for each in placed}

    def run(self) -> bytes:
        layout = self._layout
        blocks = list(layout.blocks())
        starts = [layout.starts[block.first] for block in blocks]
        # A parser that is lost reports the error late, so the block before is suspect too.
        suspects = {
            number
            for start, end in self._damage
            for number in range(bisect_left(starts, start) - 2, bisect_left(starts, end + 1))
        }
        sound = {
            line
            for each in self._known.values()
            if not each.node.has_error and each.kind == "function" and _fits_layout(layout, each)
            for line in range(layout.line(each.start), layout.line(each.end - 1) + 1)
        }
        suspects = {n for n in suspects if n >= 0 and not sound.issuperset(blocks[n])}
        self._search(blocks, sorted(suspects), _Frame(self._language.preamble, b"\n"))
        return bytes(self._code)

    def _search(self, blocks: list[LayoutBlock], suspects: Iterable[int], frame: _Frame) -> None:
        for number in suspects:
            block = blocks[number]
            # An annotation, or a return type on a line of its own, is whole only with the next.
            below, above = blocks[number + 1 : number + 2], blocks[max(0, number - 1) : number]
            choices = [block, *(LayoutBlock(block.first, n.last) for n in below)]
            choices += [LayoutBlock(n.first, block.last) for n in above if n.first == n.last]
            parses = (self._parse(frame.before, self._text(each), frame.after) for each in choices)
            if self._trials > 0 and not any(parses):
                self._repair(block, frame)

    def _repair(self, block: LayoutBlock, frame: _Frame) -> None:
        before, after, depth, is_local = frame
        layout = self._layout
        start, end = layout.span(block)
        body = layout.body(block) if depth < _MAX_REPAIR_DEPTH else None
        neck = layout.ends[body.first - 1] if body else end
        foot = layout.ends[body.last] if body else end
        margin = b" " * layout.indents[block.first]
        after = bytes(self._code[foot:end]).removesuffix(b",") + after
        found = self._heading(start, neck, before + margin, after) if body or not is_local else None
        if found is None:
            if self._trials > 0 and (is_local or not self._is_understood(block)):
                self._code[start:end] = blank(bytes(self._code[start:end]))
            return
        heading, kind = found
        self._code[start:neck] = heading
        if body:
            inner = list(layout.blocks(body))
            is_local = kind == "function" or (is_local and not kind)
            inside = _Frame(before + margin + heading + b"\n", after, depth + 1, is_local)
            self._search(inner, range(len(inner)), inside)

    def _is_understood(self, block: LayoutBlock) -> bool:
        """Return whether the grammar found a block's definition, with no error spilling out."""
        start, end = self._layout.span(block)
        spills = any(a < start < b or a < end < b - 1 for a, b in self._damage)
        known = filter(None, map(self._known.get, range(block.first, block.last + 1)))
        return not spills and any(_fits_layout(self._layout, each) for each in known)

    def _heading(self, start: int, end: int, before: bytes, after: bytes) -> _Heading | None:
        """Return a heading variant that parses, preferably as a definition."""
        written, nameless = bytes(self._code[start:end]), None
        for heading in self._variants(start, end):
            if self._trials <= 0:
                break
            if not (root := self._parse(before, heading, after)):
                continue
            text = before + heading + after
            for each in definitions(self._language, root, text):
                # It must reach the end of the heading, or the body would be cut from it.
                is_whole = each.end >= len(before) + len(heading.rstrip(b" \n;,"))
                if is_whole and 0 <= each.label.start_byte - len(before) < len(heading):
                    return heading, each.kind
            if heading == written:
                return heading, ""
            nameless = nameless or (heading, "")
        return nameless

    def _variants(self, start: int, end: int) -> Iterator[bytes]:
        """Yield the text with different parts blanked, last first, since names come early."""
        text = bytes(self._code[start:end])
        yield text
        atoms = [(a - start, b - start) for a, b in self._atoms(start, end)]
        if len(atoms) > _MAX_HEADING_ATOMS:
            return
        signs = self._layout.text[start:end]
        groups = [(a + 1, b - 1) for a, b in reversed(atoms) if signs[a] in b"([{" and b > a + 2]
        for first, last in groups:
            items = self._atoms(start + first, start + last)
            cuts = [first, *(b - start for a, b in items if signs[a - start] in b",;"), last]
            for item in pairwise(cuts[: _MAX_HEADING_ATOMS + 1]):
                yield _blank_spans(text, item)
        hollow = _blank_spans(text, *groups)
        for base in dict.fromkeys([text, hollow]):
            for number, (first, _) in reversed(list(enumerate(atoms))):
                # The last is a brace, or a colon, that must stay.
                ends = {b for _, b in (*atoms[number : number + 3], *atoms[number:][-2:])}
                # A word before a parenthesis is likely the name, and goes only with that.
                for last in sorted(b for b in ends if not re.match(rb"\w\(", signs[b - 1 : b + 1])):
                    if not (self._layout.offside and first == 0 and base[last:].strip()):
                        yield _blank_spans(base, (first, last))  # Which must not indent the rest.
                    if signs[:first].rstrip().endswith((b"=", b":")):
                        yield base[:first] + b"0" + blank(base[first + 1 : last]) + base[last:]
            yield hollow

    def _atoms(self, start: int, end: int) -> Iterator[Span]:
        """Yield the spans of tokens, counting a bracketed group as one."""
        pattern, layout = re.compile(TOKEN), self._layout
        while token := pattern.search(layout.text, start, end):
            closer = layout.closers.get(token.start(), end)
            start = closer + 1 if closer < end else token.end()
            yield token.start(), start

    def _text(self, block: LayoutBlock) -> bytes:
        start, end = self._layout.span(block)
        return bytes(self._code[start - self._layout.indents[block.first] : end])

    def _parse(self, before: bytes, text: bytes, after: bytes) -> Node | None:
        """Parse text in context, without a list item's comma. Return None on an error."""
        self._trials -= 1 + len(before) // 2000
        text = text[:-1] + b" " if text.endswith(b",") else text
        root = syntax_tree(self._language, before + text + after)
        return None if root.has_error else root


def _blank_spans(text: bytes, *spans: Span) -> bytes:
    for start, end in spans:
        text = text[:start] + blank(text[start:end]) + text[end:]
    return text


def _widened(layout: BlockLayout, written: bytes, outline: FileOutline) -> list[Definition]:
    """Widen each definition in or beside an error to its whole block and adjoining text."""
    spans = list(zip(layout.starts, layout.ends, strict=True))
    doubtful = {n for n, (a, b) in enumerate(spans) if written[a:b] != outline.code[a:b]}
    for start, end in errors(outline.root):
        doubtful.update(range(layout.line(start), layout.line(max(start, end - 1)) + 1))
    # Widening stops at a line that starts or ends another definition.
    leaders: dict[int, int] = {}
    placed = [each for each in outline.found if not layout.is_directive(each.start)]
    for each in placed:
        line = layout.line(each.start)
        leaders[line] = min(each.start, leaders.get(line, each.start))
    owned = {*leaders, *(layout.line(each.end - 1) for each in placed)}

    def adjoining(line: int, step: int, indent: int) -> list[int]:
        run: list[int] = []
        while 0 <= (line := line + step) < len(spans) and line not in owned:
            upper = min(line, line - step)
            between = written[spans[upper][1] : spans[upper + 1][0]]
            if layout.indents[line] < indent or re.search(rb"\n[ \t]*(?:\n|# *define)", between):
                break
            run.append(line)
        return run

    def widen(each: Definition) -> Definition:
        if layout.is_directive(each.start):
            return each
        first, last = _extent(layout, each)
        before = outline.code[spans[first][0] : each.start]
        if each.start != leaders[first] or re.search(rb"[({,]", before):
            return each
        last = max(last, layout.line(each.end - 1))
        above = adjoining(first, -1, layout.indents[first])
        while above and layout.indents[above[-1]] > layout.indents[first]:
            above.pop()
        below = [n for n in adjoining(last, 1, layout.indents[first]) if n in doubtful]
        if not doubtful.isdisjoint([first, *above]):
            first = min([first, *above])
        last = max([last, *below])
        if doubtful.isdisjoint(range(first, last + 1)):
            return each
        return each.widened(spans[first][0], spans[last][1])

    return list(map(widen, outline.found)) if doubtful else outline.found
