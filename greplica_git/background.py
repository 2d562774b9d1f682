"""Running our own code in other processes."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_UNATTENDED = "GREPLICA_UNATTENDED"
_PACKAGE = os.path.dirname(__file__) + os.sep


def is_attended() -> bool:
    """Whether anyone sees this process's stderr. Nobody sees a hook's, or a background job's."""
    return _UNATTENDED not in os.environ


def environment(job: str) -> dict[str, str]:
    """Return the environment for a process whose stderr nobody sees."""
    return os.environ | {_UNATTENDED: job}


@contextmanager
def unattended(job: str) -> Iterator[None]:
    """Mark this process as unattended during the block."""
    os.environ[_UNATTENDED] = job
    try:
        yield
    finally:
        del os.environ[_UNATTENDED]


def raised_at(error: BaseException) -> str:
    """Return the innermost line of our own code in an error's traceback, as `PATH:LINE`."""
    place, frame = "", error.__traceback__
    while frame:
        if (file := frame.tb_frame.f_code.co_filename).startswith(_PACKAGE):
            place = f"{file.removeprefix(_PACKAGE).replace(os.sep, '/')}:{frame.tb_lineno}"
        frame = frame.tb_next
    return place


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
        env=environment(" ".join(words[:2]) or module),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
