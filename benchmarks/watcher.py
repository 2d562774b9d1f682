"""With 10,000 claims: how soon a one-file commit is flagged, and what an idle watcher costs.

python -m benchmarks.watcher REPO

It reads /proc, so it needs Linux.
"""

import argparse
import os
import time
from pathlib import Path
from statistics import median

from benchmarks.common import git, scratch_clone
from benchmarks.speed import CLAIMS, fill
from benchmarks.timing import GREPLICA, cost
from greplica_git import Memory
from greplica_git.code import syntax
from greplica_git.frontend_memory import CommandMemory

COMMITS = 9
IDLE_SECONDS = 60


def poll_after_commit(root: Path, file: str, symbol: str) -> float:
    """The commit deletes a symbol. The time runs until its finding is in the graph."""
    lines = (root / file).read_bytes().split(b"\n")
    for first, last in syntax.parse(file, b"\n".join(lines)).symbols[symbol].spans:
        lines[first - 1 : last] = [b""] * (last - first + 1)
    (root / file).write_bytes(b"\n".join(lines))
    git(root, "commit", "-qam", f"Remove {symbol}")
    start = time.perf_counter()
    report = Memory(root).poll(recheck=False)
    seconds = time.perf_counter() - start
    assert (file, symbol) in {(found["file"], found["symbol"]) for found in report["stale"]}
    return seconds


def processor_seconds(pid: int) -> float:
    """Its own and its children's."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    with scratch_clone(parser.parse_args().repository) as root:
        symbols = list(dict(fill(root, CLAIMS)).items())[:COMMITS]
        Memory(root).poll()
        polls = [poll_after_commit(root, *symbol) for symbol in symbols]
        print(f"poll after a commit: median {median(polls):.2f} s, slowest {max(polls):.2f} s")
        cost(root, (*GREPLICA, "git", "watch", "--daemon"))
        try:
            pid = CommandMemory(root).watcher().status()["pid"]
            time.sleep(6)
            before = processor_seconds(pid)
            time.sleep(IDLE_SECONDS)
            print(f"idle: {(processor_seconds(pid) - before) / IDLE_SECONDS:.2%} of a core")
        finally:
            CommandMemory(root).watcher().stop()


if __name__ == "__main__":
    main()
