"""The modules and flows of the `graph view` page, with their co-change figures."""

import math
from collections import defaultdict
from typing import NotRequired, TypedDict

from greplica_git.atlas.code import Code
from greplica_git.graph.queries import Graph
from greplica_git.schema.objects import Component, Edge, component_paths
from greplica_git.store.index.history import History
from greplica_git.text.paths import is_generated, upwards

_MOST_PARTNERS, _MOST_COMMITS = 6, 50
_NEARLY_ALL = 0.7  # An inner module with this share of a partner's commits replaces it.


class Module(Component):
    parent: str | None
    commits: int
    partners: list[tuple[str, int]]  # Each module, with the commits that changed both.


class Flow(TypedDict):
    id: str
    name: str
    parent: str | None
    members: list[tuple[str, int]]  # Each module, with its commits.
    together: int  # The commits that changed them all.
    commits: list[int]  # The latest of those.
    lift: NotRequired[float]


class Groups:
    """The stored components and flows, with their nesting and the paths that they cover."""

    def __init__(self, graph: Graph) -> None:
        self.components, self.flows = graph.nodes("component"), graph.nodes("flow")
        self.about, self.touches = _ends(graph.edges("about")), _ends(graph.edges("touches"))
        self.parents = _parents(graph.edges("contains"))
        self._at: dict[str, list[str]] = defaultdict(list)
        for component in self.components:
            for path in component_paths(component):
                self._at[path].append(component["id"])

    def home(self, path: str) -> str | None:
        """Return the innermost module that contains a path, or None."""
        return next(reversed(self.holders(path)), None)

    def holders(self, path: str) -> list[str]:
        """Return every module that is anchored at or above a path, outermost first."""
        return [id for at in (".", *[*upwards(path)][::-1]) for id in self._at.get(at, ())]

    def line(self, id: str) -> list[str]:
        """Return `id`, followed by the ids of its ancestors."""
        return [id, *self.line(self.parents[id])] if id in self.parents else [id]


class Activity:
    """Commit counts by module and flow, as `git coupled` counts. Inner modules are included."""

    def __init__(self, history: History, groups: Groups, code: Code) -> None:
        self._groups, self._code = groups, code
        self._ids, self._total = history.ids(), history.size()
        self._commits: dict[str, set[int]] = defaultdict(set)
        self._changes: list[tuple[set[str], list[int]]] = []
        for path, commits in history.commits_by_file(alive=False).items():
            if not is_generated(path):
                holders = {id for holder in groups.holders(path) for id in groups.line(holder)}
                self._changes.append((holders, commits))
                for id in holders:
                    self._commits[id].update(commits)

    def modules(self) -> list[Module]:
        nested = {(one, other) for ids, _ in self._changes for one in ids for other in ids}
        found: list[Module] = []
        for component in self._groups.components:
            id: str = component["id"]
            own = self._commits[id]
            shared = {
                other: both
                for other, commits in self._commits.items()
                if (id, other) not in nested and (both := len(own & commits))
            }
            for other, both in list(shared.items()):
                parent = self._groups.parents.get(other, "")
                if both >= _NEARLY_ALL * shared.get(parent, 0):
                    shared.pop(parent, None)
            partners = sorted(shared.items(), key=lambda pair: (-pair[1], pair[0]))
            found.append(
                component
                | {"parent": self._groups.parents.get(id), "commits": len(own)}
                | {"partners": partners[:_MOST_PARTNERS]}
            )
        return found

    def flows(self) -> list[Flow]:
        """Return the flows, strongest first by shared commits and lift."""
        found: list[Flow] = []
        for flow in self._groups.flows:
            members = self._groups.touches.get(flow["id"], [])
            each = [self._apart(id, members) for id in members]
            together = sorted(set.intersection(*each), reverse=True) if each[1:] else []
            made: Flow = {
                "id": flow["id"],
                "name": flow["name"],
                "parent": self._groups.parents.get(flow["id"]),
                "members": [(id, len(commits)) for id, commits in zip(members, each, strict=True)],
                "together": len(together),
                "commits": self._code.numbers(self._ids[n] for n in together[:_MOST_COMMITS]),
            }
            if together:
                rests = (set.intersection(*each[:n], *each[n + 1 :]) for n in range(len(each)))
                chance = max(len(one) * len(rest) for one, rest in zip(each, rests, strict=True))
                made["lift"] = round(len(together) * self._total / chance, 1)
            found.append(made)
        return sorted(found, key=lambda f: -f["together"] * math.log1p(f.get("lift", 0)))

    def _apart(self, id: str, members: list[str]) -> set[int]:
        """Return a flow member's commits, except those that come only from a nested member."""
        inner = {other for other in members if id in self._groups.line(other)[1:]}
        return {n for ids, ns in self._changes if id in ids and not ids & inner for n in ns}


def _ends(edges: list[Edge]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for edge in edges:
        found.setdefault(edge["from_id"], []).append(edge["to_id"])
    return found


def _parents(contains: list[Edge]) -> dict[str, str]:
    """Map each child to one parent, dropping any cycle that merged ledgers have made."""
    parents: dict[str, str] = {}
    for edge in contains:
        top = edge["from_id"]
        while top in parents:
            top = parents[top]
        if top != edge["to_id"]:
            parents.setdefault(edge["to_id"], edge["from_id"])
    return parents
