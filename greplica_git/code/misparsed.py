"""Finding the files of a tree that the grammars parse badly."""

from collections.abc import Callable
from typing import NamedTuple

from greplica_git.code import syntax
from greplica_git.code.tree import Tree
from greplica_git.text.paths import is_source

MAX_PARSED_BYTES = 16 << 20  # Per survey. Results are cached, so the next one gets further.
_MIN_SHARE_UNPARSED = 0.05


class ParseSurvey(NamedTuple):
    files: int  # How many were checked for parse errors.
    is_partial: bool
    worst: list[tuple[float, str, int]]  # Share of lines unparsed, path, first unparsed line.


def survey(tree: Tree, excluded: Callable[[str], bool]) -> ParseSurvey:
    """Rank source files by their share of unparsed lines. Tests, often broken, are left out."""
    paths = [p for p in tree.files() if is_source(p) and syntax.language_of(p) and not excluded(p)]
    stop_at, count, worst = tree.library.bytes_parsed + MAX_PARSED_BYTES, 0, []
    for path in paths:
        if tree.library.bytes_parsed > stop_at:
            break
        count += 1
        if (version := tree.version(path)) and (unread := version.unread):
            share = len(unread) / ((version.read() or b"").count(b"\n") + 1)
            worst += [(share, path, unread[0])] if share >= _MIN_SHARE_UNPARSED else []
    return ParseSurvey(count, count < len(paths), sorted(worst, key=lambda each: -each[0]))
