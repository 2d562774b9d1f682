"""One file's diff as `git log` prints it: of an ordinary commit, or of a merge."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from greplica_git.git.repo import decode

# A longer diff of one file is read as if the file were binary, and a longer message is cut.
MAX_PIECE_BYTES = 4 << 20

_HEADER_FIELD = re.compile(rb"\n(rename from|rename to|deleted file|index) (.*)")
_HUNK = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?")
_COMBINED_HUNK = re.compile(rb"@@@+ [^+]*\+(\d+)")


class Hunk(NamedTuple):
    """Positions count from 0. Where a side has no lines, it is the place of the gap."""

    old: int
    old_count: int
    new: int
    new_count: int
    text: bytes

    def sides(self) -> tuple[list[bytes], list[bytes]]:
        """The lines removed and the lines added."""
        lines = [line[1:] for line in self.text.split(b"\n")[1:] if line[:1] != b"\\"]
        return lines[: self.old_count], lines[self.old_count :]


class FileDiff(NamedTuple):
    path: str
    source: str  # Its earlier path, which is `path` unless it was renamed.
    deleted: bool
    blob: str  # What it became. Empty if its content stayed the same.
    hunks: bytes  # Each line follows its newline. Empty for a binary, huge or missing diff.
    before: str = ""  # The blob that it was. Empty too if the file is new.

    @property
    def counts(self) -> tuple[int, int]:
        """Lines added and lines removed."""
        return self.hunks.count(b"\n+"), self.hunks.count(b"\n-")

    def each_hunk(self) -> Iterator[Hunk]:
        fields = iter(_HUNK.split(self.hunks)[1:])
        for old, old_count, new, new_count, text in zip(*[fields] * 5, strict=True):
            removed, added = int(old_count or 1), int(new_count or 1)
            yield Hunk(int(old) - bool(removed), removed, int(new) - bool(added), added, text)

    def places(self) -> Iterator[tuple[int, int]]:
        """Where each hunk starts in the new file, and how many lines it added there."""
        return ((hunk.new + bool(hunk.new_count), hunk.new_count) for hunk in self.each_hunk())


class MergedFile(NamedTuple):
    """A file that a merge left unlike that of any parent."""

    path: str
    blob: str
    befores: list[str]  # Its blob in each parent. Empty where it was absent.
    sources: list[str]  # Its path in each parent.
    hunks: bytes  # Combined, and with context: without any, git leaves out lines unannounced.

    def against(self, parent: int) -> FileDiff:
        """The ordinary diff from one parent."""
        pieces: list[bytes] = []
        removed: list[bytes] = []
        added: list[bytes] = []
        width, at, ahead = len(self.befores), 0, 0  # The parent's line number is `at + ahead`.
        for line in [*self.hunks.split(b"\n")[1:], b" " * width]:
            marks = line[:width]
            if marks[parent : parent + 1] == b"-":
                removed.append(b"-" + line[width:])
            elif marks[parent : parent + 1] == b"+":
                added.append(b"+" + line[width:])
            elif b"-" not in marks:
                if removed or added:
                    old, new = at + ahead + bool(removed), at + bool(added)
                    pieces += [b"@@ -%d,%d +%d,%d @@" % (old, len(removed), new, len(added))]
                    pieces += removed + added
                    at, ahead = at + len(added), ahead + len(removed) - len(added)
                    removed, added = [], []
                header = _COMBINED_HUNK.match(line)
                at = int(header[1]) - 1 if header else at + 1
        hunks = b"\n".join([b"", *pieces])
        return FileDiff(
            self.path, self.sources[parent], False, self.blob, hunks, self.befores[parent]
        )


def file_diff(piece: bytes) -> FileDiff:
    fields, hunks, befores, blob = _parts(piece)
    if b"rename to" in fields:
        path, source = unquote(fields[b"rename to"]), unquote(fields[b"rename from"])
    else:
        # The line is `diff --git a/PATH b/PATH`, and the path may hold spaces.
        both = piece.partition(b"\n")[0].removeprefix(b"diff --git ")
        path = source = unquote(both[len(both) // 2 + 1 :])[2:]
    return FileDiff(path, source, b"deleted file" in fields, blob, hunks, befores[0])


def merged_file(piece: bytes) -> MergedFile:
    _, hunks, befores, blob = _parts(piece)
    path = unquote(piece.partition(b"\n")[0].removeprefix(b"diff --combined "))
    named = re.findall(rb"\n--- (.*)", piece.partition(b"\n@@")[0])
    sources = [unquote(name.removesuffix(b"\t"))[2:] for name in named]
    return MergedFile(path, blob, befores, sources or [path] * len(befores), hunks)


def unquote(path: bytes) -> str:
    """A path as git prints it in a diff, in C's quotes if it has odd characters."""
    if len(path) > 1 and path.startswith(b'"'):
        path = path[1:-1].decode("unicode_escape").encode("latin-1")
    return decode(path)


def _parts(piece: bytes) -> tuple[dict[bytes, bytes], bytes, list[str], str]:
    start = piece.find(b"\n@@")
    header, hunks = (piece, b"") if start < 0 else (piece[:start], piece[start:])
    if len(piece) > MAX_PIECE_BYTES or b"\0" in hunks:
        hunks = b""
    fields = dict(_HEADER_FIELD.findall(header))
    befores, _, blob = fields.get(b"index", b"").partition(b" ")[0].decode().partition("..")
    return fields, hunks, [id if id.strip("0") else "" for id in befores.split(",")], blob
