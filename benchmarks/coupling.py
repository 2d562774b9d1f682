"""Given one file of a later commit, how many of its other files does `git coupled` name?

    python -m benchmarks.coupling REPO...

Memory is built at HEAD~150. The questions are the commits that followed and changed 2 to 8 source
or test files that already existed. Only such files count in an answer. The baselines rank by
co-change count over the same history: by the paths in `git log`, and with renames followed. The
weights were fitted on the 300 commits before these, with memory built at HEAD~450.
"""

import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import mean

from benchmarks import table
from benchmarks.common import git, scratch_clone
from greplica_git import Memory
from greplica_git.store.settings import Settings
from greplica_git.text.paths import is_source, is_test

BACK = 150
TOP = 5
COLUMNS = ("coupled", "count", "count+renames")


def measure(repository: Path) -> list[float]:
    """Recall in the first five source or test files."""
    with scratch_clone(repository, f"HEAD~{BACK}") as root:
        memory = Memory(root)
        memory.ingest()
        tracked = git(root, "ls-files", "-z").split("\0")
        existing = {path for path in tracked if is_source(path) or is_test(path)}
        later = [sorted(files & existing) for files in _commits(repository, f"HEAD~{BACK}..HEAD")]
        questions = [files for files in later if 2 <= len(files) <= 8]
        asked = {file for files in questions for file in files}
        ours = {f: [p["file"] for p in memory.coupled([f], limit=50)["partners"]] for f in asked}
        counted = _by_count(root, asked)
        past = _commits(root, f"--max-count={Settings().ingest_max_commits}")
        plain = {file: _most_common(past, file) for file in asked}
    if not questions:
        raise SystemExit(f"{repository}: no later commit changed 2 to 8 source or test files")
    return [
        mean(
            len(set([*filter(existing.__contains__, ranking[file])][:TOP]) & set(files))
            / (len(files) - 1)
            for files in questions
            for file in files
        )
        for ranking in (ours, plain, counted)
    ]


def _commits(repository: Path, revisions: str) -> list[set[str]]:
    log = git(repository, "log", "--no-merges", "--name-only", "-z", "--format=%x01", revisions)
    return [{name.strip("\n") for name in commit.split("\0")} for commit in log.split("\x01")]


_TOGETHER = """
    SELECT b.path FROM files a JOIN changes own ON own.file = a.n
    JOIN changes other ON other.commit_n = own.commit_n JOIN files b ON b.n = other.file
    WHERE a.path = ? AND b.alive AND b.n != a.n ORDER BY b.path
"""


def _most_common(past: list[set[str]], file: str) -> list[str]:
    count = Counter(other for files in past if file in files for other in sorted(files - {file}))
    return [path for path, _ in count.most_common()]


def _by_count(root: Path, asked: set[str]) -> dict[str, list[str]]:
    """It reads the ingested history, so it too follows renames and names only living files."""
    with closing(sqlite3.connect(root / ".git" / "greplica" / "index.sqlite")) as db:
        counts = {file: Counter(p for (p,) in db.execute(_TOGETHER, [file])) for file in asked}
    return {file: [path for path, _ in count.most_common()] for file, count in counts.items()}


if __name__ == "__main__":
    table.run(__doc__, COLUMNS, measure)
