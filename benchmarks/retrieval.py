"""Given a commit's subject, how many of the files that it changed does `graph context` name?

Memory is built 150 commits back, and asked about each later commit that changed 1 to 8 source
files which existed by then. Only source files count, in the answers and in the truth.

    python -m benchmarks.retrieval REPO...
"""

import argparse
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.common import git, scratch_clone
from greplica_git import Memory
from greplica_git.config import Settings
from greplica_git.text.paths import is_source

RANKS = 10
VOTING_COMMITS = 20


class Commit(NamedTuple):
    message: str
    changes: list[list[str]]  # The path before and after; one path unless it was renamed.


def log(root: Path, *revisions: str) -> Iterator[Commit]:
    """Newest first."""
    options = ("--no-merges", "-M", "--name-status", "--format=%x01%B%x02")
    for entry in git(root, "log", *options, *revisions).split("\x01")[1:]:
        message, _, listed = entry.rpartition("\x02")
        yield Commit(message, [line.split("\t")[1:] for line in listed.splitlines() if line])


class Baseline:
    """BM25 over raw commit messages. The best commits add their scores to their files."""

    def __init__(self, commits: list[Commit], *, follow_renames: bool) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE messages USING fts5(text)")
        self._files = []
        later: dict[str, str] = {}
        for number, commit in enumerate(commits):
            self._db.execute("INSERT INTO messages(rowid, text) VALUES (?, ?)", (number, commit[0]))
            now = {paths[0]: later.get(paths[-1], paths[-1]) for paths in commit.changes}
            self._files.append(now.values())
            if follow_renames:
                later |= now

    def files(self, subject: str) -> list[str]:
        terms = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", subject)) or '""'
        query = "SELECT rowid, rank FROM messages WHERE messages MATCH ? ORDER BY rank LIMIT ?"
        votes: Counter[str] = Counter()
        for number, rank in self._db.execute(query, (terms, VOTING_COMMITS)):
            votes.update(dict.fromkeys(self._files[number], -rank))
        return [path for path, _ in votes.most_common()]


def measure(repository: Path, back: int) -> dict[str, float]:
    """Each ranking's mean recall, with the number of questions."""
    with scratch_clone(repository, f"HEAD~{back}") as root:
        memory = Memory(root)
        memory.ingest()
        sources = set(filter(is_source, git(root, "ls-files", "-z").split("\0")))
        past = list(log(root, f"--max-count={Settings().ingest_max_commits}"))
        rankings = {
            "context": lambda subject: memory.context(subject)["files"],
            "BM25": Baseline(past, follow_renames=False).files,
            "BM25+renames": Baseline(past, follow_renames=True).files,
        }
        recalls: dict[str, list[float]] = {name: [] for name in rankings}
        for commit in log(repository, f"HEAD~{back}..HEAD"):
            changed = sources & {paths[0] for paths in commit.changes}
            if 1 <= len(changed) <= 8:
                for name, ranking in rankings.items():
                    answer = ranking(commit.message.partition("\n")[0])
                    named = [path for path in answer if path in sources][:RANKS]
                    recalls[name].append(len(changed.intersection(named)) / len(changed))
    if not recalls["context"]:
        raise SystemExit(f"none of the last {back} commits of {repository} makes a question")
    return {"questions": len(recalls["context"])} | {k: mean(v) for k, v in recalls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--back", type=int, default=150, help="build memory at HEAD~BACK")
    args = parser.parse_args()
    rows = []
    for repository in args.repositories:
        rows.append(measure(repository, args.back))
        show(repository.resolve().name, rows[-1])
    show(f"mean recall at {RANKS}", {name: mean(row[name] for row in rows) for name in rows[0]})


def show(label: str, figures: dict[str, float]) -> None:
    print(f"{label:<20}", *(f"{name} {value:<6.3g}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
