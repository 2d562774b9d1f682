"""Given a fix's subject and about 200 commits, does `git search --suspects` name the culprit?

python -m benchmarks.suspects REPO... [--last N] [--cue REGEX] [--signals FOLDER]
python -m benchmarks.suspects --fit FOLDER

The cases are the fixes whose messages name the commit that caused the bug. Memory is brought to the
commit before each fix in turn. The baseline is BM25 over the messages and paths of the same range.
`--fit` prints the weights that make the culprits likeliest, from what `--signals` kept.
"""

import argparse
import json
import math
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import TypeVar
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from benchmarks.common import git, scratch_clone, show_means
from benchmarks.culprits import BLAMES, Case, cases
from benchmarks.fitting import ranking_loss
from benchmarks.reports import K1, B, words
from greplica_git import Memory
from greplica_git.retrieve.past.suspects import WEIGHTS, SuspectFinder

Key = TypeVar("Key")

DEPTH = 2000  # Commits in memory at the first case.
SHRINKING = 0.1


def bm25_ranking(query: str, documents: dict[Key, Counter[str]]) -> list[Key]:
    usual, scores = fmean(own.total() for own in documents.values()), dict.fromkeys(documents, 0.0)
    for word in words(query):
        having = {key: own for key, own in documents.items() if word in own}
        rarity = math.log(1 + (len(documents) - len(having) + 0.5) / (len(having) + 0.5))
        for key, own in having.items():
            scores[key] += rarity * own[word] / (own[word] + K1 * (1 - B + B * own.total() / usual))
    return sorted(scores, key=lambda key: (-scores[key], key))


def baseline(root: Path, case: Case) -> list[str]:
    options = ("--no-merges", "--name-only", "--format=%x00%H %B")
    entries = git(root, "log", *options, f"{case.since}..{case.until}").split("\0")[1:]
    texts = dict(entry.split(" ", 1) for entry in entries)
    return bm25_ranking(case.query, {commit: words(text) for commit, text in texts.items()})


def scored(ranked: list[str], case: Case) -> dict[str, float]:
    return {f"in {n}": not set(case.culprits).isdisjoint(ranked[:n]) for n in (1, 5, 10)}


def measure(repository: Path, chosen: list[Case], signals: Path | None) -> None:
    ours, theirs, kept = [], [], []
    # Deriving components again at each step would take most of the time.
    keep_components = patch("greplica_git.ingest.pipeline.COMMITS_PER_RESTRUCTURE", math.inf)
    with scratch_clone(repository, chosen[0].head) as root, keep_components:
        memory = Memory(root)
        for case in chosen:
            git(root, "checkout", "-q", "-f", "-B", "benchmark", case.head)
            memory.ingest(max_commits=DEPTH)
            spy = patch.object(SuspectFinder, "find", autospec=True, side_effect=SuspectFinder.find)
            with spy as find:
                found = memory.search(case.query, since=case.since, until=case.until, suspects=True)
            ranked = [commit["commit"] for commit in found["commits"]]
            ours.append(scored(ranked, case) | {"commits": found["searched"]})
            theirs.append(scored(baseline(root, case), case))
            print(f"{len(ours)} of {len(chosen)}", end="\r", file=sys.stderr)
            own = find.call_args.args[0].signals
            kept.append([[commit.id in case.culprits, own[commit]] for commit in own])
    print(repository)
    show_means("suspects", ours)
    show_means("BM25", theirs)
    if signals:
        lines = (json.dumps({"candidates": rows}) + "\n" for rows in kept)
        (signals / f"{repository.name}.jsonl").write_text("".join(lines))


def fit(folder: Path) -> None:
    lines = (line for file in folder.glob("*.jsonl") for line in file.read_text().splitlines())
    questions = [
        (np.array([[own.get(name, 0) for name in WEIGHTS] for _, own in rows], float), right)
        for rows in (json.loads(line)["candidates"] for line in lines)
        if (right := np.array([is_culprit for is_culprit, _ in rows])).any()
    ]

    start = np.zeros(len(WEIGHTS))
    fitted = minimize(
        lambda weights: ranking_loss(questions, weights, SHRINKING), start, jac=True
    ).x
    print(dict(zip(WEIGHTS, fitted.round(1).tolist(), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="*", metavar="REPO")
    parser.add_argument("--last", type=int, default=120, help="how many of the latest cases")
    parser.add_argument("--cue", default=BLAMES, help="the words before a culprit's id")
    parser.add_argument("--signals", type=Path, metavar="FOLDER")
    parser.add_argument("--fit", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    for repository in args.repositories:
        measure(repository, list(cases(repository, args.cue))[-args.last :], args.signals)
    if args.fit:
        fit(args.fit)


if __name__ == "__main__":
    main()
