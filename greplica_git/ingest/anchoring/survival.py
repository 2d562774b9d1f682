"""What is left of a commit at HEAD. The newest commit that added a line owns it."""

import zlib
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache

from greplica_git.git.diffs import FileDiff
from greplica_git.ingest.anchoring import code_lines
from greplica_git.text.paths import is_product, is_sample, role

# With less of its code left than this, a commit's message describes something else.
MIN_SHARE = 0.25
MIN_SHARE_OF_ONE = 0.5
MIN_SHARE_OF_MANY, MANY = 0.1, 15
_MAX_REMOVED = 64


class Tier(IntEnum):
    """A commit is judged by its files of the first tier that it has."""

    PRODUCT = 0
    SCRIPT = 1
    SETTINGS = 2
    TEST = 3
    PROSE = 4
    GENERATED = 5


_TIERS = {
    "source": Tier.SCRIPT,
    "other": Tier.SETTINGS,
    "test": Tier.TEST,
    "doc": Tier.PROSE,
    "generated": Tier.GENERATED,
}


@lru_cache(maxsize=1 << 16)
def tier_of(path: str) -> Tier:
    if is_product(path):
        return Tier.PRODUCT
    tier = _TIERS[role(path)]
    # Examples, and what is in a hidden folder such as a CI workflow, are no part of the program.
    in_hidden_folder = path.startswith(".") and "/" in path
    return max(tier, Tier.TEST) if in_hidden_folder or is_sample(path) else tier


@dataclass
class Remains:
    """Paths and line numbers are those of HEAD."""

    tier: Tier
    files: int = 0  # How many it changed, in its tier.
    added: int = 0  # Lines of code, or of comments if it added nothing else.
    changes_code: bool = False  # It added or removed more than comments.
    kept: int = 0  # How many of those HEAD has.
    lines: dict[str, list[int]] = field(default_factory=dict)  # The kept ones that can be placed.
    common: bool = False  # They were placed by number alone, since their text is not unique.
    removed: dict[str, list[bytes]] = field(default_factory=dict)
    gaps: dict[str, list[int]] = field(default_factory=dict)  # Where it removed, if still known.
    checksum: int = 0  # Of its change, so the same for a cherry-pick.

    @property
    def substantial(self) -> bool:
        needed = MIN_SHARE_OF_MANY if self.kept >= MANY else MIN_SHARE
        needed = MIN_SHARE_OF_ONE if self.kept == 1 else needed
        return bool(self.lines) and self.kept >= needed * self.added


def together(parts: list[Remains]) -> Remains:
    """Several commits as one change."""
    whole = Remains(min((part.tier for part in parts), default=Tier.GENERATED))
    for part in parts:
        if part.tier == whole.tier:
            whole.files = max(whole.files, part.files)
            whole.added += part.added
            whole.kept += part.kept
            whole.common |= part.common
            whole.changes_code |= part.changes_code
            whole.removed |= part.removed
            whole.gaps |= part.gaps
            for path, numbers in part.lines.items():
                whole.lines.setdefault(path, []).extend(numbers)
    return whole


class Owners:
    """Hands HEAD's lines to commits, which must come newest first."""

    def __init__(self, head: code_lines.HeadLines) -> None:
        self._head = head
        self._free: dict[str, dict[bytes, list[int]]] = {}
        # Removed somewhere in the file, so the copy at HEAD may not be the one a commit added.
        self._doubtful: dict[str, set[bytes]] = {}

    def take(self, diffs: list[tuple[str, FileDiff]], tier: Tier, *, owns: bool) -> Remains:
        """Each diff comes with its file's path at HEAD. A revert only restores: it owns nothing."""
        remains = Remains(tier, len(diffs))
        changes = [(path, diff, *code_lines.changed_lines(diff.hunks)) for path, diff in diffs]
        codes = [code_lines.code_lines(added) for _, _, added, _ in changes]
        wrote_code = any(codes)
        remains.changes_code = wrote_code or any(
            code_lines.code_lines(change[3]) for change in changes
        )
        by_number: dict[str, list[int]] = {}
        for (path, diff, added, removed), code in zip(changes, codes, strict=True):
            remains.checksum ^= zlib.crc32(b"\n".join([*added, *removed]))
            counted = code if wrote_code else list(added)
            remains.added += len(counted)
            if removed:
                remains.removed[path] = list(removed)[:_MAX_REMOVED]
            if self._head.tree.blob(path) is None:
                continue
            free, doubtful = self._open(path)
            kept = [line for line in counted if line in free]
            remains.kept += len(kept)
            sure = [
                line for line in kept if line not in doubtful and added[line] >= len(free[line])
            ]
            if sure:
                remains.lines[path] = [number for line in sure for number in free[line]]
            elif diff.blob == self._head.tree.blob(path):
                by_number[path] = self._numbered(path, diff, set(kept))
                remains.gaps[path] = [start for start, count in diff.places() if not count]
            if owns:
                self._hand_over(path, added, removed)
        if not remains.lines:
            remains.lines = {path: numbers for path, numbers in by_number.items() if numbers}
            remains.common = bool(remains.lines)
        return remains

    def _open(self, path: str) -> tuple[dict[bytes, list[int]], set[bytes]]:
        if path not in self._free:
            self._free[path], self._doubtful[path] = self._head.numbers(path), set()
        return self._free[path], self._doubtful[path]

    def _hand_over(self, path: str, added: Counter[bytes], removed: Counter[bytes]) -> None:
        free, doubtful = self._open(path)
        for line in added.keys() & free.keys():
            if added[line] >= len(free[line]):
                del free[line]
        doubtful.update(removed.keys() & free.keys())

    def _numbered(self, path: str, diff: FileDiff, wanted: set[bytes]) -> list[int]:
        """The file has not changed since, so the diff's own line numbers hold."""
        text = self._head.file_lines(path)
        numbers = (n for start, count in diff.places() for n in range(start, start + count))
        return [n for n in numbers if n < len(text) and text[n] in wanted]
