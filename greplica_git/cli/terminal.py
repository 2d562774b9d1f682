"""`review --term`: one decision on the screen, and one key to rule on it."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from greplica_git.cli.command import say
from greplica_git.cli.decisions import details, heading, signals, where
from greplica_git.errors import GreplicaError
from greplica_git.memory import Memory
from greplica_git.schema import results
from greplica_git.text.counts import counted

HELP = "j/k move   a approve   r reject   n note   space more   q quit"
_QUIT = ("q", "\x03", "\x04", "")
_ARROWS = {"A": "k", "B": "j"}
_OWN_SCREEN, _USERS_SCREEN, _CLEAR = "\x1b[?1049h", "\x1b[?1049l", "\x1b[H\x1b[2J"


class _Desk:
    """One batch of decisions. Those just ruled on stay, so that a slip can be put right."""

    def __init__(self, memory: Memory, review: results.Queue) -> None:
        self.memory, self.review = memory, review
        self.decisions = review["decisions"]
        self.position = self.page = 0
        self.note = ""

    def move(self, position: int) -> None:
        self.position = max(0, min(position, len(self.decisions) - 1))
        self.page, self.note = 0, ""

    def rule(self, *, approve: bool) -> None:
        decision = self.decisions[self.position]
        record = self.memory.approve if approve else self.memory.reject
        ruled = record([decision["id"]], note=self.note)["decisions"][0]
        decision["status"], decision["ruling"] = ruled["status"], ruled["ruling"]
        unruled = self.unruled()
        self.move(next((n for n in unruled if n > self.position), min(unruled, default=0)))

    def unruled(self) -> list[int]:
        return [n for n, decision in enumerate(self.decisions) if not decision["ruling"]]

    def draw(self, prompt: str = HELP) -> None:
        width, height = shutil.get_terminal_size()
        decision = self.decisions[self.position]
        left = self.review["waiting"] - len(self.decisions) + len(self.unruled())
        title = f"{self.position + 1}/{len(self.decisions)}   {left} to review{where(self.review)}"
        text = [heading(decision), *details(decision), *signals(self.review)]
        if self.note:
            text.insert(0, f"Your note: {self.note}")
        lines = [
            part for line in text for part in textwrap.wrap(line, width, subsequent_indent="  ")
        ]
        lines += [line.expandtabs(4)[:width] for line in self._diff(decision)]
        room = max(height - 5, 1)
        start = self.page % -(-len(lines) // room) * room
        sys.stdout.write(_CLEAR)
        say("\n".join([title, "", *lines[start : start + room], "", prompt]))
        sys.stdout.flush()

    def _diff(self, decision: results.QueuedDecision) -> Iterator[str]:
        for file in self.review["changes"]["files"]:
            if file["file"] in decision["files"]:
                yield from ("", f"{file['file']}  +{file['added']} -{file['deleted']}")
                yield from file["diff"].split("\n")


def rule_by_keys(memory: Memory, branch: str | None, batch: int) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise GreplicaError(
            "--term needs a terminal; use `greplica review --list`, then `review approve ID`"
        )
    ruled: dict[str, str] = {}
    with _keyboard() as read:
        while (review := memory.decisions(branch, limit=batch, diff=True))["decisions"]:
            desk = _Desk(memory, review)
            if not _work_through(desk, read, ruled):
                break
    left = memory.gate(branch)["waiting"]
    totals = Counter(ruled.values())
    say(
        f"{totals['approved']} approved, {totals['rejected']} rejected, "
        f"{counted(left, 'decision')} left to review{where(review)}."
    )


def _work_through(desk: _Desk, read: Callable[[], str], ruled: dict[str, str]) -> bool:
    """False if the user quit before ruling on the whole batch."""
    while desk.unruled():
        desk.draw()
        key = _key(read)
        if key in _QUIT:
            return False
        if key in ("j", "k"):
            desk.move(desk.position + (1 if key == "j" else -1))
        elif key in ("a", "r"):
            ruled[desk.decisions[desk.position]["id"]] = "approved" if key == "a" else "rejected"
            desk.rule(approve=key == "a")
        elif key == " ":
            desk.page += 1
        elif key == "n":
            _write_note(desk, read)
    return True


def _write_note(desk: _Desk, read: Callable[[], str]) -> None:
    desk.page = 0
    while True:
        desk.draw("Type a note and press Enter, then rule with a or r.")
        if (key := _key(read, arrows=False)) in ("\n", "\r", ""):
            return
        if key in ("\x7f", "\b"):
            desk.note = desk.note[:-1]
        elif key.isprintable():
            desk.note += key


def _key(read: Callable[[], str], *, arrows: bool = True) -> str:
    """One key. An escape sequence is read whole, so that none of its letters makes a ruling."""
    if (key := read()) != "\x1b" or (key := read()) not in ("[", "O"):
        return key
    while (key := read()) and key < "@":
        pass
    return _ARROWS[key] if arrows and key in _ARROWS else "\x1b"


@contextmanager
def _keyboard() -> Iterator[Callable[[], str]]:
    """Read keys as they are pressed, on a screen of our own."""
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
