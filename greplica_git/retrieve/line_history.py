"""Blame for some lines of a file, with the most informative commits first."""

import math
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from greplica_git.code.workspace import Workspace
from greplica_git.history.blame.file_blame import BlameReader, Owners, carry_blame
from greplica_git.history.file_change import EditedFile
from greplica_git.render import undone_text as words
from greplica_git.retrieve.served_objects import claim_worth
from greplica_git.schema.results import LineCommit, LineRun, Ranked
from greplica_git.store.index.blame_queries import ClaimSummary, CommitSummary
from greplica_git.text.escaping import code, escape, shorten
from greplica_git.text.reasons import is_narration

_KIND_WEIGHTS = {"revert": 0.6, "fix": 0.45, "minor": 0.05, None: 0}
_MESSAGE_PREFIX, _CHANGELOG_PREFIX = "claim.git.", "claim.news."
_MAX_FIXES_WITH_TESTS = 6  # Commits, of one answer.
_MAX_RUNS, _MAX_OTHER_COMMITS = 4, 5
_TOP_CLAIMS = 6  # Claims, for which a packet nearly always has room.


class BlamedCommit(NamedTuple):
    """A commit in the blame of some lines, with its claims and the lines that it wrote."""

    told: CommitSummary
    claims: list[ClaimSummary]
    numbers: list[int]  # Its lines, of those that were asked about.

    @property
    def weight(self) -> float:
        """How informative the commit is, from its best claim, its kind and its line count."""
        said = max((claim_worth(c.kind, c.authored, c.text) for c in self.claims), default=0)
        return said + _KIND_WEIGHTS[self.told.kind] + math.log(min(len(self.numbers), 8)) / 20

    @property
    def label(self) -> str:
        kind = self.told.kind if self.told.is_guarded else "commit"
        return f"{kind} {words.format_commit(self.told.id, self.told.date)}"


class LineHistory(NamedTuple):
    """The blame of some lines: runs of lines by commit, the commits, and their claims."""

    runs: list[LineRun]
    commits: list[LineCommit]
    claims: dict[str, BlamedCommit]  # Those that quote these commits.


def blamed_commits(
    ws: Workspace, origins: BlameReader, owners: Owners, numbers: Iterable[int]
) -> list[BlamedCommit]:
    """Group the line `numbers` by the commit that wrote them, most informative first."""
    lines: dict[str, list[int]] = {}
    for number in numbers:
        if owner := owners[number - 1]:
            lines.setdefault(owner, []).append(number)
    if not lines:
        return []
    with ws.store.read() as index:
        claims = index.lines.claims(lines)
    found = [
        BlamedCommit(told, claims.get(id, []), lines[id])
        for id, told in origins.summaries(lines).items()
    ]
    return sorted(
        found, key=lambda one: (one.weight, one.told.date or "", one.told.id), reverse=True
    )


def history(ws: Workspace, path: str, spans: list[tuple[int, int]]) -> LineHistory:
    """Return the blame of some spans of a working file, with the tests of its fixes."""
    from greplica_git.check.undone import explain_commit
    from greplica_git.history.fix_tests import FixTestFinder

    origins = BlameReader(ws)
    numbers = sorted({number for first, last in spans for number in range(first, last + 1)})
    owners = _working_blame(ws, origins, path, {number - 1 for number in numbers})
    owners += [None] * (numbers[-1] - len(owners))
    found = blamed_commits(ws, origins, owners, numbers)
    fixes = [one.told for one in found if one.told.is_guarded][:_MAX_FIXES_WITH_TESTS]
    tests = FixTestFinder(ws, origins, ws.tree.read).find_all(fixes)
    return LineHistory(
        [
            {"first": run.start, "last": run[-1], "commit": commit}
            for commit, group in groupby(numbers, lambda number: owners[number - 1])
            for run in consecutive_runs(list(group))
        ],
        [
            {
                "commit": told.id,
                "date": told.date,
                "text": told.text if claims else explain_commit(told, []),
                "kind": told.kind,
                "tests": tests.get(told.id, []),
            }
            for told, claims, _ in found
        ],
        {claim.id: one for one in reversed(found) for claim in one.claims},
    )


def drop_narration(found: LineHistory, ranked: list[Ranked]) -> list[Ranked]:
    """Drop the claims that only narrate a commit, since the list of commits covers that."""
    listed = {one["commit"] for one in _commits_to_show(found)}

    def narrates(item: Ranked) -> bool:
        if item["type"] != "claim" or item["stale"] or not listed:
            return False
        claim, one = item["object"], found.claims.get(item["object"]["id"])
        is_vouched_for = "ruling" in claim or (one and any(c.authored for c in one.claims))
        if is_vouched_for or not claim["id"].startswith((_MESSAGE_PREFIX, _CHANGELOG_PREFIX)):
            return False
        if one and not any(each.id.startswith(_MESSAGE_PREFIX) for each in one.claims):
            return False  # Its commit's message gave no claim, so this one adds something.
        is_unlisted_fix = claim["kind"] == "insight" and not (one and one.told.id in listed)
        return is_narration(claim["kind"], claim["text"]) and not is_unlisted_fix

    return [item for item in ranked if not narrates(item)]


def _commits_to_show(found: LineHistory) -> list[LineCommit]:
    """Return the commits to show: as many as there are fixes and reverts, and a few more."""
    fixes = sum(one["kind"] in ("fix", "revert") for one in found.commits)
    return found.commits[: fixes + _MAX_OTHER_COMMITS]


def format_commits(found: LineHistory, ranked: list[Ranked]) -> list[str]:
    """Return a packet entry for each commit, not quoting one that the top claims quote."""
    claims = [item["object"] for item in ranked[:_TOP_CLAIMS] if item["type"] == "claim"]
    quoted = {source["ref"] for claim in claims for source in claim["evidence"] if source["quote"]}
    numbers: dict[str | None, list[int]] = {}
    for run in found.runs:
        numbers.setdefault(run["commit"], []).extend(range(run["first"], run["last"] + 1))
    entries = []
    for one in _commits_to_show(found):
        kind = one["kind"] if one["kind"] in ("fix", "revert") else "commit"
        lines = [
            f"{format_lines(numbers[one['commit']])}: {kind} "
            f"{words.format_commit(one['commit'], one['date'])}"
        ]
        if one["commit"] not in quoted:
            lines.append(f"> {escape(shorten(one['text'], 300 if kind != 'commit' else 140))}")
        if one["tests"]:
            lines.append(f"Its tests: {words.format_tests(one['tests'], code, 3)}")
        entries.append("- " + "\n  ".join(lines))
    return entries


def format_lines(numbers: list[int]) -> str:
    """Format line numbers as a label, such as "Lines 3-5, 9"."""
    runs = [words.format_range(run.start, run[-1]) for run in consecutive_runs(numbers)]
    listed = ", ".join(runs[:_MAX_RUNS]) + (", …" if runs[_MAX_RUNS:] else "")
    return f"Lines {listed}" if numbers[1:] else f"Line {listed}"


def consecutive_runs(numbers: list[int]) -> list[range]:
    """Split sorted numbers into ranges of consecutive ones."""
    groups = (list(g) for _, g in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [range(group[0][1], group[-1][1] + 1) for group in groups]


def _working_blame(ws: Workspace, origins: BlameReader, path: str, wanted: set[int]) -> Owners:
    """Return HEAD's blame, mapped over uncommitted edits. Only `wanted` positions are exact."""
    from greplica_git.code.tree import CommitTree
    from greplica_git.git import trees

    data, head = ws.tree.read(path) or b"", ws.tree.head
    owners = origins.stored_blame(ws.tree.blob(path) or "", path, wanted)
    if owners is not None or not head:
        return owners or []
    tree, old = CommitTree(ws.repo, None, head), path
    if not tree.blob(path):
        moves = trees.changes_since(ws.repo, head, None, renames=True)
        old = next((move.source for move in moves if move.path == path), path)
    change = EditedFile(path, tree.read(old) or b"", data)
    if not change.old:
        return []
    places = range(len(change.old)) if change.edits else wanted
    return carry_blame(origins.exact_blame(tree, {old: places})[old], change)
