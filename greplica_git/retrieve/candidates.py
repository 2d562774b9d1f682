"""The claims that may concern some code, found in the index without judging any."""

import os
import posixpath
from pathlib import PurePosixPath

from greplica_git.code.tree import Tree
from greplica_git.retrieve.target import Target
from greplica_git.schema.objects import component_paths
from greplica_git.store.index import Index

_MOST_STRAY_FILES = 12
_MOST_OF_STRAY_FILE = 40
_MOST_UNANCHORED = 2000


def anchored(index: Index, target: Target, many: int) -> list[str]:
    """Claims anchored at the target or inside it, and written ones on a folder above it."""
    anchors, path = index.anchors, target.path
    found = anchors.at(map(str, PurePosixPath(path).parents), many, authored=True)
    if not target.symbol:
        return found + anchors.inside(path, many)
    close = [s for s in anchors.symbols(path) if target.closeness({"file": path, "symbol": s})]
    return found + anchors.on_symbols(path, close, many) + anchors.on_whole(path, many)


def arrivals(index: Index, tree: Tree, target: Target) -> list[str]:
    """Claims anchored elsewhere whose code may have moved to the target."""
    gone, edited = _former_files(index, tree, target.path), _former_homes(index, tree, target)

    def unlikeness(file: str) -> tuple[bool, bool, bool, str]:
        (folder, name), (our_folder, our_name) = map(posixpath.split, (file, target.path))
        return name != our_name, file not in edited, folder != our_folder, file

    found = []
    for file in sorted(gone | edited, key=unlikeness)[:_MOST_STRAY_FILES]:
        if file in gone:
            found += index.anchors.at([file], _MOST_OF_STRAY_FILE)
        else:
            found += index.anchors.on_symbols(file, target.symbols, _MOST_OF_STRAY_FILE)
    return found


def of_components(index: Index, target: Target, many: int) -> list[str]:
    """Written claims that have no anchor, but are about a component that holds the target."""
    edges = index.objects.leaving(index.anchors.unanchored(_MOST_UNANCHORED), "about")
    holding = {
        id
        for id, group in index.objects.groups(edge["to_id"] for edge in edges).items()
        if any(target.closeness({"file": path}) for path in component_paths(group))
    }
    return [edge["from_id"] for edge in edges if edge["to_id"] in holding][:many]


def _former_files(index: Index, tree: Tree, path: str) -> set[str]:
    """Anchors' files that history renamed to the path. If it is new since, those that are gone."""
    if index.history.live_inside(path, 1):
        files = index.anchors.files_renamed_to(path)
    elif tree.is_dir(path):
        files = index.anchors.files()
    else:
        # One that changed both its name and its folder is found by its symbols.
        folder, name = posixpath.split(path)
        files = index.anchors.files_like(folder or ".", name)
    return {file for file in files if not os.path.lexists(f"{tree.repo.root}/{file}")}


def _former_homes(index: Index, tree: Tree, target: Target) -> set[str]:
    """Other files, changed since, in which a claim names a symbol that the target's file has."""
    ingested = set(index.history.symbols([target.path], alive=True).get(target.path, ()))
    # Ingest takes mined claims along, so they matter only for symbols that are new since.
    new = [name for name in target.symbols if name not in ingested]
    homes = index.anchors.namesakes(target.path, new, authored=False)
    homes += index.anchors.namesakes(target.path, target.symbols, authored=True)
    return {file for file, blob in homes if tree.blob(file) != blob}
