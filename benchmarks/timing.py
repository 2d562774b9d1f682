"""Timing whole processes side by side."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

GREPLICA = (str(Path(sys.executable).with_name("greplica")),)
FLOOR = (sys.executable, "-c", "import typer, kuzu, sqlite3")


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak resident size of the largest process.


def cost(root: Path, command: Sequence[str], stdin: str = "") -> Cost:
    """One run, with no settings or transcripts of the user's."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as given:
        given.write(stdin.encode())
        given.seek(0)
        folders = ("HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
        environment = os.environ | dict.fromkeys(folders, home)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=root,
            env=environment,
            stdin=given,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"`{' '.join(command)}` exited with {process.returncode}")
    return Cost(seconds, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))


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
