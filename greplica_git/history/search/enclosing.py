"""The names of the functions and classes around a diff's changes, found without a parser.

Parsing every version of every file would take many times as long as the rest of an ingest.
"""

import re

from greplica_git.git.diffs import FileDiff
from greplica_git.history.changelog import ReadBlob

_HEADING = re.compile(rb"\n@@ -[\d,]+ \+(\d+)(,0)?[\d,]* @@ ?(.*)(?=\n.([ \t]*))")
_DEFINITION = re.compile(
    rb"\b(?:def|fn|func|fun|function|sub|class|interface|trait|type|module|impl"
    rb"|(?:struct|enum)(?![^(]*\())"
    rb"(?:<[^>]*>)?[ *]+(?:\([^)]*\) )?(?:self\.)?(\w+)"
    rb"|^(?:export )?(?:const|let|var) (\w+)"
    rb"|^\s*+(?!(?:if|else|elif|for|foreach|while|switch|catch|return|with|match|try|await|new)\b)"
    rb"(?=[\w<>\[\],*&:~? ]*+\()[^(]*?\b(\w++)\("
)
# Git's heading is the nearest line that is not indented. After these, a method is nearer.
_HAS_METHODS = re.compile(rb"(?:[a-z()]+ )*(?:class|impl|module|namespace|object|trait)\b")
_MAX_LINE_BYTES = 200
_MAX_LINES_BACK = 400


def headings(diff: FileDiff) -> set[bytes]:
    """Return the lines that git gives as the headings of a diff's hunks."""
    return {found[3] for found in _HEADING.finditer(diff.hunks)}


def enclosing_names(diff: FileDiff, read: ReadBlob) -> set[bytes]:
    """Return the names of the definitions that hold a diff's hunks."""
    around, lines = set[bytes](), None
    for start, only_removes, heading, margin in _HEADING.findall(diff.hunks):
        around.add(heading)
        if margin and _HAS_METHODS.match(heading):
            lines = (read(diff.blob) or b"").split(b"\n") if lines is None else lines
            end = int(start) - (not only_removes)
            around.update(_outer_lines(lines[max(0, end - _MAX_LINES_BACK) : end], len(margin)))
    found = (_DEFINITION.search(line[:_MAX_LINE_BYTES]) for line in around)
    return {match[match.lastindex or 0] for match in found if match}


def _outer_lines(above: list[bytes], indent: int) -> list[bytes]:
    """Return the lines that open the blocks around a line with this indent."""
    outer = []
    for line in reversed(above):
        code = line.lstrip()
        # A signature may end on a line of its own, and a comment may be at any margin.
        if len(line) - len(code) < indent and code[:1].isalpha():
            outer.append(line)
            if not (indent := len(line) - len(code)):
                break
    return outer
