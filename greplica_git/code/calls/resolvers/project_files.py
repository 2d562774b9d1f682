"""The files that a resolver chooses from."""

import json
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from posixpath import basename
from typing import Any

from greplica_git.code.calls.file_kinds import manifest_kind
from greplica_git.code.calls.links import parse_interface
from greplica_git.code.tree import folders_of
from greplica_git.store.call_db import CodeGraphDb


def grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Return the values of (key, value) pairs by key, in their order."""
    found: dict[str, list[str]] = {}
    for key, value in pairs:
        found.setdefault(key, []).append(value)
    return found


def nearest(path: str, others: Iterable[str]) -> list[str]:
    """Return the paths in `others` that share the most leading folders with `path`."""
    own = path.split("/")[:-1]

    def shared(other: str) -> int:
        pairs = enumerate(zip(own, other.split("/"), strict=False))
        return next((n for n, (a, b) in pairs if a != b), min(len(own), other.count("/") + 1))

    depths = {other: shared(other) for other in others}
    deepest = max(depths.values(), default=0)
    return sorted(other for other, depth in depths.items() if depth == deepest)


class ProjectFiles:
    """A tree's file paths, with cached access to their stored interfaces and manifests."""

    def __init__(self, graph: CodeGraphDb, files: Iterable[str]) -> None:
        self.files = set(files)
        self.manifest: Callable[[str], dict[str, Any]] = cache(
            lambda path: json.loads((manifest_kind(path) and graph.surface(path)) or "{}")
        )
        self.keyed = cache(graph.find_by_key)
        self.surface = cache(lambda path: parse_interface(graph.surface(path)))

    @cached_property
    def folders(self) -> set[str]:
        return folders_of(self.files)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        return grouped((basename(path), path) for path in sorted(self.files))

    def manifests(self, name: str) -> dict[str, dict[str, Any]]:
        """Return the import settings of each file called `name`, by path."""
        return {path: self.manifest(path) for path in self.by_name.get(name, ())}
