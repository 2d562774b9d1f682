"""One file before and after a change, and the lines in which the two differ."""

from functools import cached_property
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from greplica_git.git.diffs import FileDiff
from greplica_git.text.layout import count_lines, is_code, unspaced

MAX_BYTES = 2 << 20  # A larger file has no lines here.
_MAX_COMPARED = 20_000  # Lines between the first edit and the last. More are taken as one edit.


class Edit(NamedTuple):
    """Positions count from 0."""

    old: range
    new: range


class FileChange:
    def __init__(self, path: str, before: bytes, after: bytes, old_path: str | None = None) -> None:
        self.path, self.old_path = path, old_path or path
        readable = all(len(data) <= MAX_BYTES and b"\0" not in data for data in (before, after))
        self.before, self.after = (before, after) if readable else (b"", b"")

    @cached_property
    def old(self) -> list[bytes]:
        return _lines(self.before)

    @cached_property
    def new(self) -> list[bytes]:
        return _lines(self.after)

    @cached_property
    def old_plain(self) -> list[bytes]:
        """Without spaces, which play no part in `edits`."""
        return _lines(unspaced(self.before + b"\n"))[: len(self.old)]

    @cached_property
    def new_plain(self) -> list[bytes]:
        return _lines(unspaced(self.after + b"\n"))[: len(self.new)]

    @cached_property
    def edits(self) -> list[Edit]:
        old, new = self.old_plain, self.new_plain
        start = _shared(old, new)
        end = _shared(old[start:][::-1], new[start:][::-1])
        whole = Edit(range(start, len(old) - end), range(start, len(new) - end))
        if not (whole.old and whole.new) or len(whole.old) + len(whole.new) > _MAX_COMPARED:
            return [whole] if any(whole) else []
        from difflib import SequenceMatcher

        matcher = SequenceMatcher(None, old[start : whole.old.stop], new[start : whole.new.stop])
        return [
            Edit(range(start + a, start + b), range(start + c, start + d))
            for tag, a, b, c, d in matcher.get_opcodes()
            if tag != "equal"
        ]

    def removed(self) -> list[int]:
        return [at for edit in self.edits for at in edit.old]

    def removed_code(self) -> list[int]:
        return [at for at in self.removed() if is_code(self.old[at])]

    def added(self) -> list[int]:
        return [at for edit in self.edits for at in edit.new]

    def as_diff(self) -> FileDiff:
        pieces = [b""]
        for old, new in self.edits:
            starts = old.start + bool(old), new.start + bool(new)
            pieces.append(b"@@ -%d,%d +%d,%d @@" % (starts[0], len(old), starts[1], len(new)))
            pieces += [b"-" + self.old[at] for at in old] + [b"+" + self.new[at] for at in new]
        return FileDiff(self.path, self.old_path, False, "after", b"\n".join(pieces), "before")


def _lines(data: bytes) -> list[bytes]:
    return data.removeprefix(b"\xef\xbb\xbf").split(b"\n")[: count_lines(data)]


def _shared(one: list[bytes], other: list[bytes]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
