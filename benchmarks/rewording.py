"""Small graphs that an agent wrote, asked in other words than their claims use.

    python -m benchmarks.rewording fixtures/graphs/report/*.toml

Each graph is applied to a repository of stubs. For `graph context`, and then for `recall` with
every claim approved, the columns are nDCG@10 for the near and the far questions, and the share of
unrelated queries that get nothing. Run it before and after `greplica model install` to compare.
"""

import math
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from posixpath import dirname
from statistics import mean
from typing import Any

from benchmarks import table
from benchmarks.common import git
from greplica_git import Memory

TOP = 10
COLUMNS = ("near", "far", "silent", "recall: near", "far", "silent")


def measure(file: Path) -> list[float]:
    graph = tomllib.loads(file.read_text("utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        memory = build(graph, Path(folder))

        def served(query: str) -> list[str]:
            return [item["object"]["id"] for item in memory.context(query)["ranked_results"]]

        def recalled(query: str) -> list[str]:
            return [decision["id"] for decision in memory.recall(query)["decisions"]]

        figures = judge(graph, served)
        memory.approve(graph["claims"])
        return figures + judge(graph, recalled)


def judge(graph: dict[str, Any], ask: Callable[[str], list[str]]) -> list[float]:
    """Components are not graded, so they take no place in a ranking."""
    gains = [
        mean(
            ndcg([id for id in ask(query) if id in graph["claims"]], *grades)
            for query, grades in graph[questions].items()
        )
        for questions in ("near", "far")
    ]
    return [*gains, mean(not ask(query) for query in graph["unrelated"])]


def build(graph: dict[str, Any], root: Path) -> Memory:
    """A repository with a stub for each anchor, and the graph as its memory."""
    claims = []
    for id, (kind, anchor, text) in graph["claims"].items():
        path, symbol = anchor.split("#")
        (root / path).parent.mkdir(exist_ok=True)
        with (root / path).open("a") as stubs:
            stubs.write(f"def {symbol}(): ...\n")
        place = {"code_anchors": [{"file": path, "symbol": symbol}], "about": f"{dirname(path)}/"}
        claims.append(
            {"id": id, "kind": kind, "text": text, "truth": "code_verified", "intent": "intended"}
            | place
        )
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(root, *words)
    components = [
        {"id": f"{folder}/", "name": name, "code_anchor": folder}
        for folder, name in graph["components"].items()
    ]
    memory = Memory(root)
    memory.apply(
        {"title": "A small graph", "creates": {"components": components, "claims": claims}}
    )
    return memory


def ndcg(ranking: list[str], answers: list[str], helpful: list[str]) -> float:
    gains = dict.fromkeys(answers, 3) | dict.fromkeys(helpful, 1)

    def gained(ids: list[str]) -> float:
        return sum(gains.get(id, 0) / math.log2(place + 2) for place, id in enumerate(ids[:TOP]))

    return gained(ranking) / gained(list(gains))


if __name__ == "__main__":
    table.run(__doc__, COLUMNS, measure)
