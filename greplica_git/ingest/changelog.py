"""The entries that a commit adds to a changelog, or as fragments for one."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from greplica_git.git.diffs import FileDiff
from greplica_git.text.paths import role
from greplica_git.text.secrets import redact

_MOST_LINES = 15  # More are a release's notes, and not one change's.
_LOG = re.compile(r"(?i)(?:^|/)(?:change(?:log|s)|history|news|release.?notes)(?:\.\w+)?$")
# Towncrier's, scriv's, reno's and changesets'.
_FRAGMENT = re.compile(
    r"(?i)(?:^|/)(?:\.changes(?:ets?)?|change(?:logs?|s)|news|release.?notes|newsfragments)"
    r"(?:\.d)?/(?!(?:.*/)?(?:readme|config|_?template|\.))"
    r"|[./](?:bug-?fix(?:es)?|fix(?:e[sd])?|bugs?)[./][^/]*$|\.(?:bugfix|fix|bug)$"
)
_OF_A_FIX = re.compile(r"(?i)[./](?:bug-?fix(?:es)?|fix(?:e[sd])?|bugs?)(?:[./][^/]*)?$")
_OF_A_CHORE = re.compile(r"\.(?:docs?|misc|trivial|contrib|packaging|vendor|internal)(?:\.|$)")
_SAYS_FIX = re.compile(r"(?i)\W*(?:fix(?:e[sd])?|bug(?:fix)?)\b(?!es:|\s*fixes)")
_BULLET = re.compile(r"\s{0,4}[-*+]\s+")
_NO_ENTRY = re.compile(
    r"\s*(?:$|#|[-=~^]{3}|\.\. |\[[^\]]*\]:|(?:v(?:ersion )?)?\d+\.\d|Unreleased)"
)


class Entry(NamedTuple):
    file: str
    line: int
    quote: str
    is_fix: bool
    is_chore: bool


def entries(diffs: list[FileDiff]) -> Iterator[Entry]:
    for diff in diffs:
        if not diff.hunks or not may_hold(diff.path) or diff.counts[0] > _MOST_LINES:
            continue
        is_fragment = not diff.before and not _LOG.search(diff.path)
        for hunk in diff.each_hunk():
            old, new = hunk.sides()
            # An entry that is reworded or moved belongs to an earlier change.
            if not any(map(bytes.strip, old)) or not any(map(_is_entry, old)):
                text = redact(b"\n".join(new).decode(errors="replace")).removeprefix("\ufeff")
                lines = text.replace("\r", "").split("\n")
                for at, quote in _paragraphs(lines, is_fragment):
                    named = is_fragment and _OF_A_FIX.search(diff.path)
                    is_chore = is_fragment and bool(_OF_A_CHORE.search(diff.path))
                    is_fix = bool(named or _SAYS_FIX.match(quote))
                    yield Entry(diff.path, hunk.new + at + 1, quote, is_fix, is_chore)


@lru_cache(maxsize=1 << 14)
def may_hold(path: str) -> bool:
    return role(path) in ("doc", "other") and bool(_LOG.search(path) or _FRAGMENT.search(path))


def _is_entry(line: bytes) -> bool:
    return len(line.split()) > 3 and not _NO_ENTRY.match(line.decode(errors="replace"))


def _paragraphs(lines: list[str], is_fragment: bool) -> Iterator[tuple[int, str]]:
    """Each item, with its position. In a fragment, an entry needs no bullet."""
    first = lines.index("---", 1) + 1 if lines[:1] == ["---"] and "---" in lines[1:] else 0
    found: list[tuple[int, list[str]]] = []
    is_open = False
    for at, line in enumerate(lines[first:], first):  # A changeset names its packages first.
        if bullet := _BULLET.match(line):
            found.append((at, [line[bullet.end() :]]))
        elif _NO_ENTRY.match(line) and not (is_open and line[:1] == " " and line.strip()):
            is_open = False
            continue
        elif is_open:
            found[-1][1].append(line)
        elif not found and (is_fragment or _SAYS_FIX.match(line)):
            found.append((at, [line]))
        else:
            continue
        is_open = True
    return ((at, "\n".join(some).strip()) for at, some in found if some[0].strip())
