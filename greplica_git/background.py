"""Running our own code in other processes."""

import os
import subprocess
import sys
from pathlib import Path


def serving(module: str) -> list[str] | None:
    """The command that calls a module's `serve` in a fresh interpreter.

    None where Python is embedded, since `sys.executable` is then the host program.
    """
    if not os.path.basename(sys.executable or "").lower().startswith("python"):
        return None
    program = f"import sys; sys.path[:] = sys.argv[1:]; from {module} import serve; serve()"
    # -P keeps the current folder, which may be a cloned repository, off the import path.
    return [sys.executable, "-P", "-c", program, *sys.path]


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
