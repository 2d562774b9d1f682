"""`review`, `review approve` and `review reject`."""

import logging
from argparse import Namespace
from pathlib import Path

from greplica_git.cli.command import arg, command, count, emit, memory
from greplica_git.cli.decisions import counted, entry, signals, where
from greplica_git.errors import GreplicaError
from greplica_git.memory import Memory
from greplica_git.schema.objects import Json
from greplica_git.text.markdown import shorten

log = logging.getLogger(__name__)

_RULING = (
    arg("ids", nargs="+", metavar="ID", help="a decision's id, or a start that is unique"),
    arg("--note", metavar="TEXT", help="your reason, which agents see with the ruling"),
)


@command(
    arg("--list", action="store_true", help="print the decisions"),
    arg("--term", action="store_true", help="rule in the terminal, with j/k and a/r"),
    arg("--html", metavar="FILE", help="write a read-only snapshot of the workbench"),
    arg("--branch", metavar="NAME", help="review this branch instead of the current one"),
    arg("--limit", type=count, default=10, metavar="N", help="list N at a time (default 10)"),
    arg("--ruled", action="store_true", help="list those that have a ruling too"),
    arg("--no-open", action="store_true", help="print the workbench's address, open no browser"),
)
def review(args: Namespace) -> int:
    """Rule on this branch's decisions, riskiest first.

    Mines waiting transcripts, then opens the workbench in your browser. On the
    default branch or a detached HEAD it covers the decisions of every branch.

      greplica review --list
      greplica review approve ID --note "Agreed."
    """
    listing = args.list or args.ruled or (args.json and not args.html)
    if listing + args.term + bool(args.html) > 1:
        raise GreplicaError("--list, --term and --html do not go together; choose one")
    opened = memory(args)
    mine_waiting(opened)
    if listing:
        result = opened.decisions(args.branch, limit=args.limit, ruled=args.ruled, diff=args.json)
        emit(args, result, _listed)
    elif args.term:
        from greplica_git.cli.terminal import rule_by_keys

        rule_by_keys(opened, args.branch, args.limit)
    elif args.html:
        from greplica_git.web.pages import save, workbench

        save(Path(args.html), workbench(opened, args.branch))
        emit(args, {"file": args.html}, lambda result: f"Wrote {result['file']}.")
    else:
        from greplica_git.web.server import serve

        serve(opened, args.branch, not args.no_open)
    return 0


@command(*_RULING)
def approve(args: Namespace) -> int:
    """Approve decisions, which makes them rules.

    The ruling is appended to the ledger, and the latest one stands.

      greplica review approve ID --note "Agreed."
    """
    emit(args, memory(args).approve(args.ids, note=args.note), _ruled)
    return 0


@command(*_RULING)
def reject(args: Namespace) -> int:
    """Reject decisions.

    They are no longer served as true, and `recall` shows them as rejected.

      greplica review reject ID --note "Fail loudly instead."
    """
    emit(args, memory(args).reject(args.ids, note=args.note), _ruled)
    return 0


def mine_waiting(opened: Memory) -> None:
    """Mine what is waiting. That is not what the user came for, so a fault is only a warning."""
    try:
        if waiting := opened.sessions_waiting():
            log.info("Mining %s.", counted(waiting, "transcript"))
            opened.mine_sessions()
    except Exception as error:
        log.warning("transcripts were not mined: %s", error)


def _listed(result: Json) -> str:
    waiting = result["waiting"]
    shown = sum(not decision["ruling"] for decision in result["decisions"])
    title = f"{counted(waiting, 'decision')} to review{where(result)}."
    if shown < waiting:
        title += f" These are the riskiest {shown}; --limit lists more."
    paragraphs = [
        title if waiting else f"Nothing to review{where(result)}.",
        *map(entry, result["decisions"]),
        "\n".join(signals(result)),
        "Rule with `greplica review approve ID` or `greplica review reject ID`." if waiting else "",
    ]
    return "\n\n".join(filter(None, paragraphs))


def _ruled(result: Json) -> str:
    lines = [f"{d['status']}  {d['id']}  {shorten(d['what'], 70)}" for d in result["decisions"]]
    return "\n".join([*lines, *(f"Refreshed the rules in {name}." for name in result["synced"])])
