"""Components: the folders that are modules, and the modules inside a flat folder."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from posixpath import basename, dirname
from typing import NamedTuple

from greplica_git.ingest.structure.changes import Change
from greplica_git.ingest.structure.flat import modules
from greplica_git.schema.objects import Component, digest
from greplica_git.text.paths import is_generated, is_sample, is_source

# Folders that only say where the code is kept, and add nothing to a name.
_WRAPPERS = frozenset(
    ("apps", "com", "crates", "java", "kotlin", "lib", "libs", "main", "org", "packages", "src")
)
_SMALL_REPOSITORY = 40  # Source files. Up to here, a folder with one file is a module.
_FLAT_FOLDER = 16  # Source files directly in it.


class Part(NamedTuple):
    """A component, with what the rest of the package needs to know of it."""

    component: Component
    parent: str | None
    cohesive: bool  # Its own files are one module's code, and not samples or a remainder.


class Owners:
    """Finds the innermost component of a path, from the components' anchors alone."""

    def __init__(self, components: Iterable[Component]) -> None:
        self._by_path = {
            path: component["id"]
            for component in components
            for path in component.get("code_anchor", "").split(",")
        }

    def of(self, path: str) -> str | None:
        return next((self._by_path[p] for p in _upwards(path) if p in self._by_path), None)


def parts(files: list[str], history: list[Change]) -> list[Part]:
    """Every component, each after its parent."""
    # A component's anchor is a list with commas, so it cannot name such a path.
    files = [path for path in files if not is_generated(path) and not re.search("[,\ufffd]", path)]
    code = [path for path in files if is_source(path) and not is_sample(path)]
    activity = Counter(path for change in history for path in change.files)
    budget = 30 + round(2 * math.sqrt(len(code)))
    folders = _module_folders(code, activity, budget)
    direct = defaultdict(list)
    for path in code:
        direct[dirname(path)].append(path)
    flat = {
        folder: paths
        for folder, paths in direct.items()
        if len(paths) >= _FLAT_FOLDER or not folder or 2 * len(paths) > len(code)
    }
    found = modules(flat, history, budget)
    split = {module.folder for module in found}
    asides = _aside_folders(files, code)

    places = [(folder, "dir", folder) for folder in sorted(folders | asides)]
    places += [(f"{m.folder}/{m.name}".lstrip("/"), "files", ",".join(m.files)) for m in found]
    names = _names([place for place, _, _ in places])
    ids = _ids([(kind, place) for place, kind, _ in places])
    made = []
    for (place, kind, anchor), name in zip(places, names, strict=True):
        parent = next((p for p in _upwards(dirname(place)) if p in folders), None)
        made.append(
            Part(
                {"id": ids[kind, place], "name": name, "code_anchor": anchor},
                ids["dir", parent] if parent else None,
                kind == "files" or (place in folders and place not in split),
            )
        )
    return made


def _upwards(path: str) -> Iterator[str]:
    """The path, then each folder that holds it, short of the root."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def _module_folders(code: list[str], activity: Counter[str], budget: int) -> set[str]:
    """The largest and busiest folders that are more than a step on the way to another."""
    size: Counter[str] = Counter()
    weight: Counter[str] = Counter()
    children = defaultdict(set)
    for path in code:
        child = path
        for folder in _upwards(dirname(path)):
            size[folder] += 1
            weight[folder] += 1 + activity[path]
            children[folder].add(child)
            child = folder

    def is_module(folder: str) -> bool:
        if basename(folder).startswith("."):
            return False
        inner = [child for child in children[folder] if child in size]
        only_folders = len(inner) == len(children[folder])
        if basename(folder) in _WRAPPERS:
            # `crates/cli/src` is `crates/cli`, and `crates` is no module at all.
            return not only_folders and "/" not in folder
        if only_folders and len(inner) == 1 and basename(inner[0]) not in _WRAPPERS:
            return False
        is_package = basename(dirname(folder)) in ("crates", "packages")
        return size[folder] > 1 or is_package or len(code) <= _SMALL_REPOSITORY

    # A folder weighs at least as much as any inside it, so the cut never orphans one.
    return set(sorted(filter(is_module, size), key=lambda f: (-weight[f], f))[:budget])


def _aside_folders(files: list[str], code: list[str]) -> set[str]:
    """Top folders with no code of the product (tests, docs, samples): one component each."""
    with_code = {path.partition("/")[0] for path in code}
    size = Counter(path.partition("/")[0] for path in files if "/" in path)
    asides = [top for top in size if top not in with_code and not top.startswith(".")]
    return set(sorted(asides, key=lambda top: (-size[top], top))[:12])


def _names(places: list[str]) -> list[str]:
    """Each path without its wrappers, unless that would give two components one name."""
    short = [
        "/".join([*(p for p in place.split("/")[:-1] if p not in _WRAPPERS), basename(place)])
        for place in places
    ]
    uses = Counter(short)
    return [name if uses[name] == 1 else place for name, place in zip(short, places, strict=True)]


def _ids(keys: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Ids made of the path alone. The kind keeps them apart from ids that people choose."""
    ids = {}
    for kind, place in keys:
        plain = re.sub(r"[^A-Za-z0-9_/-]+", "-", place)[-100:]
        exact = "" if plain == place else f"~{digest(place, length=6)}"
        ids[kind, place] = f"component.{kind}.{plain.replace('/', '.')}{exact}".replace("~", "-")
    return ids
