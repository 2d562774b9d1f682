"""Taking a fix back out of today's code, which may have been moved, reformatted or added to."""

import ast
import re
import warnings
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache
from itertools import chain
from typing import NamedTuple

from greplica_git.code.logic.units import FileUnits
from greplica_git.code.tree import Tree
from greplica_git.git.diffs import Hunk
from greplica_git.history.blame.file_blame import BlameReader
from greplica_git.history.live_fixes import LiveFix, inline_test_lines
from greplica_git.text.layout import is_code, strip_formatting, tokens
from greplica_git.text.paths import is_product

_CONTEXT_LINES = 6  # Around a hunk, by which its place is found.
_SLACK_LINES = 20  # How far later edits may have pushed its ends apart.
_MAX_NAMESAKES = 12  # A line that a file has more often says nothing about a place.
_NAME = re.compile(rb"[A-Za-z_]\w{2,}")


class Reversal(NamedTuple):
    """One hunk backwards: today's lines from `start` to `stop` give way to the `old` ones."""

    file: str
    start: int
    stop: int
    old: tuple[bytes, ...]
    is_pure: bool  # It takes out no code that a later commit wrote.

    def overlaps(self, other: "Reversal") -> bool:
        is_inside = self.start < other.stop and other.start < self.stop
        return self.file == other.file and (is_inside or self.start == other.start)


class Undoing(NamedTuple):
    """One way to take a fix out."""

    reversals: tuple[Reversal, ...]
    is_whole: bool  # None of the fix's lines is left.
    is_exact: bool  # Every hunk goes back, and nothing that it needs has gone since.
    # Names that the undone code may lack. A test that fails for want of one proves nothing.
    missing: frozenset[str]
    # All that it takes out. For want of one of those, only the fix's own tests prove anything.
    taken: frozenset[str]

    @property
    def is_pure(self) -> bool:
        return all(each.is_pure for each in self.reversals)


class _Text:
    """A file's lines, and those with code in a form that comments and layout do not change."""

    def __init__(self, file: str, data: bytes) -> None:
        self.lines, self.names = data.split(b"\n"), set(_NAME.findall(data))
        self.tests = inline_test_lines(file, data)
        comment = re.compile(rb"(?:^|\s)%b .*" % (b"#" if file.endswith(".py") else b"//"))
        keys = (strip_formatting(comment.sub(b"", line)) for line in self.lines)
        keyed = [(at, key) for at, key in enumerate(keys) if key]
        self.positions, self.keys = [at for at, _ in keyed], [key for _, key in keyed]
        self.indexes: dict[bytes, list[int]] = defaultdict(list)
        for index, key in enumerate(self.keys):
            self.indexes[key].append(index)

    def is_of_tests(self, hunk: Hunk) -> bool:
        """Return whether a hunk that made this version changed only tests, which must stay."""
        lines = range(hunk.new, min(hunk.new + max(hunk.new_count, 1), len(self.lines)))
        written = [at for at in lines if self.lines[at].strip()] or lines
        return bool(self.tests) and self.tests.issuperset(written)

    def index_of(self, position: int) -> int:
        """Return how many of the lines before a position have code."""
        return bisect_left(self.positions, position)


class FixUndoer:
    """Works out how to undo the fixes of one tree."""

    def __init__(self, tree: Tree, blame: BlameReader) -> None:
        self._tree, self._blame = tree, blame
        self._today = cache(lambda file: _Text(file, tree.read(file) or b""))

    def undoings(self, fix: LiveFix) -> list[Undoing]:
        """Return the ways to undo a fix that parse, the most thorough first.

        The others spare later commits' lines, or the definitions that the fix added. They may
        still build where later code, or the fix's test, needs those.
        """
        reversals: list[Reversal] = []
        gone: set[bytes] = set()  # Names that the old lines use, and that later commits removed.
        is_exact = True
        for diff in self._blame.diffs([fix.commit.id]).get(fix.commit.id, ()):
            if not (diff.hunks and is_product(diff.path)):
                continue
            then = _Text(diff.path, self._blame.blobs.read(diff.blob) or b"")
            files = dict.fromkeys([*fix.lines, *[diff.path] * bool(self._tree.version(diff.path))])
            for hunk in (each for each in diff.each_hunk() if not then.is_of_tests(each)):
                found = self._reverse(hunk, then, {f: set(fix.lines.get(f, ())) for f in files})
                if found and not any(map(found.overlaps, reversals)):
                    reversals.append(found)
                    used = then.names.intersection(_NAME.findall(b" ".join(found.old)))
                    gone |= used - self._today(found.file).names
                else:
                    is_exact &= not any(map(is_code, chain(*hunk.sides())))
        pure = [each for each in reversals if each.is_pure]
        narrower = (
            [each for each in own if not self._only_defines(each)] for own in (reversals, pure)
        )
        ways = []
        for own in dict.fromkeys(map(tuple, (reversals, pure, *narrower))):
            # Where the code has moved on, any name that is taken out may be one that it needs.
            is_safe = is_exact and len(own) == len(pure) == len(reversals)
            taken = self._names_taken(own)
            defined = self._names_taken(filter(self._only_defines, own)) if is_safe else taken
            missing = defined.union(name.decode() for name in gone)
            covered = self._covered(own, fix)
            is_whole = covered == sum(map(len, fix.lines.values()))
            way = Undoing(own, is_whole, is_safe and not gone, missing, taken)
            if covered and all(map(self._parses, self.edits([way]).items())):
                ways.append(way)
        return ways

    def edits(self, undoings: Iterable[Undoing]) -> dict[str, bytes]:
        """Return each file's content with all of these undone. They must not overlap."""
        files: dict[str, list[bytes]] = {}
        every = sorted((each for undoing in undoings for each in undoing.reversals), reverse=True)
        for file, start, stop, old, _ in every:
            files.setdefault(file, [*self._today(file).lines])[start:stop] = old
        return {file: b"\n".join(lines) for file, lines in files.items()}

    def _reverse(self, hunk: Hunk, then: _Text, owned: dict[str, set[int]]) -> Reversal | None:
        """Find a hunk's lines in today's files. `owned` are the lines that are still the fix's."""
        own = range(then.index_of(hunk.new), then.index_of(hunk.new + hunk.new_count))
        near = range(
            max(0, own.start - _CONTEXT_LINES), min(own.stop + _CONTEXT_LINES, len(then.keys))
        )
        votes: Counter[tuple[str, int]] = Counter()
        for file, lines in owned.items():
            today = self._today(file)
            for index in near:
                namesakes = today.indexes.get(then.keys[index], [])
                for other in namesakes:
                    is_its = index in own and today.positions[other] in lines
                    if is_its or len(namesakes) <= _MAX_NAMESAKES:
                        votes[file, other - index] += _MAX_NAMESAKES // (
                            1 if is_its else len(namesakes) + 1
                        )
        if not votes:
            return None
        [((file, shift), _)] = votes.most_common(1)
        today = self._today(file)
        matched = _align(then.keys, near, today.keys, shift)
        if not (ends := _ends(own, matched, len(today.keys))):
            return None
        first, last = ends
        kept = {matched[index] for index in own if index in matched}
        its = {index for index in range(first, last) if today.positions[index] in owned[file]}
        if not (its or len(kept) == len(own) == last - first):
            return None  # Later commits have made these lines their own.
        others = set(range(first, last)) - kept - its
        foreign = sum(is_code(today.lines[today.positions[index]]) for index in others)
        if foreign > len(kept | its):
            return None
        start = today.positions[first] if own else today.positions[first - 1] + 1 if first else 0
        stop = today.positions[last - 1] + 1 if own else start
        index = min(matched, key=lambda index: (index not in own, abs(index - own.start)))
        was, now = then.lines[then.positions[index]], today.lines[today.positions[matched[index]]]
        if own:  # Its comments go with it.
            above = then.lines[hunk.new : then.positions[own.start]]
            start -= len(above) * (today.lines[max(0, start - len(above)) : start] == above)
        old = (_reindented(line, _margin(was), _margin(now)) for line in hunk.sides()[0])
        return Reversal(file, start, stop, tuple(old), not foreign)

    def _only_defines(self, reversal: Reversal) -> bool:
        """Return whether a hunk only added something outside functions' bodies."""
        today, (file, start, stop, old, _) = self._today(reversal.file), reversal
        if Counter(tokens(b" ".join(old))) - Counter(tokens(b" ".join(today.lines[start:stop]))):
            return False
        first = next((at for at in range(start, stop) if is_code(today.lines[at])), None)
        data = b"\n".join(today.lines)
        return first is None or not FileUnits(file, data, [first]).is_in_body(first)

    def _covered(self, reversals: Iterable[Reversal], fix: LiveFix) -> int:
        """Count the lines of a fix that some reversals take out."""
        undone = {(file, at) for file, start, stop, *_ in reversals for at in range(start, stop)}
        return sum((file, at) in undone for file, lines in fix.lines.items() for at in lines)

    def _names_taken(self, reversals: Iterable[Reversal]) -> frozenset[str]:
        taken: set[bytes] = set()
        for file, start, stop, old, _ in reversals:
            new = _NAME.findall(b" ".join(self._today(file).lines[start:stop]))
            taken |= set(new).difference(_NAME.findall(b" ".join(old)))
        return frozenset(name.decode() for name in taken)

    def _parses(self, edited: tuple[str, bytes]) -> bool:
        """Return whether an edited file has no syntax error, unless it had one before."""
        file, data = edited
        return _is_valid(file, data) or not _is_valid(file, self._tree.read(file) or b"")


def _is_valid(file: str, data: bytes) -> bool:
    if not file.endswith(".py"):
        return not ((root := FileUnits(file, data).root) and root.has_error)
    # Python's grammar in tree-sitter lets wrong indentation pass.
    with (
        suppress(SyntaxError, ValueError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return bool(ast.parse(data))
    return False


def _align(then: list[bytes], near: range, today: list[bytes], shift: int) -> dict[int, int]:
    """Match some old lines with today's, which are about `shift` lines further on."""
    start = max(0, near.start + shift - _SLACK_LINES)
    window = today[start : max(0, near.stop + shift + _SLACK_LINES)]
    if then[near.start : near.stop] == today[near.start + shift : near.stop + shift]:
        return {index: index + shift for index in near}
    blocks = SequenceMatcher(
        None, then[near.start : near.stop], window, False
    ).get_matching_blocks()
    return {near.start + a + n: start + b + n for a, b, size in blocks for n in range(size)}


def _ends(own: range, matched: dict[int, int], size: int) -> tuple[int, int] | None:
    """Return where some lines start and stop today, by their own ends or by their neighbours.

    Lines that were deleted go back only between both of theirs. Today's file has `size` lines.
    """
    after_previous = matched[own.start - 1] + 1 if own.start - 1 in matched else None
    before_next = matched.get(own.stop)
    if not own:
        gap = after_previous if own.start else before_next
        return (gap, gap) if gap is not None and gap in (before_next, size) else None
    first = matched.get(own.start, after_previous)
    last = matched[own[-1]] + 1 if own[-1] in matched else before_next
    return None if first is None or last is None or first >= last else (first, last)


def _margin(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]


def _reindented(line: bytes, was: bytes, now: bytes) -> bytes:
    """Shift a line as far as a neighbour's margin has moved from `was` to `now`."""
    if now.startswith(was):
        return now[len(was) :] + line
    return line.removeprefix(was[len(now) :]) if was.startswith(now) else line
