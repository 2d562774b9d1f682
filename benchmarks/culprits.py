"""Fixes that name the commit which caused their bug, each with a range of commits that holds it."""

import random
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import git
from greplica_git.text.words import content_words

RANGE_COMMITS = 200
BLAMES = (
    r"(?:regress\w+|bug|bugfix|broken?|introduced|caused)\s+(?:\w+\s+)?(?:in|from|since|by|for|with)"
    r"|^\s*fixes"
)
ID = r"\b(?=[a-f]*\d)[0-9a-f]{7,40}\b"


class Case(NamedTuple):
    fix: str
    query: str
    culprits: list[str]
    since: str
    until: str
    head: str  # The last commit of the main line that lacks the fix.


def main_line(root: Path) -> tuple[list[str], dict[str, int], list[int]]:
    """The first parents, oldest first; which of them brought each commit; and running totals."""
    rows = map(str.split, git(root, "rev-list", "--parents", "HEAD").splitlines())
    parents = {commit: rest for commit, *rest in rows}
    line = git(root, "rev-list", "--first-parent", "--reverse", "HEAD").split()
    place, totals, total = {}, [], 0
    for at, tip in enumerate(line):
        waiting = [tip]
        while waiting:
            if (commit := waiting.pop()) not in place:
                place[commit] = at
                total += len(parents[commit]) < 2
                waiting += parents[commit]
        totals.append(total)
    return line, place, totals


def query_of(subject: str, cue: str) -> str:
    """A subject without the ids, the words that point at them, and the numbers of tickets."""
    subject = re.sub(rf"(?i)(?:fix\w* )?(?:{cue}):?\s+(?:commit )?{ID}", "", subject)
    return " ".join(re.sub(rf"{ID}|#\d+", "", subject).replace("()", " ").split())


def cases(root: Path, cue: str = BLAMES) -> Iterator[Case]:
    """Yield the cases, oldest first. A subject with under two words left is no symptom.

    The range ends a random number of commits after the culprit, and before the fix.
    """
    line, place, totals = main_line(root)
    by_start = {commit[:7]: commit for commit in place}
    log = git(root, "log", "--no-merges", "--reverse", "-z", "--format=%H%n%B").split("\0")
    entries = [entry.split("\n", 1) for entry in log if entry]
    for fix, message in sorted(entries, key=lambda entry: place[entry[0]]):
        named = re.findall(rf"(?im)(?:{cue}):?\s+(?:commit\s+)?({ID})", message)
        known = [by_start[id[:7]] for id in named if by_start.get(id[:7], "").startswith(id)]
        culprits = [commit for commit in known if place[commit] < place[fix]]
        query = query_of(message.partition("\n")[0], cue)
        if not culprits or len(content_words(query)) < 2 or query.lower().startswith("revert"):
            continue
        at = place[culprits[0]]
        after = random.Random(fix).randrange(RANGE_COMMITS)
        until = min(bisect_right(totals, totals[at] + after) - 1, place[fix] - 1)
        since = min(bisect_left(totals, totals[until] - RANGE_COMMITS), at - 1)
        if since > 0:
            yield Case(fix, query, culprits, line[since], line[until], line[place[fix] - 1])
