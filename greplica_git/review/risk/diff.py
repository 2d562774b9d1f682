"""A change's files, and their code on each side of it."""

from functools import cached_property

from greplica_git.code.syntax import Symbol
from greplica_git.code.tree import CommitTree, Tree
from greplica_git.git.patches import Patch, creation, patches
from greplica_git.git.trees import untracked
from greplica_git.review.risk.span import Span
from greplica_git.text.paths import is_generated
from greplica_git.workspace import Workspace


class Diff:
    def __init__(self, ws: Workspace, span: Span) -> None:
        self._ws = ws
        self._span = span
        self._base = span.base or ws.repo.ask("hash-object", "-t", "tree", "--stdin") or ""

    @cached_property
    def before(self) -> Tree:
        return CommitTree(self._ws.repo, self._ws.cache_file, self._base)

    @cached_property
    def after(self) -> Tree:
        ws, tip = self._ws, self._span.tip
        return CommitTree(ws.repo, ws.cache_file, tip) if tip else ws.tree

    @cached_property
    def patches(self) -> list[Patch]:
        """Without generated files and the shared memory, which nobody reviews line by line."""
        repo, tip = self._ws.repo, self._span.tip
        found = [patch for patch in patches(repo, self._base, tip) if _is_written(patch.file)]
        new = [] if tip else filter(_is_written, untracked(repo))
        return found + [creation(path, self.after.read(path) or b"") for path in new]

    def sides(self, patch: Patch) -> "Sides":
        return Sides(self.before.read(patch.old_file) or b"", self.after.read(patch.file) or b"")


class Sides:
    """One file before and after. Line endings play no part, since git may convert them."""

    def __init__(self, before: bytes, after: bytes) -> None:
        self.before = b"\n" + before.replace(b"\r\n", b"\n") + b"\n"
        self.lines = after.replace(b"\r\n", b"\n").split(b"\n")
        self._cursor = 0

    def find(self, span: tuple[int, int]) -> tuple[int, int] | None:
        """Where these lines of the new file stand, unchanged, in `before`."""
        text = b"\n".join([b"", *self.lines[span[0] - 1 : span[1]], b""])
        # Symbols come in the order of the file, so searching on from the last one is linear.
        if (start := self.before.find(text, self._cursor)) < 0:
            start = self.before.find(text)
        if start < 0:
            return None
        self._cursor = start
        end = start + len(text)
        # Where indentation ends a block, the change may have deleted its last lines.
        following = self.before[end : end + 400].lstrip(b"\n")
        return None if _indent(following) > _indent(text[1:]) else (start + 1, end)

    def touches(self, symbol: Symbol) -> bool:
        return not all(map(self.find, symbol.spans))


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" \t"))


def _is_written(path: str) -> bool:
    return not (is_generated(path) or path.startswith(".greplica/"))
