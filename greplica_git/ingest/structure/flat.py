"""The modules of a flat folder: files with one name, joined by those that change with them."""

import math
from collections import Counter, defaultdict
from itertools import combinations
from typing import NamedTuple

from greplica_git.ingest.structure.changes import Change, least_surprise, surprise
from greplica_git.text.paths import stem

_MOST_PER_FOLDER = 32
_MOST_FAMILIES = 6  # In one module.
_LEAST_COMMITS = 3
_LEAST_LIKENESS = 0.3
_ENTRY_POINTS = frozenset(("__init__", "index", "lib", "mod"))  # They stand for the folder itself.


class Module(NamedTuple):
    folder: str
    name: str
    files: list[str]


def modules(folders: dict[str, list[str]], history: list[Change], budget: int) -> list[Module]:
    """The busiest modules of these folders. Their other files stay with the folder."""
    key_of = {
        path: (folder, name)
        for folder, paths in folders.items()
        for path, name in _families(paths).items()
    }
    files = defaultdict(list)
    for path, key in key_of.items():
        files[key].append(path)
    commits: dict[tuple[str, str], set[int]] = {key: set() for key in files}
    pairs: Counter[tuple[tuple[str, str], tuple[str, str]]] = Counter()
    for number, change in enumerate(history):
        keys = sorted({key_of[path] for path in change.files if path in key_of})
        for key in keys:
            commits[key].add(number)
        pairs.update((a, b) for a, b in combinations(keys, 2) if a[0] == b[0])

    def likeness(a: tuple[str, str], b: tuple[str, str]) -> float:
        both, first, second = pairs[min(a, b), max(a, b)], len(commits[a]), len(commits[b])
        if both < _LEAST_COMMITS or surprise(both, first, second, len(history)) < bar:
            return 0
        return both / math.sqrt(first * second)

    bar = least_surprise(len(pairs))
    group = {key: [key] for key in files}
    for alike, a, b in sorted(((likeness(a, b), a, b) for a, b in pairs), reverse=True):
        if alike < _LEAST_LIKENESS:
            break
        joined = group[a] + group[b]
        if group[a] is group[b] or len(joined) > _MOST_FAMILIES:
            continue
        across = [likeness(x, y) for x in group[a] for y in group[b]]
        if sum(across) / len(across) >= _LEAST_LIKENESS:
            group.update(dict.fromkeys(joined, joined))

    ranked = []
    for keys in {min(keys): keys for keys in group.values()}.values():
        folder, name = min(keys, key=lambda key: (-len(commits[key]), key))
        paths = sorted(path for key in keys for path in files[key])
        changed = len(set().union(*(commits[key] for key in keys)))
        is_whole = folder and len(paths) == len(folders[folder])
        if not is_whole and (changed >= _least_changes(folder, history) or len(paths) >= 4):
            ranked.append((-changed * math.sqrt(len(paths)), Module(folder, name, paths)))
    kept = []
    taken: Counter[str] = Counter()
    for _, module in sorted(ranked):
        taken[module.folder] += 1
        if taken[module.folder] <= _MOST_PER_FOLDER:
            kept.append(module)
    return sorted(kept[:budget])


def _least_changes(folder: str, history: list[Change]) -> float:
    # The root is no component, so in a young repository each of its files needs one.
    return max(_LEAST_COMMITS if folder else 0, len(history) // 150)


def _families(paths: list[str]) -> dict[str, str]:
    """Each file's family: `ae.c`, `ae.h` and `ae_epoll.c` are all `ae`."""
    stems = {path: stem(path) for path in paths}
    known = set(stems.values())
    families = {}
    for path, name in stems.items():
        first = name.replace("-", "_").partition("_")[0]
        if name not in _ENTRY_POINTS:
            families[path] = first if first in known else name
    return families
