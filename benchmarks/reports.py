"""Given a real bug report, does `graph context` name the file and the function that were fixed?

python -m benchmarks.reports REPO... --cases FILE... [--behind N] [--signals FOLDER]

Each FILE is a list of cases in SWE-bench's form, and each REPO is named as their project is. Memory
is brought to each case's base commit in turn, oldest first, and is asked the whole report. The
baseline is BM25 over the contents of source files, and of their functions. `--behind` saves time:
the files are the base commit's, but memory is left as it is until it lacks more than N commits.
"""

import argparse
import ast
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from Stemmer import Stemmer

from benchmarks.common import git, scratch_clone, show_means
from benchmarks.fitting import Recording
from greplica_git import Memory
from greplica_git.code import syntax
from greplica_git.text.paths import is_source

K1, B = 1.2, 0.75
stem = cache(Stemmer("english").stemWord)
Place = tuple[str, str]


def words(text: str) -> Counter[str]:
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)
    return Counter(map(stem, map(str.lower, parts + re.findall(r"\w+_\w+", text))))


def functions(path: str, text: str) -> Iterator[tuple[str, int, int]]:
    """Each function and method with its lines. Python's are found by Python itself."""
    if not path.endswith(".py"):
        for symbol in syntax.parse(path, text.encode()).symbols.values():
            if symbol.kind == "function" and not re.match(r"tests?\.", symbol.name):
                yield from ((symbol.name, *span) for span in symbol.spans)
        return

    def inside(node: ast.AST, owner: str) -> Iterator[tuple[str, int, int]]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                first = min(each.lineno for each in (child, *child.decorator_list))
                yield owner + child.name, first, child.end_lineno
            elif isinstance(child, ast.stmt):
                is_class = isinstance(child, ast.ClassDef)
                yield from inside(child, f"{owner}{child.name}." if is_class else owner)

    try:
        yield from inside(ast.parse(text), "")
    except SyntaxError:
        return


def fixed(root: Path, patch: str) -> tuple[set[str], set[Place]]:
    """The files and the functions that the patch changes, of those that were there before it."""
    files, changed = set(), set()
    for path, hunks in re.findall(r"(?ms)^--- a/(\S+)\n(.*?)(?=^diff |\Z)", patch):
        files.add(path)
        lines, number = [], 0
        for line in hunks.splitlines()[1:]:
            if start := re.match(r"@@ -(\d+)", line):
                number = int(start[1]) - 1
            elif line.startswith(("-", " ")):
                number += 1
            is_inner = line.startswith("+ ") and not re.match(r"\+ {0,4}(?:def |@|class )", line)
            if line.startswith("-") or (is_inner and line.startswith("+     ")):
                lines.append(number)
        for name, first, last in functions(path, (root / path).read_text(errors="replace")):
            changed.update((path, name) for at in lines if first <= at <= last)
    return files, changed


class Contents:
    """The baseline."""

    def __init__(self) -> None:
        self._known = {}

    def ranked(self, root: Path, report: str) -> tuple[list[str], list[Place]]:
        listed = re.findall(r"(\w{40}) \d\t(.*\.(?:py|rs|java))\n", git(root, "ls-files", "-s"))
        keys = [(path, blob) for blob, path in listed if is_source(path)]
        self._known = {key: self._known.get(key) or self._read(root, key[0]) for key in keys}
        files = {path: whole for (path, _), (whole, _) in self._known.items()}
        inner = {place: each for _, parts in self._known.values() for place, each in parts.items()}
        return bm25(files, words(report)), bm25(inner, words(report))

    def _read(self, root: Path, path: str) -> tuple[Counter[str], dict[Place, Counter[str]]]:
        text = (root / path).read_text(errors="replace")
        lines = text.split("\n")
        return words(f"{path} {text}"), {
            (path, name): words(" ".join([name, *lines[first - 1 : last]]))
            for name, first, last in functions(path, text)
        }


def bm25(documents: dict, asked: Counter[str]) -> list:
    shared = {key: asked.keys() & each.keys() for key, each in documents.items()}
    spread = Counter(word for found in shared.values() for word in found)
    rarity = {w: math.log(1 + (len(documents) - n + 0.5) / (n + 0.5)) for w, n in spread.items()}
    usual = sum(each.total() for each in documents.values()) / len(documents)

    def score(key: object) -> float:
        own = documents[key]
        damping = K1 * (1 - B + B * own.total() / usual)
        return sum(asked[w] * rarity[w] * own[w] / (own[w] + damping) for w in shared[key])

    return sorted(documents, key=score, reverse=True)


def at_bases(repository: Path, cases: list, behind: int) -> Iterator[tuple[Memory, dict]]:
    def count(commits: str) -> int:
        return int(git(repository, "rev-list", "--count", commits))

    with scratch_clone(repository) as root:
        memory, read = Memory(root), None
        for case in sorted(cases, key=lambda case: count(case["base_commit"])):
            git(root, "checkout", "-qf", "-B", "benchmark", base := case["base_commit"])
            if not read or count(f"{base}..{read}") or count(f"{read}..{base}") > behind:
                memory.ingest()
                read = base
            yield memory, case


def measure(asked: Iterable[tuple[Memory, dict]], recording: Recording) -> Iterator[dict]:
    baseline = Contents()
    for memory, case in asked:
        root = memory.root
        files, changed = fixed(root, case["golden_patch"])
        report = case["problem_statement"]
        found = recording.ask(memory, report, files=files, symbols=changed)
        ours = found["files"], [(each["file"], each["symbol"]) for each in found["symbols"]]
        row = {}
        for name, (paths, places) in (("", ours), ("BM25 ", baseline.ranked(root, report))):
            row[f"{name}first"] = bool(files.intersection(paths[:1]))
            row[f"{name}in five"] = bool(files.intersection(paths[:5]))
            if changed:
                row[f"{name}function in ten"] = bool(changed.intersection(places[:10]))
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPO")
    parser.add_argument("--cases", nargs="+", type=Path, required=True, metavar="FILE")
    parser.add_argument("--behind", type=int, default=0, metavar="N")
    parser.add_argument("--signals", type=Path, metavar="FOLDER", help="keep them, for `fitting`")
    args = parser.parse_args()
    cases = {one["instance_id"]: one for file in args.cases for one in json.loads(file.read_text())}
    every = []
    for repository in args.repositories:
        name = repository.resolve().name
        own = [case for case in cases.values() if case["repo"].endswith(f"/{name}")]
        asked = at_bases(repository, own, args.behind)
        rows = list(measure(asked, Recording(args.signals, name)))
        show_means(name, rows)
        every += rows
    if every:
        show_means("all", every)


if __name__ == "__main__":
    main()
