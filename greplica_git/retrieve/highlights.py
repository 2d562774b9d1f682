"""A few sample facts from history (a fix, a reason, a coupling) for `init` to show."""

from collections.abc import Iterator
from typing import NamedTuple

from greplica_git.guard.origins import Origins
from greplica_git.guard.tests import Tests
from greplica_git.guard.undone import account
from greplica_git.retrieve import lines
from greplica_git.retrieve.lines import Behind
from greplica_git.schema.results import Learned
from greplica_git.text.layout import count_lines, is_code
from greplica_git.text.markdown import shorten
from greplica_git.text.paths import is_product
from greplica_git.text.reasons import is_bare
from greplica_git.workspace import Workspace

SHOWN = 3
_FILES, _FIXES = 25, 12  # The busiest files to blame; the best fixes to find tests for.
_LONGEST_TEXT, _WIDEST = 320, 40
_LEAST_TOGETHER, _LEAST_SHARE = 5, 0.5


class _Found(NamedTuple):
    """A candidate highlight: a commit behind some lines of a file, and its explanation."""

    file: str
    behind: Behind
    text: str

    @property
    def rank(self) -> tuple[bool, bool, bool, float]:
        """The sort key. Best is a stated reason, about few lines, that is not truncated."""
        narrow = len(self.behind.numbers) <= _WIDEST
        whole = len(self.text) < _LONGEST_TEXT and not self.text.endswith(("…", "no reason."))
        return not is_bare(self.text), narrow, whole, self.behind.weight


def highlights(ws: Workspace) -> list[Learned]:
    """Return a few highlights from the most often changed files, of different kinds."""
    with ws.store.read() as index:
        commits = index.history.commits_by_file(alive=True)
    busiest = sorted(filter(is_product, commits), key=lambda path: (-len(commits[path]), path))
    origins = Origins(ws)
    found = [one for path in busiest[:_FILES] for one in _of_file(ws, origins, path)]
    found.sort(key=lambda one: one.rank, reverse=True)

    fixes = [one for one in found if one.behind.told.kind == "fix"][:_FIXES]
    tests = Tests(ws, origins, ws.tree.read).of_each([one.behind.told for one in fixes])
    fixes.sort(key=lambda one: (one.rank[:3], bool(tests[one.behind.told.id])), reverse=True)
    reasons = [one for one in found if one.behind.told.kind != "fix"]

    def shown(one: _Found) -> Learned:
        told, run = one.behind.told, max(lines.runs_of(one.behind.numbers), key=len)
        return {
            "kind": told.kind if told.kind in ("fix", "revert") else "reason",
            "file": one.file,
            "lines": [run.start, run[-1]],
            "text": shorten(one.text, _LONGEST_TEXT),
            "commit": told.id,
            "tests": tests.get(told.id, []),
        }

    firsts = [*fixes[:1], *(one for one in reasons[:1] if one.rank[0])]
    pair = _coupling({path: set(commits[path]) for path in busiest[: 4 * _FILES]})
    chosen: dict[str | None, Learned] = {}
    for one in [*map(shown, firsts), *pair, *map(shown, found[: _FILES * SHOWN])]:
        chosen.setdefault(one["commit"], one)
    return list(chosen.values())[:SHOWN]


def _of_file(ws: Workspace, origins: Origins, path: str) -> Iterator[_Found]:
    """Yield a candidate for each fix, revert or commit with claims in a file's blame."""
    data = ws.tree.read(path) or b""
    texts = data.split(b"\n")[: count_lines(data)]
    numbers = [number for number, text in enumerate(texts, 1) if is_code(text)]
    for one in lines.behind(ws, origins, origins.quickly(path, data), numbers):
        claims = [claim.text for claim in one.claims]
        if one.told.guards:
            yield _Found(path, one, account(one.told, claims))
        elif claims:
            yield _Found(path, one, claims[0])


def _coupling(commits: dict[str, set[int]]) -> list[Learned]:
    """Return the most strongly coupled pair of files as a highlight, if any qualifies."""
    pairs = (
        (together**2 / len(own), together, path, other)
        for path, own in commits.items()
        for other, theirs in commits.items()
        if other != path
        and (together := len(own & theirs)) >= max(_LEAST_TOGETHER, _LEAST_SHARE * len(own))
    )
    if not (best := max(pairs, default=None)):
        return []
    _, together, path, other = best
    text = f"{together} of the {len(commits[path])} commits to {path} also changed {other}."
    return [Learned(kind="coupling", file=path, lines=None, text=text, commit=None, tests=[])]
