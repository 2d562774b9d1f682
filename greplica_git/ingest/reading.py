"""One pass over the commits of an ingest, and over its pull requests."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from greplica_git.git import log
from greplica_git.git.repo import Repo
from greplica_git.ingest import window
from greplica_git.ingest.batch import Batch
from greplica_git.ingest.survival import Remains, together
from greplica_git.ingest.walk import Walk

if TYPE_CHECKING:
    from greplica_git.ingest.pulls import Pull

T = TypeVar("T")

_BAR_FROM = 200


def route(
    repo: Repo, head: str, chosen: window.Window, known: Iterable[str], pulls: "list[Pull]"
) -> list[str]:
    """The commits to read. Older lines are only found by way of all that came after them."""
    needed = {*chosen.new, *(commit for pull in pulls for commit in pull.commits)}
    if not chosen.older and len(needed) == len(chosen.new):
        return chosen.new
    order = window.reachable(repo, head, needed.union(known))
    while order and order[-1] not in needed:
        order.pop()
    return order


def read(
    commits: Iterable[log.Commit],
    walk: Walk,
    batch: Batch,
    chosen: window.Window,
    pulls: "list[Pull]",
) -> None:
    new = set(chosen.new)
    in_pulls = {commit for pull in pulls for commit in pull.commits}
    remains: dict[str, Remains] = {}
    for step in walk.steps(commits):
        if step.commit.id in new:
            batch.add_commit(step)
        elif chosen.older:
            batch.revisit(step)
        if step.commit.id in in_pulls and not step.undone:
            remains[step.commit.id] = step.remains
    for pull in pulls:
        parts = [remains[commit] for commit in pull.commits if commit in remains]
        batch.add_pull(pull.source, pull.message, list(pull.commits), together(parts))


def with_bar(items: Iterable[T], total: int, label: str) -> Iterable[T]:
    """Show a progress bar, if there is a terminal to show it on and a wait to fill."""
    if total < _BAR_FROM or not (sys.stderr and sys.stderr.isatty()):
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total, console=Console(stderr=True), transient=True)
