"""Classification of Markdown, reStructuredText or AsciiDoc lines as headings, prose or code."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_PREFIXED_HEADING = re.compile(r" {0,3}(#{1,6}|={1,6})\s+\S")
_RULE = re.compile(r"""([-=~^"'+*#`_])\1{2,}\s*$""")
_FENCE = re.compile(r"[\s>]*(?:[-*+] |\d+\. )?(`{3,}(?!.*`)|~{3,})")
_ASCIIDOC_FENCE = re.compile(r"(-{4,}|\.{4,}|`{3})(?:(?<=`)\w*)?\s*$")
_TITLE = re.compile(r"title\s*[:=]")
_ITEM = re.compile(r"\s*(?:[-*+|•]|(?:\d+|#)[.)])\s")
_OPENS_CODE = re.compile(r"\s*(?:\.\. (?:code|sourcecode|doctest|testcode)|(?!\.\. )\S.*::\s*$|::)")

Kind = Literal["heading", "item", "prose", "code", "blank"]


class MarkupLine(NamedTuple):
    number: int  # From 1.
    text: str
    kind: Kind  # An item's later lines are prose. Fences and rules are blank.
    level: int = 0  # Of a heading. The title in front matter has 0.

    @property
    def indent(self) -> int:
        return _indent(self.text)


def classify_lines(path: str, text: str) -> Iterator[MarkupLine]:
    """Yield each line with its kind. A file of no known markup is read as Markdown."""
    rows = text.split("\n")
    ending = path.lower().rpartition(".")[2]
    is_rst, is_asciidoc = ending in ("rst", "txt"), ending in ("adoc", "asciidoc")
    start = _front_matter_length(rows)
    for at, row in enumerate(rows[:start]):
        yield MarkupLine(at + 1, row, "heading" if _TITLE.match(row) else "prose")
    # In reStructuredText, a kind of underline takes the next level when it is first used.
    underlines = [] if is_rst else ["=", "-"]
    fence, in_list, last = "", False, "blank"
    margin: int | None = None  # What is indented further than this is code.
    for at, row in enumerate(rows[start:], start):
        kind: Kind = "prose"
        level, below = 0, rows[at + 1] if at + 1 < len(rows) else ""
        mark = (_ASCIIDOC_FENCE if is_asciidoc else _FENCE).match(row)
        if row.strip() and margin is not None and _indent(row) <= margin:
            margin = None
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
            kind = "code" if fence else "blank"
        elif mark and not (is_rst and _RULE.match(row)):
            kind, fence = "blank", mark[1]
        elif not row.strip() or _RULE.match(row):
            kind = "blank"
        elif margin is not None:
            kind = "code"
        elif not is_rst and not in_list and last != "prose" and _indent(row) >= 4:
            kind, margin = "code", 3
        elif (marked := _PREFIXED_HEADING.match(row)) and not _RULE.match(below):
            kind, level = "heading", len(marked[1])
        elif _RULE.match(below) and not (
            is_asciidoc or _ITEM.match(row) or _is_fence(below, is_rst)
        ):
            underlines += [] if below[0] in underlines else [below[0]]
            kind, level = "heading", len(marked[1]) if marked else underlines.index(below[0]) + 1
        elif _ITEM.match(row):
            kind = "item"
        if kind in ("heading", "item", "prose"):
            in_list = kind == "item" or (in_list and (last != "blank" or _indent(row) > 0))
            margin = _indent(row) if is_rst and _OPENS_CODE.match(row) else None
        last = kind
        yield MarkupLine(at + 1, row, kind, level)


def _is_fence(row: str, is_rst: bool) -> bool:
    return not is_rst and bool(_FENCE.match(row))


def _front_matter_length(rows: list[str]) -> int:
    """Return the number of lines of front matter, or 0 if there is none."""
    mark, rest = rows[0].rstrip(), [row.rstrip() for row in rows[1:200]]
    return rest.index(mark) + 2 if mark in ("---", "+++") and mark in rest else 0


def _indent(row: str) -> int:
    return len(row[: len(row) - len(row.lstrip())].expandtabs(4))
