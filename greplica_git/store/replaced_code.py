"""Recognising, by checksums alone, the code that a repair was made to replace.

Work often starts on one branch and is committed on another. A repair belongs with that work, so it
does not apply in a checkout that still has the old code.
"""

import zlib
from collections.abc import Iterator

from greplica_git.schema.objects import OldCode, digest

_FILE_BOUNDARY = "\0"  # Stands before a file's first line and after its last.


def hash_old_code(
    file: str, before: bytes | None, span: tuple[int, int] | None, now: bytes | None
) -> OldCode | None:
    """Hash the smallest part of `before` around `span` that `now` lacks. None means no file."""
    for lines in _widening_spans(before, span):
        old = OldCode(file=file, first=_checksum(lines[0]), size=len(lines), digest=digest(*lines))
        if not is_present(old, now):
            return old
    return None


def is_present(old: OldCode, data: bytes | None) -> bool:
    """Return whether a file's content still has the lines that `old` hashes."""
    lines = [_FILE_BOUNDARY, *_lines(data), _FILE_BOUNDARY]
    return any(
        digest(*lines[at : at + old["size"]]) == old["digest"]
        for at, line in enumerate(lines)
        if _checksum(line) == old["first"]
    )


def _widening_spans(data: bytes | None, span: tuple[int, int] | None) -> Iterator[list[str]]:
    """Yield the span's lines, then those plus neighbours (to show an addition), then all."""
    whole = [_FILE_BOUNDARY, *_lines(data), _FILE_BOUNDARY]
    if data and span:
        rows = data.split(b"\n")
        start, end = (len(_lines(b"\n".join(rows[:n]))) + 1 for n in (span[0] - 1, span[1]))
        yield from filter(None, (whole[start:end], whole[start - 1 : end + 1]))
    yield whole


def _checksum(line: str) -> int:
    return zlib.crc32(line.encode())


def _lines(data: bytes | None) -> list[str]:
    """Return the non-blank lines, without the line ends that git may convert."""
    lines = (data or b"").decode(errors="replace").split("\n")
    return [line.rstrip() for line in lines if line.strip()]
