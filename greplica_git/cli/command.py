"""How a command is declared, and how it prints."""

import json
import re
from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

from greplica_git.memory import Memory

Handler = Callable[[Namespace], int]
Argument = tuple[tuple[str, ...], dict[str, Any]]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Command(NamedTuple):
    """The handler's docstring is the command's help, and its result is the exit status."""

    handler: Handler
    arguments: tuple[Argument, ...]


def arg(*names: str, **options: Any) -> Argument:
    """One argument, in the words of argparse's `add_argument`."""
    return names, options


def command(*arguments: Argument) -> Callable[[Handler], Command]:
    return lambda handler: Command(handler, arguments)


def count(text: str) -> int:
    """An argument type: a whole number above 0."""
    if (value := int(text)) < 1:
        raise ValueError(text)
    return value


def amount(text: str) -> float:
    """An argument type: a finite number, 0 or more."""
    if not 0 <= (value := float(text)) < float("inf"):
        raise ValueError(text)
    return value


def memory(args: Namespace) -> Memory:
    return Memory(args.folder)


def say(text: str) -> None:
    """Print text. Commit messages and transcripts are in it, so it cannot drive the terminal."""
    print(_CONTROL.sub("", text))


def emit(args: Namespace, result: Any, render: Callable[[Any], str]) -> None:
    """Print a result: one JSON document with --json, and `render`'s text without."""
    if args.json:
        print(json.dumps(result, indent=2))
    else:
        say(render(result))


def tally(**counts: int) -> str:
    """`tally(claims=1, flows=0, edges=2)` is "1 claim, 2 edges"."""
    parts = [f"{n:,} {name[:-1] if n == 1 else name}" for name, n in counts.items() if n]
    return ", ".join(parts) or "nothing"
