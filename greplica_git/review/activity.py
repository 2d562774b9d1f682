"""Where each component changes most, and what changes with it."""

from collections import Counter, defaultdict
from typing import TypedDict

from greplica_git.text.paths import is_generated, upwards

SHOWN = 6


class Activity(TypedDict):
    commits: int
    hotspots: list[dict[str, object]]  # Each has a `file` and its `commits`.
    partners: list[dict[str, object]]  # Each has a component's `id`, and the `commits` of both.


def activity(
    commits_of: dict[str, list[int]], homes: dict[str, list[str]], parents: dict[str, str | None]
) -> dict[str, Activity]:
    """By component id. A component counts its children's files, and is no partner of theirs.

    `homes` gives the components at each path, and `parents` has every component.
    """
    lines = {id: _line(id, parents) for id in parents}
    hotspots: dict[str, Counter[str]] = defaultdict(Counter)
    changed: dict[int, set[str]] = defaultdict(set)
    for path, commits in sorted(commits_of.items()):
        home = next((homes[place] for place in (*upwards(path), ".") if place in homes), [])
        for owner in () if is_generated(path) else home:
            for id in lines[owner]:
                hotspots[id][path] = len(commits)
            for commit in commits:
                changed[commit].add(owner)
    totals: Counter[str] = Counter()
    partners: dict[str, Counter[str]] = defaultdict(Counter)
    for owners in changed.values():
        for id in {id for owner in owners for id in lines[owner]}:
            totals[id] += 1
            partners[id].update(
                o for o in sorted(owners) if id not in lines[o] and o not in lines[id]
            )
    return {
        id: {
            "commits": totals[id],
            "hotspots": [{"file": f, "commits": n} for f, n in hotspots[id].most_common(SHOWN)],
            "partners": [{"id": p, "commits": n} for p, n in partners[id].most_common(SHOWN)],
        }
        for id in parents
    }


def _line(id: str | None, parents: dict[str, str | None]) -> list[str]:
    """A component and those that contain it."""
    line = []
    while id:
        line.append(id)
        id = parents[id]
    return line
