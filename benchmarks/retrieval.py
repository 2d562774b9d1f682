"""Given a commit's subject, does `graph context` name the files and the tests that it changed?

python -m benchmarks.retrieval REPO... [--back 150] [--commits 150] [--signals FOLDER]

Memory is built some commits back, and asked about each later commit that changed 1 to 8 source
files, or 1 to 8 test files, which existed by then. Claims are those that `context` serves.
"""

import argparse
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import git, scratch_clone, show_means, tracked
from benchmarks.fitting import Recording
from greplica_git import Memory
from greplica_git.store.settings import Settings
from greplica_git.text.paths import is_code, is_source, is_test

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


def measure(repository: Path, back: int, commits: int, recording: Recording) -> Iterator[dict]:
    with scratch_clone(repository, f"HEAD~{back}") as root:
        memory = Memory(root)
        memory.ingest()
        present = set(tracked(root, ""))
        sources = set(filter(is_source, present))
        tests = {path for path in present if is_test(path) and is_code(path)}
        past = list(log(root, f"--max-count={Settings().ingest_max_commits}"))
        baselines = {
            "BM25": Baseline(past, follow_renames=False),
            "BM25+renames": Baseline(past, follow_renames=True),
        }
        for commit in log(repository, f"HEAD~{back}..HEAD~{max(0, back - commits)}"):
            subject, changed = commit.message.partition("\n")[0], {p[0] for p in commit.changes}
            truth = {"files": changed & sources, "tests": changed & tests}
            if not (truth := {kind: own for kind, own in truth.items() if 1 <= len(own) <= 8}):
                continue
            found, row = recording.ask(memory, subject, **truth), {}
            for kind, among, ranks in (("files", sources, 10), ("tests", tests, 5)):
                answers = {name: one.files(subject) for name, one in baselines.items()}
                for name, answer in (
                    ({"ours": found[kind]} | answers).items() if kind in truth else ()
                ):
                    named = [path for path in answer if path in among][:ranks]
                    row[f"{kind}: {name}"] = len(truth[kind].intersection(named)) / len(truth[kind])
            served = {
                item["object"]["id"]: any(
                    a["file"] in changed for a in item["object"]["code_anchors"]
                )
                for item in found["ranked_results"]
                if item["type"] == "claim"
            }
            yield row | {"claims": len(served), "on a changed file": sum(served.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--back", type=int, default=150, help="build memory at HEAD~BACK")
    parser.add_argument("--commits", type=int, default=150, help="ask about so many after it")
    parser.add_argument("--signals", type=Path, metavar="FOLDER", help="keep them, for `fitting`")
    args = parser.parse_args()
    means = []
    for repository in args.repositories:
        name = repository.resolve().name
        rows = measure(repository, args.back, args.commits, Recording(args.signals, name))
        means.append(show_means(name, list(rows)))
    show_means("mean", means)


if __name__ == "__main__":
    main()
