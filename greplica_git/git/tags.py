"""The first release of a commit: the oldest tag that contains it."""

from collections.abc import Mapping

from greplica_git.git import commits
from greplica_git.git.repo import Repo

# The walk stops at this much before the oldest commit, in case a later one had a slow clock.
_CLOCK_ERROR_SECONDS = 30 * 86_400


def first_tags(repo: Repo, times: Mapping[str, int]) -> dict[str, str]:
    """Map commits, given with their times, to the tag on the oldest commit that contains each."""
    tags = _tags_by_commit(repo) if times else {}
    if not tags:
        return {}
    oldest = max(0, min(times.values()) - _CLOCK_ERROR_SECONDS)
    graph = commits.parents(repo, [], "--tags", "--date-order", f"--max-age={oldest}")
    bits = {commit: 1 << place for place, commit in enumerate(times)}
    contains: dict[str, int] = {}
    found, released = dict[str, str](), 0
    for commit in reversed(graph):
        has = bits.get(commit, 0)
        for parent in graph[commit]:
            has |= contains.get(parent, 0)
        contains[commit] = has
        if commit in tags and (new := has & ~released):
            found |= {one: tags[commit] for one, bit in bits.items() if bit & new}
            released |= new
    return found


def _tags_by_commit(repo: Repo) -> dict[str, str]:
    """Map each tagged commit to a tag: of several, the shortest that has a number."""
    lines = (repo.ask("show-ref", "--tags", "--dereference") or "").split("\n")
    rows = (line.partition(" refs/tags/") for line in lines if line)
    targets = {name.removesuffix("^{}"): id for id, _, name in rows}
    names = sorted(targets, key=lambda name: (not any(map(str.isdigit, name)), len(name), name))
    return {targets[name]: name for name in reversed(names)}
