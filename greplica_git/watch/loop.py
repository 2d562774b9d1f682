"""The watcher's own process."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path

from greplica_git.errors import GreplicaError, StoreBusy
from greplica_git.files import write_whole
from greplica_git.memory import Memory
from greplica_git.schema.objects import Json
from greplica_git.store import locks
from greplica_git.store.watching import Watching
from greplica_git.watch.control import files_of

log = logging.getLogger(__name__)

MAX_LOG_BYTES = 256 << 10
GLANCE = 0.25  # Seconds between looks at whether to stop.


class _Stopped(BaseException):
    """Not an Exception, so that nothing takes it for a failed poll."""


def run(memory: Memory, poll: Callable[[], str], interval: float) -> Json:
    """Call `poll` and log what it says, until asked to stop or the worktree goes."""
    files = files_of(memory)
    try:
        with _alone(files), _logging_to(files.log_file), _stoppable(files, memory.root):
            log.info("Watching %s every %g s.", memory.root, interval)
            _poll_for_ever(poll, interval)
    except _Stopped:
        pass
    return files.status()


def _poll_for_ever(poll: Callable[[], str], interval: float) -> None:
    previous = ""
    while True:
        try:
            level, news = logging.INFO, poll()
        except Exception as error:
            level, news = logging.WARNING, f"this poll failed, and the next will try again: {error}"
        if news and news != previous:
            log.log(level, "%s", news)
        previous = news
        # In steps, because on Windows a signal does not end a sleep.
        wake = time.monotonic() + interval
        while (left := wake - time.monotonic()) > 0:
            time.sleep(min(left, GLANCE))


@contextmanager
def _alone(files: Watching) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.held(files.lock_file, 0.5))
        except StoreBusy as error:
            raise GreplicaError(
                f"process {files.pid()} already watches this worktree; "
                "end it with `greplica git watch --stop`"
            ) from error
        try:
            write_whole(files.pid_file, b"%d\n" % os.getpid())
            yield
        finally:
            if files.pid() == os.getpid():
                files.pid_file.unlink(missing_ok=True)


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handler = RotatingFileHandler(path, maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger = logging.getLogger("greplica_git")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()


@contextmanager
def _stoppable(files: Watching, root: Path) -> Iterator[None]:
    """Raise `_Stopped` in this thread, even in mid-poll, on SIGTERM or when the watch is over."""
    finished = threading.Event()

    def guard() -> None:
        while not finished.wait(GLANCE):
            if files.pid() != os.getpid() or not os.path.exists(root / ".git"):
                signal.raise_signal(signal.SIGTERM)

    def stop(*_: object) -> None:
        if not finished.is_set():
            raise _Stopped

    earlier = signal.signal(signal.SIGTERM, stop)
    thread = threading.Thread(target=guard, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        signal.signal(signal.SIGTERM, earlier)
        log.info("Stopped.")
