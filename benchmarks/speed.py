"""Each command's time as a multiple of its yardstick, with peak memory.

python -m benchmarks.speed REPO [--only ingest|queries] [--no-pydriller]

For the queries, the ingested memory is filled up to 10,000 claims with claims on its symbols.
"""

import argparse
import json
import random
import shutil
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path

from benchmarks.common import claims_on, git, scratch_clone, tracked
from benchmarks.timing import FLOOR, GREPLICA, Cost, cost, in_turns, report
from greplica_git import Memory
from greplica_git.code import syntax
from greplica_git.text.paths import is_source

CLAIMS = 10_000
_PYDRILLER = """
import sys, pydriller
reader = pydriller.Git(".")
for id in sys.stdin.read().split():
    for file in reader.get_commit(id).modified_files:
        file.new_path, file.added_lines, file.deleted_lines
"""


def first_ingest(root: Path, commits: int, *, pydriller: bool) -> None:
    def ingest() -> Cost:
        shutil.rmtree(root / ".git" / "greplica", ignore_errors=True)
        return cost(root, (*GREPLICA, "git", "ingest", f"--max-commits={commits}"))

    ids = git(root, "rev-list", f"--max-count={commits}", "HEAD")
    log = ("git", "log", "--no-merges", "--numstat", "-M", "--no-walk=unsorted", "--stdin")
    ours, theirs = in_turns(3, ingest, lambda: cost(root, log, ids))
    work = f"ingest {len(ids.split()):,} commits"
    report(work, ours, "git log", theirs)
    if pydriller:
        report(work, ours, "pydriller", cost(root, (sys.executable, "-c", _PYDRILLER), ids))


def fill(root: Path, claims: int) -> list[tuple[str, str]]:
    """Ingest, then add claims in the words of the history. Returns the symbols that they are on."""
    memory, chance = Memory(root), random.Random(1)
    memory.ingest()
    symbols = [
        (file, name)
        for file in filter(is_source, tracked(root, ""))
        if (root / file).is_file()
        for name in syntax.parse(file, (root / file).read_bytes()).symbols
    ]
    chosen = chance.choices(symbols, k=max(1, claims - len(memory.read()["claims"])))
    subjects = git(root, "log", "--max-count=20000", "--format=%s").splitlines()
    proposal = claims_on(chosen)
    for claim, (_, symbol) in zip(proposal["creates"]["claims"], chosen, strict=True):
        claim["text"] = f"{symbol}: {chance.choice(subjects)}"
    memory.apply(proposal)
    return chosen


def works(root: Path, file: str, symbol: str) -> dict[str, Callable[[], Cost]]:
    """What users and agents run all day."""
    task = git(root, "log", "-1", "--format=%s", "--", file).strip() + f" in {symbol}"
    proposal = claims_on([(file, symbol)])
    proposal["creates"]["claims"][0] |= {"id": "new", "text": task}
    prompt = json.dumps({"prompt": task, "cwd": str(root)})
    numbers = count()

    def run(*words: str, stdin: str = "") -> Callable[[], Cost]:
        return lambda: cost(root, (*GREPLICA, *words), stdin)

    def one_commit() -> Cost:
        number = next(numbers)
        with (root / "pacing.py").open("a") as added:
            added.write(f"def pause_{number}(tries):\n    return min(2**tries, {number + 30})\n")
        git(root, "add", "pacing.py")
        git(root, "commit", "-qm", f"feat: cap the pause between retries at {number + 30} seconds")
        return cost(root, (*GREPLICA, "git", "ingest"))

    def read_after_add() -> Cost:
        cost(root, (*GREPLICA, "claim", "add", f"Note {next(numbers)}.", f"--anchor={file}"))
        return cost(root, (*GREPLICA, "graph", "read", "--json"))

    return {
        "graph context": run("graph", "context", task),
        "graph why": run("graph", "why", file),
        "prompt hook": run("hook", "run", "claude", "prompt", stdin=prompt),
        "graph audit anchors": run("graph", "audit", "anchors"),
        "proposal validate": run("proposal", "validate", "-", stdin=json.dumps(proposal)),
        "ingest one commit": one_commit,
        "graph read after add": read_after_add,
    }


def queries(root: Path) -> None:
    for name, work in works(root, *fill(root, CLAIMS)[0]).items():
        work()
        ours, floor = in_turns(9, work, lambda: cost(root, FLOOR))
        report(name, ours, "imports", floor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--only", choices=("ingest", "queries"))
    parser.add_argument("--no-pydriller", action="store_true", help="it takes minutes")
    args = parser.parse_args()
    with scratch_clone(args.repository) as root:
        if args.only != "queries":
            whole = int(git(root, "rev-list", "--count", "HEAD"))
            for commits in sorted({min(2000, whole), whole}):
                first_ingest(root, commits, pydriller=not args.no_pydriller)
        if args.only != "ingest":
            shutil.rmtree(root / ".git" / "greplica", ignore_errors=True)
            queries(root)


if __name__ == "__main__":
    main()
