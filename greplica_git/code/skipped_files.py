"""The files of a tree that could not be read: those skipped, and those parsed with errors."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from greplica_git.code import syntax
from greplica_git.code.tree import Tree
from greplica_git.schema.results import SkippedFile
from greplica_git.store.skips import MINING, Skip
from greplica_git.text.paths import is_source

MAX_PARSED_BYTES = 16 << 20  # Per survey. Results are cached, so the next one gets further.
_MIN_SHARE_UNPARSED = 0.05


def is_current(tree: Tree, skip: Skip) -> bool:
    """Return whether a skip still applies: same file version, and no sign it is readable now."""
    if skip.kind != "file":
        return True
    if not (version := tree.version(skip.subject)):
        return False
    if not skip.version:
        return skip[:4] in tree.skips.met  # Looking it up has just tried to open it again.
    return skip.version in version.ids and (skip.step == MINING or not skip.is_outdated)


def list_skipped_files(skips: Iterable[Skip]) -> list[SkippedFile]:
    """Return each skipped file once, with the first reason."""
    reasons: dict[str, str] = {}
    for skip in skips:
        if skip.kind == "file":
            reasons.setdefault(skip.subject, skip.reason)
    return [{"file": file, "reason": reason} for file, reason in sorted(reasons.items())]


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
