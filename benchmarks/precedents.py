"""When `graph context` shows an earlier commit of the same kind, did it touch the right files?

python -m benchmarks.precedents REPO... [--commits N] [--signals FOLDER]

Memory is N commits behind HEAD, and is asked the subject of each later commit. A precedent
*overlaps* if it shares a file with that commit, changelogs apart, and is *close* if they share half
of their files. The baseline is the commit whose subject BM25 puts first, on every task. Reverted
attempts are judged in the same way.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

from benchmarks.common import git, scratch_clone, show_means
from benchmarks.reports import words
from benchmarks.suspects import bm25_ranking
from greplica_git import Memory
from greplica_git.history import messages
from greplica_git.history.changelog import is_changelog
from greplica_git.history.messages.subject import without_references
from greplica_git.retrieve.past.precedents import PrecedentFinder
from greplica_git.schema.search_results import PastCommit

DEPTH = 2000  # Commits in memory.
MAX_FILES = 20


def read_log(root: Path, *revisions: str) -> list[tuple[str, set[str]]]:
    """Each commit's subject and files."""
    log = git(root, "log", "--no-merges", "--name-only", "--format=%x00%s", *revisions)
    entries = (entry.split("\n") for entry in log.split("\0")[1:])
    return [(without_references(subject), {*filter(None, paths)}) for subject, *paths in entries]


def judged(shown: set[str], real: set[str]) -> dict[str, float]:
    shown, real = ({path for path in some if not is_changelog(path)} for some in (shown, real))
    share = len(shown & real) / (len(shown | real) or 1)
    return {"overlaps": share > 0, "close": share >= 0.5}


def first_judged(shown: Sequence[PastCommit], real: set[str]) -> dict[str, float]:
    return {"shown": bool(shown)} | (judged({*shown[0]["files"]}, real) if shown else {})


def measure(repository: Path, count: int, signals: Path | None) -> None:
    start = git(repository, "rev-list", "--first-parent", f"-{count + 1}", "HEAD").split()[-1]
    tasks = [
        (subject, files)
        for subject, files in read_log(repository, f"{start}..HEAD")[-count:]
        if 0 < len(files) <= MAX_FILES
        and not messages.is_noise(messages.parse(subject), "", "", [*files])
    ]
    earlier = read_log(repository, f"-{DEPTH}", start)
    subjects = {at: words(subject) for at, (subject, _) in enumerate(earlier)}
    ours, attempts, baseline, kept = [], [], [], []
    with scratch_clone(repository, start) as root:
        memory = Memory(root)
        memory.ingest(max_commits=DEPTH)
        for subject, files in tasks:
            spy = patch.object(
                PrecedentFinder, "find", autospec=True, side_effect=PrecedentFinder.find
            )
            with spy as find:
                answer = memory.context(subject)
            ours.append(first_judged(answer["precedents"], files))
            attempts.append(first_judged(answer["attempts"], files))
            baseline.append(judged(earlier[bm25_ranking(subject, subjects)[0]][1], files))
            for finder in (call.args[0] for call in find.call_args_list):
                rows = [
                    [judged({*finder.files[c]}, files), own] for c, own in finder.signals.items()
                ]
                kept.append({"query": subject, "candidates": rows})
    print(repository)
    show_means("context", ours)
    show_means("BM25", baseline)
    show_means("attempts", attempts)
    if signals:
        (signals / f"{repository.name}.jsonl").write_text(
            "".join(f"{json.dumps(r)}\n" for r in kept)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+", metavar="REPO")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--signals", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    for repository in args.repositories:
        measure(repository, args.commits, args.signals)


if __name__ == "__main__":
    main()
