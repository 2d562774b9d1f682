"""The code that `why` is asked about."""

import os
import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from greplica_git.code.syntax import resolve
from greplica_git.code.tree import Tree
from greplica_git.errors import GreplicaError
from greplica_git.schema.objects import Anchor, parse_anchor


class Target(NamedTuple):
    path: str  # "." is the whole repository.
    symbol: str | None  # As it was asked for.
    symbols: list[str]  # All that its file has now.
    names: list[str]  # Those that `symbol` means.

    @classmethod
    def parse(cls, tree: Tree, text: str) -> "Target":
        root = tree.repo.root
        asked: Anchor = {"file": text} if os.path.lexists(root / text) else parse_anchor(text)
        return cls.of(tree, tree.spelled(relative(root, asked["file"])), asked.get("symbol"))

    @classmethod
    def of(cls, tree: Tree, path: str, symbol: str | None) -> "Target":
        symbols = list(tree.symbols(path))
        return cls(path, symbol, symbols, resolve(symbols, symbol) if symbol else [])

    @property
    def anchor(self) -> Anchor:
        return {"file": self.path, "symbol": self.symbol} if self.symbol else {"file": self.path}

    def is_named_in(self, text: str) -> bool:
        """Whether the text has the whole path, and not as an ordinary word."""
        if self.path.isalpha() or self.path == ".":
            return f"`{self.path}`" in text
        return bool(re.search(rf"(?<![\w./-]){re.escape(self.path)}(?![\w/-]|\.\w)", text))

    def closeness(self, anchor: Anchor) -> float:
        """How far a claim with this anchor concerns the target, from 0 to 1."""
        file, symbol = anchor["file"], anchor.get("symbol")
        if file != self.path:
            return 0.9 if is_within(file, self.path) else 0.3 if is_within(self.path, file) else 0
        if not self.symbol:
            return 1
        if not symbol:
            return 0.45
        # A symbol that is gone is known only by its name in the anchor.
        names = self.names or resolve([symbol], self.symbol)
        if symbol in names:
            return 1
        if any(symbol.startswith(f"{name}.") for name in names):
            return 0.85
        return 0.5 if any(name.startswith(f"{symbol}.") for name in names) else 0


def relative(root: Path, text: str) -> str:
    """A path from the root, or an absolute one, as the graph spells it."""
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


def is_within(path: str, folder: str) -> bool:
    return path != folder and (folder == "." or path.startswith(f"{folder}/"))
