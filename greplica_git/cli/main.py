"""The entry point: finds the command, imports it alone, and turns failures into exit 2."""

import argparse
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from textwrap import dedent
from typing import NoReturn

from greplica_git.cli.command import Command
from greplica_git.errors import GreplicaError

# The words of each command, and its `module.name` in this package.
COMMANDS = {
    "git ingest": "ingest.ingest",
    "git watch": "watch.watch",
    "git coupled": "retrieve.coupled",
    "git risk": "risk.risk",
    "graph context": "retrieve.context",
    "graph why": "retrieve.why",
    "graph audit anchors": "audit.anchors",
    "graph read": "graph.read",
    "graph log": "graph.log",
    "graph rebuild": "graph.rebuild",
    "graph export": "retrieve.export",
    "graph view": "pages.view",
    "proposal validate": "proposal.validate",
    "proposal apply": "proposal.apply",
    "proposal schema": "proposal.schema",
    "claim add": "claim.add",
    "claim show": "claim.show",
    "claim confirm": "claim.confirm",
    "claim reanchor": "claim.reanchor",
    "claim retire": "claim.retire",
    "session mine": "session.mine",
    "review": "review.review",
    "review approve": "review.approve",
    "review reject": "review.reject",
    "recall": "rules.recall",
    "sync": "rules.sync",
    "gate": "rules.gate",
    "report": "rules.report",
    "board": "pages.board",
    "share": "share.share",
    "hook install": "agents.install",
    "hook uninstall": "agents.uninstall",
    "mcp": "agents.mcp",
    "doctor": "agents.doctor",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GreplicaError(f"{message}; see `{self.prog} --help`")


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        print(label + record.getMessage(), file=sys.stderr)


def program() -> NoReturn:
    """`main` as a process of its own, which can be careless about garbage."""
    gc.set_threshold(200_000, 20, 20)
    status = main()
    gc.freeze()  # Otherwise the exit walks every object once more.
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:2] == ["hook", "run"]:
        # Exit 2 from a hook would block the agent, so hooks never meet the argument parser.
        from greplica_git.hooks import run

        return run(words[2:])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    logger = logging.getLogger("greplica_git")
    logger.handlers, logger.propagate = [_Warnings()], False
    logger.setLevel(logging.INFO)
    try:
        status = _dispatch(words)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except GreplicaError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error}; check the path, its permissions and the free space")
    except Exception as error:
        if os.environ.get("GREPLICA_DEBUG"):
            raise
        return _fail(f"unexpected {error!r}; run `greplica doctor`, or set GREPLICA_DEBUG=1")
    return status


def _fail(message: str) -> int:
    print("greplica:", *message.split(), file=sys.stderr)
    return 2


def _dispatch(words: list[str]) -> int:
    name, rest = _split(words)
    if name in COMMANDS:
        command = load(name)
        args = parser_for(name, command).parse_args(rest)
        return command.handler(args)
    if rest == ["--version"]:
        from importlib.metadata import version

        print("greplica-git", version("greplica-git"))
    elif not rest or {"-h", "--help"} & set(rest):
        print(_overview(name))
    else:
        choices = ", ".join(dict.fromkeys(o.removeprefix(name).split()[0] for o in _under(name)))
        raise GreplicaError(f"no command in `greplica {' '.join(words)}`; choose from {choices}")
    return 0


def _split(words: list[str]) -> tuple[str, list[str]]:
    """The longest start of a command's name, and its arguments. -C and --json may come early."""
    name, early, position = "", [], 0
    while position < len(words):
        word = words[position]
        longer = f"{name} {word}".strip()
        if word == "--json" or word.startswith("-C"):
            taken = words[position : position + (2 if word == "-C" else 1)]
            early += taken
            position += len(taken)
        elif word.strip() and _under(longer):
            name, position = longer, position + 1
        else:
            break
    return name, early + words[position:]


def _under(name: str) -> list[str]:
    return [other for other in COMMANDS if not name or f"{other} ".startswith(f"{name} ")]


def load(name: str) -> Command:
    module, _, attribute = COMMANDS[name].partition(".")
    command: Command = getattr(import_module(f"greplica_git.cli.{module}"), attribute)
    return command


def parser_for(name: str, command: Command) -> argparse.ArgumentParser:
    title, _, rest = (command.handler.__doc__ or "").partition("\n")
    parser = _Parser(
        prog=f"greplica {name}",
        description=f"{title}\n{dedent(rest)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    for names, options in command.arguments:
        parser.add_argument(*names, **options)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument(
        "-C", dest="folder", default=".", metavar="PATH", help="work in the repository at PATH"
    )
    return parser


def _overview(group: str) -> str:
    rows = [
        f"  {name:<21}{(load(name).handler.__doc__ or '').splitlines()[0]}"
        for name in _under(group)
    ]
    return "\n".join(
        [
            "usage: greplica [-C PATH] COMMAND [--json] [--help]",
            "",
            "A memory for coding agents. Start with `greplica git ingest`.",
            "",
            *rows,
            "",
            "Exit status: 0 fine, 1 a finding (invalid, stale, blocked), 2 could not run.",
        ]
    )
