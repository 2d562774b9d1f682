"""Parsing the path, symbol or line range that a query asks about."""

import os
import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from greplica_git.code.syntax import resolve
from greplica_git.code.tree import Tree
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import Anchor, anchor_text, parse_anchor
from greplica_git.text.counts import counted
from greplica_git.text.layout import count_lines
from greplica_git.text.paths import is_within


class CodeTarget(NamedTuple):
    """The code that a query asks about: a folder, a file, a symbol or a line range."""

    path: str  # "." is the whole repository.
    symbol: str | None  # As it was asked for.
    symbols: list[str]  # All that its file has now.
    names: list[str]  # Those that `symbol` means, or that hold some of `lines`.
    lines: tuple[int, int] | None = None  # The first and the last, if lines were asked for.

    @classmethod
    def parse(cls, tree: Tree, text: str) -> "CodeTarget":
        root = tree.repo.root
        is_path = os.path.lexists(root / text)
        if not is_path and (found := re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", text)):
            path = tree.git_spelling(relative(root, found[1]))
            first, last = _checked_range(tree, path, int(found[2]), int(found[3] or found[2]))
            return cls.from_lines(tree, path, first, last)
        asked: Anchor = {"file": text} if is_path else parse_anchor(text)
        path = tree.git_spelling(relative(root, asked["file"]))
        return cls.from_path(tree, path, asked.get("symbol"))

    @classmethod
    def from_path(cls, tree: Tree, path: str, symbol: str | None) -> "CodeTarget":
        symbols = list(tree.symbols(path))
        return cls(path, symbol, symbols, resolve(symbols, symbol) if symbol else [])

    @classmethod
    def from_lines(cls, tree: Tree, path: str, first: int, last: int) -> "CodeTarget":
        symbols = tree.symbols(path)
        names = [n for n, s in symbols.items() if any(a <= last and first <= b for a, b in s.spans)]
        return cls(path, None, list(symbols), names, (first, last))

    @property
    def is_part(self) -> bool:
        """Whether the target is a symbol or a line range, not a whole file or folder."""
        return bool(self.symbol or self.lines)

    @property
    def text(self) -> str:
        lines = ":" + "-".join(dict.fromkeys(map(str, self.lines))) if self.lines else ""
        return anchor_text(self.anchor) + lines

    def spans(self, tree: Tree) -> list[tuple[int, int]]:
        """Return the target's line ranges, or none for a whole file or folder."""
        if self.lines:
            return [self.lines]
        return sorted(span for name in self.names for span in tree.symbols(self.path)[name].spans)

    @property
    def anchor(self) -> Anchor:
        return {"file": self.path, "symbol": self.symbol} if self.symbol else {"file": self.path}

    def is_named_in(self, text: str) -> bool:
        """Return whether the text has the target's whole path, and not as an ordinary word."""
        if self.path.isalpha() or self.path == ".":
            return f"`{self.path}`" in text
        return bool(re.search(rf"(?<![\w./-]){re.escape(self.path)}(?![\w/-]|\.\w)", text))

    def closeness(self, anchor: Anchor) -> float:
        """Return how closely a claim with this anchor concerns the target, from 0 to 1."""
        file, symbol = anchor["file"], anchor.get("symbol")
        if file != self.path:
            return 0.9 if is_within(file, self.path) else 0.3 if is_within(self.path, file) else 0
        if not self.is_part:
            return 1
        if not symbol:
            return 0.45
        if not self.symbol:
            holds_another = any(name.startswith(f"{symbol}.") for name in self.names)
            return 0 if symbol not in self.names else 0.5 if holds_another else 1
        # A symbol that is gone is known only by its name in the anchor.
        names = self.names or resolve([symbol], self.symbol)
        if symbol in names:
            return 1
        if any(symbol.startswith(f"{name}.") for name in names):
            return 0.85
        return 0.5 if any(name.startswith(f"{symbol}.") for name in names) else 0


def _checked_range(tree: Tree, path: str, first: int, last: int) -> tuple[int, int]:
    """Return a line range clipped to the file's end. Raise if it starts outside the file."""
    if (data := tree.read(path)) is None:
        raise GreplicaError(f"there is no file {path}; give its path from the repository's root")
    size = count_lines(data)
    if not 1 <= first <= min(last, size):
        raise GreplicaError(f"{path} has {counted(size, 'line')}; give one of them, or FIRST-LAST")
    return first, min(last, size)


def relative(root: Path, text: str) -> str:
    """Normalise an absolute or root-relative path to the root. Raise if it lies outside."""
    spelled = text.encode(errors="replace").decode().replace("\\", "/")
    if os.path.isabs(spelled):
        folder, name = os.path.split(os.path.abspath(spelled))
        real = Path(folder).resolve() / name
        tops = (top for top in (real, *real.parents) if top.exists() and top.samefile(root))
        spelled = Path(os.path.relpath(real, next(tops, root))).as_posix()
    path = posixpath.normpath(spelled)
    if not text or "\0" in text or path.partition("/")[0] == "..":
        raise GreplicaError(f"{text!r} is not a path in {root}; give a file or a folder inside it")
    return path
