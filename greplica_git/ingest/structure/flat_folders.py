"""Clustering of a flat folder's files into modules, by shared name and by co-change."""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from greplica_git.history.cochange import CoChanges
from greplica_git.ingest.structure.evidence import MIN_SUPPORT_COMMITS, CommitFiles
from greplica_git.text.paths import stem

_MAX_MODULES_PER_FOLDER = 36
_MAX_FAMILIES = 6  # In one module. A commit that spans more says nothing of what belongs where.
_MIN_SIMILARITY = 0.3
_MIN_QUIET_MODULE_FILES = 4  # So many files with one name are a module, however seldom they change.
ENTRY_POINTS = frozenset(("__init__", "index", "lib", "mod"))  # They stand for the folder itself.


class FileCluster(NamedTuple):
    """A cluster of files in one folder. A family is the files that share a name prefix."""

    weight: float
    folder: str
    families: list[str]  # Busiest first.
    files: list[str]


def cluster_files(
    folder: str, paths: list[str], history: list[CommitFiles], total: int
) -> list[FileCluster]:
    """Return the folder's busiest modules. Its other files stay in the folder's component.

    `history` is the commits that touch this folder, out of `total` in all.
    """
    family_of = _families(paths)
    files = defaultdict(list)
    for path, family in family_of.items():
        files[family].append(path)
    baskets = [sorted({family_of[p] for p in c.files if p in family_of}) for c in history]
    together = CoChanges.from_baskets(baskets)
    commits = together.commits

    # The root is no component, so in a young repository each of its files needs one.
    busy = max(MIN_SUPPORT_COMMITS if folder else 0, total // 150)
    found = []
    for group in _cluster_families(list(files), _similarities(together, total)):
        members = sorted(path for family in group for path in files[family])
        count = len(set().union(*(commits[family] for family in group)))
        is_whole = folder and len(members) == len(paths)
        if not is_whole and (count >= busy or len(members) >= _MIN_QUIET_MODULE_FILES):
            group.sort(key=lambda family: (-len(commits[family]), family))
            found.append(FileCluster((count + 1) * math.sqrt(len(members)), folder, group, members))
    return sorted(found, reverse=True)[:_MAX_MODULES_PER_FOLDER]


def _families(paths: list[str]) -> dict[str, str]:
    """Map each file to its family: `ae.c`, `ae.h` and `ae_epoll.c` are all `ae`."""
    stems = {path: stem(path) for path in paths if stem(path) not in ENTRY_POINTS}
    known = set(stems.values())
    prefixes = Counter(name.partition("_")[0] for name in known)
    families = {}
    for path, name in stems.items():
        first = name.partition("_")[0]
        shared = first in known or (len(first) > 1 and prefixes[first] >= 3)
        families[path] = first if shared else name
    return families


def _similarities(together: CoChanges, total: int) -> dict[tuple[str, str], float]:
    """Return the cosine similarity of each pair of families that change together beyond chance."""
    alike = {}
    ties = together.ties(widest=_MAX_FAMILIES, least=MIN_SUPPORT_COMMITS, total=total)
    for pair, both in ties.items():
        fewer, more = together.counts(pair)
        # Two families that each often change without the other are two modules.
        if fewer - both <= max(2 * MIN_SUPPORT_COMMITS, total // 50):
            alike[pair] = both / math.sqrt(fewer * more)
    return alike


def _cluster_families(families: list[str], alike: dict[tuple[str, str], float]) -> list[list[str]]:
    """Cluster families by average linkage, taking the most similar pairs first."""
    group = {family: [family] for family in families}
    for a, b in sorted(alike, key=lambda pair: (-alike[pair], pair)):
        joined = group[a] + group[b]
        if group[a] is not group[b] and len(joined) <= _MAX_FAMILIES:
            across = [alike.get((min(x, y), max(x, y)), 0) for x in group[a] for y in group[b]]
            if sum(across) / len(across) >= _MIN_SIMILARITY:
                group.update(dict.fromkeys(joined, joined))
    return [members for family, members in group.items() if family == members[0]]
