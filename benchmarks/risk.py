"""How well `git risk` judges real commits, each from the history before it.

    python -m benchmarks.risk REPO...

named    one source file is withheld from a commit of 2 to 8: how often it is a missing partner
warned   whole commits that get any missing-partner warning
AUC      of the percentile, for source-changing commits whose lines a later fix changed
lines    the same for lines added, and `source` for lines added to source files
seconds  the whole command on ten edited files, on its first run and as the best of three more
"""

import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean

from benchmarks import table
from benchmarks.common import git, scratch_clone
from greplica_git import Memory
from greplica_git.check.risk import prior_history
from greplica_git.check.risk.missing_partners import find_missing
from greplica_git.check.risk.prior_history import LineCounts, PriorCommit, PriorHistory
from greplica_git.code.workspace import Workspace
from greplica_git.git.commits import without_merges
from greplica_git.git.repo import Repo
from greplica_git.text.paths import is_source

JUDGED = 1000  # The latest commits.
SETTLING = 200  # The latest of those have had no time to be fixed, so the AUC leaves them out.
PARTNER_TRIALS = 300
COLUMNS = ("named", "warned", "AUC", "lines", "source", "first s", "again s")


def measure(repository: Path) -> list[float]:
    with scratch_clone(repository) as root:
        Memory(root).ingest(max_commits=prior_history.MAX_COMMITS + JUDGED)
        ws = Workspace(Repo.find(root), wait=60)
        ids = without_merges(ws.repo, ["HEAD"], None, JUDGED)
        with ws.store.read() as index:
            commits = prior_history.load(index.history, ids).commits
        fixed = {blamed for c in commits if c.is_fix for blamed in _blamed(root, c.id, ids[-1])}
        settled, tried = set(ids[SETTLING:]), {c.id for c in commits[-PARTNER_TRIALS:]}
        named, warned, scored = [], [], []
        for commit in commits:
            before = without_merges(ws.repo, [commit.id], None, prior_history.MAX_COMMITS + 1)[1:]
            with ws.store.read() as index:
                history = prior_history.load(index.history, before)
            sources = [path for path in commit.files if is_source(path)]
            if commit.id in tried:
                warned.append(bool(find_missing(commit.files, history)))
                if 2 <= len(sources) <= 8:
                    named.append(mean(_is_named(path, commit.files, history) for path in sources))
            if (
                commit.id in settled
                and sources
                and (rank := prior_history.rank(commit.files, history))
            ):
                added = [
                    sum(commit.files[p][0] for p in paths) for paths in (commit.files, sources)
                ]
                scored.append((commit.id in fixed, rank.percentile, *added))
        if not named or len({row[0] for row in scored}) < 2:
            raise SystemExit(f"{repository}: too little history to measure")
        areas = [_auc([(row[0], row[column]) for row in scored]) for column in (1, 2, 3)]
        return [mean(named), mean(warned), *areas, *_seconds(root, commits)]


def _is_named(withheld: str, files: LineCounts, history: PriorHistory) -> bool:
    rest = {path: lines for path, lines in files.items() if path != withheld}
    return any(found["partner"] == withheld for found in find_missing(rest, history))


def _blamed(root: Path, fix: str, oldest: str) -> set[str]:
    """The commits that wrote the source lines which a fix changed or deleted."""
    found: set[str] = set()
    diff = git(root, "show", "--format=", "-U0", "-w", "-M", "--src-prefix=a/", fix)
    for patch in diff.split("\ndiff --git ") if fix != oldest else ():
        header = re.search(r"^--- a/(.*?)\t?$", patch, re.MULTILINE)
        hunks = re.findall(r"^@@ -(\d+)(?:,(\d+))? ", patch, re.MULTILINE)
        ranges = [f"-L{first},+{length or 1}" for first, length in hunks if length != "0"]
        if header and is_source(header[1]) and ranges:
            blame = git(root, "blame", "-wls", *ranges, f"{fix}^", f"^{oldest}", "--", header[1])
            found.update(re.findall(r"^\w+", blame, re.MULTILINE))
    return found


def _auc(rows: list[tuple[bool, float]]) -> float:
    """The chance that a commit which was fixed later outranks one which was not."""
    fixed, sound = ([value for label, value in rows if label == side] for side in (True, False))
    return sum((a > b) + (a >= b) for a in fixed for b in sound) / (2 * len(fixed) * len(sound))


def _seconds(root: Path, commits: list[PriorCommit]) -> list[float]:
    """The edit is real: the ten source files that changed last each lose their latest change."""
    edited: set[str] = set()
    for commit in reversed(commits):
        for path, (added, deleted) in commit.files.items():
            is_due = len(edited) < 10 and path not in edited and added and deleted
            if is_due and is_source(path) and git(root, "ls-tree", f"{commit.id}^", "--", path):
                git(root, "checkout", f"{commit.id}^", "--", path)
                edited.add(path)
    times = []
    for _ in range(4):
        start = time.perf_counter()
        command = [sys.executable, "-m", "greplica_git", "git", "risk", "-C", str(root)]
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return [times[0], min(times[1:])]


if __name__ == "__main__":
    table.run(__doc__, COLUMNS, measure)
