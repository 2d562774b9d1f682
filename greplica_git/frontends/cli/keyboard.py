"""Reading of single key presses from a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ARROWS = {"A": "k", "B": "j"}
_OWN_SCREEN, _USERS_SCREEN = "\x1b[?1049h", "\x1b[?1049l"


def read_key(read: Callable[[], str], *, arrows: bool = True) -> str:
    """Read one key. An escape sequence is read whole, so its letters cannot make a ruling."""
    if (key := read()) != "\x1b" or (key := read()) not in ("[", "O"):
        return key
    while (key := read()) and key < "@":
        pass
    return _ARROWS[key] if arrows and key in _ARROWS else "\x1b"


@contextmanager
def keyboard() -> Iterator[Callable[[], str]]:
    """Switch to the alternate screen, and yield a function that reads unbuffered characters."""
    if sys.platform == "win32":
        import msvcrt

        yield msvcrt.getwch
    else:
        import termios
        import tty

        saved = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin, termios.TCSANOW)
            sys.stdout.write(_OWN_SCREEN)
            yield lambda: sys.stdin.read(1)
        finally:
            sys.stdout.write(_USERS_SCREEN)
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, saved)
