"""Running other people's programs so that no process or temporary file of theirs outlives ours.

A keeper process owns the temporary folder. When our end of its pipe closes, for whatever reason,
it kills every process that carries the folder's mark in its environment, and deletes the folder.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from greplica_git.schema.errors import GreplicaError
from greplica_git.system.programs import NO_WINDOW
from greplica_git.system.workers import command_for

_MARK = "GREPLICA_SCRATCH"
_MAX_OUTPUT_BYTES = 256 << 20  # A program that prints more is taken to be in an endless loop.
_POLL_SECONDS, _GRACE_SECONDS = 0.01, 2.0
_OWN_GROUP = NO_WINDOW | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)


@contextmanager
def kept_folder() -> Iterator[Path]:
    """Yield a private temporary folder. It goes after the block, or when this process is killed."""
    with (
        _exiting_on_signals(),
        subprocess.Popen(
            command_for(keep),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=_OWN_GROUP,
        ) as keeper,
    ):
        assert keeper.stdin and keeper.stdout
        try:
            if not (name := keeper.stdout.readline().rstrip(b"\n")):
                raise GreplicaError("cannot make a temporary folder; set TMPDIR to one with room")
            yield Path(os.fsdecode(name))
        finally:
            keeper.stdin.close()
            keeper.wait()


def keep() -> None:
    """Be the keeper: print a new folder's path, and clean up when stdin ends."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with tempfile.TemporaryDirectory(prefix="greplica-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        with suppress(OSError):
            os.write(sys.stdout.fileno(), os.fsencode(folder) + b"\n")
            sys.stdin.buffer.read()
        _kill_marked(folder)


def run(
    words: list[str], cwd: Path, variables: Mapping[str, str], folder: Path, seconds: float
) -> tuple[int | None, str]:
    """Run a program under a `kept_folder`. Return its status, or None if stopped, and output."""
    with tempfile.TemporaryFile(dir=folder) as output:
        process = subprocess.Popen(
            words,
            cwd=cwd,
            env={**variables, _MARK: str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=_OWN_GROUP,
        )
        deadline = time.monotonic() + seconds
        try:
            while (status := process.poll()) is None and time.monotonic() < deadline:
                if os.fstat(output.fileno()).st_size > _MAX_OUTPUT_BYTES:
                    break
                time.sleep(_POLL_SECONDS)
            if status is None and sys.platform != "win32":
                with suppress(OSError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, signal.SIGINT)  # It may then report what it has done.
                    process.wait(_GRACE_SECONDS)
        finally:
            _kill_marked(folder)
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
        output.seek(0)
        return status, output.read(_MAX_OUTPUT_BYTES).decode(errors="replace").replace("\r\n", "\n")


def _kill_marked(folder: Path) -> None:
    """Kill the processes that were started under a folder, with all that they started."""
    while marked := [each for each in psutil.process_iter() if _is_marked(each, folder)]:
        for process in [*marked]:
            with suppress(psutil.Error):
                marked += process.children(recursive=True)
        killed = 0
        for process in marked:
            with suppress(psutil.Error):
                process.kill()
                killed += 1
        if not killed:
            return
        time.sleep(_POLL_SECONDS)


def _is_marked(process: psutil.Process, folder: Path) -> bool:
    with suppress(psutil.Error, OSError):
        return process.environ().get(_MARK) == str(folder)
    return False


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Turn a request to end into an exception, so that the cleaning is done before we exit."""
    is_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP") if is_main else ():
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda number, _: sys.exit(128 + number))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
