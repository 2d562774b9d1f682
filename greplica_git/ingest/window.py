"""Which commits an ingest reads, and which earlier ones history has since dropped."""

import time
from collections.abc import Collection
from typing import NamedTuple

from greplica_git.git import commits
from greplica_git.git.repo import Repo

_DAY = 86_400
_GIT_MAX_COUNT = 2**31 - 2


class Limits(NamedTuple):
    commits: int
    exact: bool  # The count was asked for, so it also bounds what came since the last ingest.
    days: float | None


class Window(NamedTuple):
    new: list[str]  # Newest first.
    older: bool  # Some of them come before commits that were mined earlier.
    more: bool  # The count left commits out.
    dead: set[str]  # Mined earlier, and rebased, amended or reset away since.
    tips: list[str]


def select(
    repo: Repo, head: str, limits: Limits, known: Collection[str], earlier_tips: list[str]
) -> Window:
    age = [] if limits.days is None else [f"--max-age={_cutoff(limits.days)}"]
    count = min(limits.commits, _GIT_MAX_COUNT)
    latest = commits.listed(repo, [head], f"--max-count={count + 1}", *age)
    tips = [head] if earlier_tips == [head] else commits.existing(repo, earlier_tips)
    # A merge can bring commits that are older than the latest so many.
    since = commits.listed(repo, [head], *age, without=tips) if tips and head not in tips else []
    new = [commit for commit in dict.fromkeys(latest[:count] + since) if commit not in known]
    # It is said once, when the count is what stopped the reading.
    more = len(latest) > count and latest[count] not in known and latest[count - 1] not in known
    more = more and latest[count] not in new
    if limits.exact and len(new) > count:
        new, more = new[:count], True
    older = bool(known) and not set(new) <= set(since)
    dead, apart = _left_behind(repo, head, known, tips, lost=len(tips) < len(earlier_tips))
    return Window(new, older, more, dead, [*(tip for tip in tips if tip in apart), head])


def reachable(repo: Repo, head: str, wanted: Collection[str]) -> list[str]:
    """Those of the wanted commits that HEAD has, newest first."""
    return [commit for commit in commits.listed(repo, [head]) if commit in wanted]


def _cutoff(days: float) -> int:
    return max(0, int(time.time() - min(days * _DAY, time.time())))


def _left_behind(
    repo: Repo, head: str, known: Collection[str], tips: list[str], *, lost: bool
) -> tuple[set[str], set[str]]:
    """The known commits that HEAD lacks: those that nothing reaches, and those of a branch."""
    if tips == [head] and not lost:
        return set(), set()
    starts = commits.existing(repo, list(known)) if lost else tips
    pruned = set(known) - set(starts) if lost else set()
    away = set(commits.listed(repo, starts, without=[head])) if starts else set()
    dead = set(commits.abandoned(repo, away)) if away else set()
    return pruned | {commit for commit in dead if commit in known}, away - dead
