"""Graphs that an agent wrote: does `graph context` give the claims, components and flows asked for?

python -m benchmarks.graphs FOLDER --clones FOLDER [--ingest] [--model] [--recall] [--checkout PATH]

FOLDER is one of `fixtures/graphs/`. Each graph is applied to a clone of its repository, which is
looked for by name in `--clones`, and every question is put to the command. The figures are nDCG@10
of `ranked_results`; the share of the needed components and flows that are in the first ten; how
many results there are; and the share of unrelated queries that get nothing.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.common import scratch_clone, show_means

TOP = 10
NEEDED = 2  # The least grade of an object that an answer should have.
QUESTIONS = ".questions.toml"


def judge(questions: dict[str, Any], ask: Callable[[str], list[str]]) -> Iterator[dict]:
    """Yield the figures of each question, of each of its needed groups, and of each other query."""
    for question in questions["question"]:
        served, grades = ask(question["text"]), question["grades"]
        yield {"nDCG@10": ndcg(served, grades), "results": len(served)}
        for id, grade in grades.items():
            if grade >= NEEDED and not id.startswith("claim"):
                yield {f"{id.partition('.')[0]}s": id in served[:TOP]}
    for query in questions["unrelated"]:
        yield {"silent": not ask(query)}


def ndcg(served: list[str], grades: dict[str, int]) -> float:
    def gained(ids: list[str]) -> float:
        gains = (2 ** grades.get(id, 0) - 1 for id in ids[:TOP])
        return sum(gain / math.log2(place + 2) for place, gain in enumerate(gains))

    return gained(served) / gained(sorted(grades, key=grades.__getitem__, reverse=True))


def about_claims(questions: dict[str, Any]) -> dict[str, Any]:
    """The questions as `recall` can answer them: it lists no components or flows."""
    own = [
        one | {"grades": {id: n for id, n in one["grades"].items() if id.startswith("claim")}}
        for one in questions["question"]
    ]
    return questions | {"question": [one for one in own if one["grades"]]}


def measure(file: Path, args: argparse.Namespace, data: dict[str, str]) -> dict[str, list[dict]]:
    """Return one graph's figures for each of the data folders, with and without the model."""
    questions, name = tomllib.loads(file.read_text("utf-8")), file.name.removesuffix(QUESTIONS)
    proposal, folder = file.with_name(f"{name}.proposal.json").resolve(), data["words"]
    with scratch_clone(args.clones / name, questions["commit"]) as root:

        def run(*words: str) -> Any:
            return greplica(args.checkout, folder, "-C", str(root), *words)

        def ask(query: str) -> list[str]:
            if args.recall:
                return [decision["id"] for decision in run("recall", query)["decisions"]]
            return [one["object"]["id"] for one in run("graph", "context", query)["ranked_results"]]

        if args.ingest:
            run("git", "ingest")
        run("proposal", "apply", str(proposal))
        if args.recall:
            claims = json.loads(proposal.read_bytes())["creates"]["claims"]
            run("review", "approve", *(claim["id"] for claim in claims))
            questions = about_claims(questions)
        figures = {}
        for label, folder in data.items():  # noqa: B007
            figures[label] = list(judge(questions, ask))
        return figures


def greplica(checkout: Path, data: str, *words: str) -> Any:
    """Run a checkout's command with this data folder, and return its JSON."""
    command = [sys.executable, "-m", "greplica_git", *words, "--json"]
    env = os.environ | {"XDG_DATA_HOME": data}
    done = subprocess.run(command, cwd=checkout, env=env, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clones", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--ingest", action="store_true", help="mine the history beside the graph")
    parser.add_argument("--model", action="store_true", help="ask again with the model (Linux)")
    parser.add_argument("--recall", action="store_true", help="approve the claims, and ask that")
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[1], metavar="PATH")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = {label: f"{scratch}/{label}" for label in ("words", "model")[: 1 + args.model]}
        if args.model:
            greplica(args.checkout, data["model"], "model", "install")
        files = sorted(args.folder.glob(f"*{QUESTIONS}"))
        graphs = {file.name.removesuffix(QUESTIONS): measure(file, args, data) for file in files}
    for label in data:
        for name, figures in graphs.items():
            show_means(name, figures[label])
        show_means(f"all, {label}", [row for one in graphs.values() for row in one[label]])


if __name__ == "__main__":
    main()
