"""Timing whole processes side by side."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

GREPLICA = (str(Path(sys.executable).with_name("greplica")),)
FLOOR = (sys.executable, "-c", "import typer, kuzu, sqlite3")
# A child's peak memory starts at its parent's, so a small process does the measuring.
_STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(status, time.perf_counter() - start, usage.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak resident size of the largest process.


def cost(root: Path, command: Sequence[str], stdin: str = "") -> Cost:
    """One run, with no settings or transcripts of the user's."""
    with tempfile.TemporaryDirectory() as home:
        folders = ("HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
        environment = os.environ | dict.fromkeys(folders, home)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        done = subprocess.run(
            [sys.executable, "-S", "-c", _STOPWATCH, *command],
            cwd=root,
            env=environment,
            input=stdin,
            capture_output=True,
            text=True,
        )
    status, seconds, peak = map(float, done.stdout.split())
    if status:
        raise SystemExit(f"`{' '.join(command)}` failed: {done.stderr}")
    return Cost(seconds, peak / (1 << (20 if sys.platform == "darwin" else 10)))


def in_turns(runs: int, *works: Callable[[], Cost]) -> list[Cost]:
    """The median time and the peak memory of each, taking turns so that noise hits all alike."""
    rounds = [[work() for work in works] for _ in range(runs)]
    return [
        Cost(median(each.seconds for each in costs), max(each.megabytes for each in costs))
        for costs in zip(*rounds, strict=True)
    ]


def report(work: str, ours: Cost, against: str, theirs: Cost) -> None:
    print(
        f"{work:<30}{ours.seconds:>8.2f} s {ours.megabytes:>5.0f} MB "
        f"{ours.seconds / theirs.seconds:>6.2f} x {against} ({theirs.seconds:.2f} s)",
        flush=True,
    )
