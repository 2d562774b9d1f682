"""Running one of our own commands in a process that outlives this one."""

import subprocess
import sys
from pathlib import Path


def start(root: Path, *words: str, module: str = "greplica_git") -> None:
    """Run `greplica WORDS` in the repository at `root`, holding none of our pipes."""
    subprocess.Popen(
        # Without -P, a file in the repository could be imported in place of ours.
        [sys.executable, "-P", "-m", module, "-C", str(root), *words],
        cwd=root.anchor,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
