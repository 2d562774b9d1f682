"""Decision records, in Nygard's form or MADR's: their status, and what they decided."""

import re
from collections.abc import Iterator
from itertools import islice

from greplica_git.ingest.messages.blocks import prose
from greplica_git.ingest.writings.passages import Excerpt, excerpts, explains

_MOST_REASONS = 4
# A field (`status: x`, `* **Status:** x`, `| Status | x |`), or a section's first paragraphs.
_STATUS = re.compile(
    r"(?im)^[ \t*_|:+-]{0,8}status[ *_]{0,4}[:|][ \t*_]{0,8}(\S.{0,200})"
    r"|^[#= *]{0,8}status[ *:]{0,4}\n(?:[-=~]{3,}\n)?\s{0,8}((?:[^#=\n].{0,200}\n{0,2}){1,3})"
)
_NOT_IN_FORCE = re.compile(
    r"(?i)supers?[ec]+e?ded|replaced by|reject|declined|deprecat|obsolete|withdrawn|abandon"
    r"|revoked|reverted|retired|postponed|deferred|not accepted"
)
_UNDECIDED = re.compile(r"(?i)propos|draft|pending|under (?:review|discussion)|\bwip\b")
_BANNER = re.compile(
    r"(?im)^\W{0,8}(?:this \w+(?: \w+)? (?:is|was|has been) )?superseded\W{1,4}by\b"
)
_SUPERSEDES = re.compile(r"(?im)^\W{0,8}(?:super[sc]edes|replaces)\W{1,8}(?:adr\W?)?(\d{1,6})\b")
_SUPERSEDES_LINE = re.compile(
    r"(?im)\b(?:super[sc]edes|replaces|amends)\b.*"
)  # It has another title.
_TITLE = re.compile(r"(?m)^(?:[#=] +|title: *[\"']?)(.{1,200}?)[\"']?$|^(\w.{0,200})\n={3}")
_NUMBERING = re.compile(r"(?i)^(?:adr\W{0,2})?\d{1,6}\W{1,3}")
_DECIDING = re.compile(r"^(?:\d\W+)?(?:the )?(?:decision(?: outcome)?|outcome|resolution)$")
_NOT_DECIDED = re.compile(
    r"context|problem|background|option|alternative|pros|cons\b|status|driver"
)


def stands(text: str) -> bool:
    """A record with no status is taken as accepted."""
    found = _STATUS.search(text)
    status = (found[1] or found[2]) if found else ""
    if _NOT_IN_FORCE.search(_SUPERSEDES_LINE.sub("", status)) or _BANNER.search(text):
        return False
    return not _UNDECIDED.search(status) or bool(re.search("(?i)accepted|approved", status))


def number(path: str) -> int | None:
    found = re.search(r"\d{1,6}", path.rpartition("/")[2])
    return int(found[0]) if found else None


def supersedes(text: str) -> list[int]:
    """The numbers of the records that this one replaces, once it is more than a proposal."""
    found = _STATUS.search(text)
    never_held = found and re.match(
        r"(?i)\W*(?:propos|draft|reject|withdrawn)", found[1] or found[2]
    )
    return [] if never_held else [int(number) for number in _SUPERSEDES.findall(text)]


def title(text: str) -> str:
    found = _TITLE.search(text)
    return _NUMBERING.sub("", found[1] or found[2]) if found else ""


def decision(text: str, start: int) -> Iterator[Excerpt]:
    """How its decision opens, and then the reasons that it gives for it."""
    blocks = prose(text, start, frozenset(), skipped=_NOT_DECIDED)
    opening = [block for block in blocks if _DECIDING.search(block.label)][:1]
    yield from islice(excerpts(text, opening, lambda sentence: True), 1)
    others = [block for block in blocks if block not in opening]
    yield from islice(excerpts(text, others, explains), _MOST_REASONS)
