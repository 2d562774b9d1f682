"""What the code graph costs: in a first ingest, in `graph impact`, and at ten times the files.

python -m benchmarks.impact REPO [--only ingest|queries|scale] [--processor]

`graph impact` is asked about the source file of median size and the largest one, each by the
function in it that has the most callers. For scale, REPO's code is copied into 1 and 10 folders.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

from benchmarks import timing
from benchmarks.common import git, scratch_clone, tracked
from benchmarks.timing import FLOOR, GREPLICA, Cost, in_turns, report
from greplica_git import Memory
from greplica_git.code import syntax
from greplica_git.code.calls import file_kinds
from greplica_git.text.paths import is_product

INGEST_WITHOUT_GRAPH = """
from contextlib import nullcontext
from greplica_git.frontends.cli.main import program
from greplica_git.code import prebuild
prebuild.extending = lambda *arguments: nullcontext(prebuild._unshared)
program()
"""
_MOST_CALLED = """
MATCH (s:Symbol {kind: 'function'})<-[c:calls {sure: true}]-()
RETURN s.file, s.name, sum(c.sites) AS sites ORDER BY sites DESC, s.name LIMIT 10000
"""
_numbers = count()


def cost(root: Path, command: tuple[str, ...]) -> Cost:
    """With --processor, the time is that of all its processes, which a busy machine bends less."""
    before = os.times()
    found, after = timing.cost(root, command), os.times()
    used = sum(after[2:4]) - sum(before[2:4])
    return found._replace(seconds=used) if "--processor" in sys.argv else found


def first_ingest(root: Path, program: tuple[str, ...] = GREPLICA) -> Cost:
    shutil.rmtree(root / ".git" / "greplica", ignore_errors=True)
    return cost(root, (*program, "git", "ingest"))


def targets(root: Path) -> list[tuple[str, str]]:
    """In the file of median size, and in the largest."""
    best = {file: name for file, name, _ in reversed(Memory(root).query(_MOST_CALLED)["rows"])}
    files = sorted(filter(is_product, best), key=lambda file: (root / file).stat().st_size)
    return [(file, best[file]) for file in (files[len(files) // 2], files[-1])]


def works(root: Path, file: str, symbol: str) -> dict[str, Callable[[], Cost]]:
    def impact() -> Cost:
        return cost(root, (*GREPLICA, "graph", "impact", f"{file}#{symbol}"))

    def after_edit() -> Cost:
        """The function's last line is moved down, and a copy of it under a new name is added."""
        data, name = (root / file).read_bytes(), symbol.rpartition(".")[2]
        first, last = syntax.parse(file, data).symbols[symbol].spans[-1]
        lines = data.splitlines(keepends=True)
        copy = b"".join(lines[first - 1 : last])
        lines[last - 1] = b"\n" + lines[last - 1] + b"\n"
        lines[last - 1] += copy.replace(name.encode(), f"{name}{next(_numbers)}".encode())
        (root / file).write_bytes(b"".join(lines))
        return impact()

    def after_add() -> Cost:
        note = f"Note {next(_numbers)}."
        cost(root, (*GREPLICA, "claim", "add", note, f"--anchor={file}#{symbol}"))
        return impact()

    return {"impact": impact, "after a claim add": after_add, "after an edit": after_edit}


def queries(root: Path) -> None:
    for file, symbol in targets(root):
        lines = (root / file).read_bytes().count(b"\n")
        print(f"{file}#{symbol}, in {lines:,} lines")
        for name, work in works(root, file, symbol).items():
            work()
            ours, floor = in_turns(9, work, lambda: cost(root, FLOOR))
            report(name, ours, "imports", floor)


def copied(source: Path, copies: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        files = [file for file in tracked(source, "") if file_kinds.is_wanted(file)]
        for copy in range(copies):
            for file in files:
                (path := root / f"part{copy}" / file).parent.mkdir(parents=True, exist_ok=True)
                # Files with the same bytes would be read only once.
                path.write_bytes((source / file).read_bytes() + b"\n" * copy)
        git(root, "init", "-q", "-b", "main")
        git(root, "add", "-A", "-f")
        git(root, "commit", "-qm", "Start")
        print(f"{copies * len(files):,} files", flush=True)
        costs = {"first ingest": first_ingest(root)}
        costs["first query"] = cost(root, (*GREPLICA, "graph", "query", _MOST_CALLED))
        file, symbol = targets(source)[0]
        for name, work in works(root, f"part0/{file}", symbol).items():
            (costs[name],) = in_turns(5, work)
        return costs


def scale(root: Path) -> None:
    small, large = copied(root, 1), copied(root, 10)
    for name, (seconds, megabytes) in large.items():
        print(
            f"{name:<19}{seconds:>7.2f} s {megabytes:>5.0f} MB  "
            f"time x{seconds / small[name].seconds:.1f}  "
            f"memory x{megabytes / small[name].megabytes:.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--only", choices=("ingest", "queries", "scale"))
    parser.add_argument("--processor", action="store_true", help="count processor time")
    args = parser.parse_args()
    with scratch_clone(args.repository) as root:
        if args.only in (None, "ingest"):
            without = (sys.executable, "-P", "-c", INGEST_WITHOUT_GRAPH)
            theirs, ours = in_turns(
                3, lambda: first_ingest(root, without), lambda: first_ingest(root)
            )
            report("first ingest", ours, "one with no code graph", theirs)
        Memory(root).ingest()
        if args.only in (None, "scale"):
            scale(root)
        if args.only in (None, "queries"):
            queries(root)


if __name__ == "__main__":
    main()
