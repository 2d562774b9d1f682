"""Given one file of a later commit, how many of its other files does `git coupled` name?

    python -m benchmarks.coupling REPO...

Memory is built at HEAD~150. The questions are the commits that followed and changed 2 to 8 files
that already existed, apart from generated ones; the given file is a source or a test. The figure is
recall in the first five: of all files, and then of source and tests alone. The baseline ranks by
the number of shared commits in the same history, with renames followed.
"""

import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import mean

from benchmarks import table
from benchmarks.common import git, scratch_clone, tracked
from greplica_git import Memory
from greplica_git.text.paths import is_generated, is_source, is_test

BACK = 150
TOP = 5
COLUMNS = ("coupled", "count", "code: coupled", "code: count")


def measure(repository: Path) -> list[float]:
    with scratch_clone(repository, f"HEAD~{BACK}") as root:
        memory = Memory(root)
        memory.ingest()
        existing = {path for path in tracked(root, "") if path and not is_generated(path)}
        code = {path for path in existing if is_source(path) or is_test(path)}
        later = (files & existing for files in _commits(repository, f"HEAD~{BACK}..HEAD"))
        pairs = [(f, files - {f}) for files in later if 2 <= len(files) <= 8 for f in files & code]
        asked = {file for file, _ in pairs}
        ours = {f: [p["file"] for p in memory.coupled([f], limit=50)["partners"]] for f in asked}
        counted = _by_count(root, asked)
    if not any(others & code for _, others in pairs):
        raise SystemExit(f"{repository}: no later commit changed 2 to 8 source or test files")
    return [
        mean(
            len(others.intersection([*filter(among.__contains__, ranking[file])][:TOP]))
            / len(others & among)
            for file, others in pairs
            if others & among
        )
        for among in (existing, code)
        for ranking in (ours, counted)
    ]


def _commits(repository: Path, revisions: str) -> list[set[str]]:
    log = git(repository, "log", "--no-merges", "--name-only", "-z", "--format=%x01", revisions)
    return [{name.strip("\n") for name in commit.split("\0")} for commit in log.split("\x01")]


_TOGETHER = """
    SELECT b.path FROM files a JOIN changes own ON own.file = a.n
    JOIN changes other ON other.commit_n = own.commit_n JOIN files b ON b.n = other.file
    WHERE a.path = ? AND b.alive AND b.n != a.n ORDER BY b.path
"""


def _by_count(root: Path, asked: set[str]) -> dict[str, list[str]]:
    """It reads the ingested history, so it too follows renames and names only living files."""
    with closing(sqlite3.connect(root / ".git" / "greplica" / "index.sqlite")) as db:
        counts = {file: Counter(p for (p,) in db.execute(_TOGETHER, [file])) for file in asked}
    return {file: [path for path, _ in count.most_common()] for file, count in counts.items()}


if __name__ == "__main__":
    table.run(__doc__, COLUMNS, measure)
