"""`review`, `review approve` and `review reject`."""

import logging
from pathlib import Path

from greplica_git.cli.command import Call, argument, count, flag, option
from greplica_git.cli.decisions import entry, signals, where
from greplica_git.errors import GreplicaError
from greplica_git.memory import Memory
from greplica_git.schema import results
from greplica_git.text.counts import counted
from greplica_git.text.markdown import shorten

log = logging.getLogger(__name__)

IDS = argument("ID", "a decision's id, or a start that is unique")
NOTE = option("--note TEXT", "your reason, which agents see with the ruling")


def review(
    call: Call,
    listed: bool = flag("--list", "print the decisions"),
    term: bool = flag("--term", "rule in the terminal, with j/k and a/r"),
    html: str | None = option("--html FILE", "write a read-only snapshot of the workbench"),
    branch: str | None = option("--branch NAME", "review this branch instead of the current one"),
    limit: int = option("--limit N", "list N at a time", 10, parser=count),
    ruled: bool = flag("--ruled", "list those that have a ruling too"),
    no_open: bool = flag("--no-open", "print the workbench's address, open no browser"),
) -> None:
    """Rule on this branch's decisions, riskiest first.

    Mines waiting transcripts, then opens the workbench in your browser. On the
    default branch or a detached HEAD it covers the decisions of every branch.

      greplica review --list
      greplica review approve ID --note "Agreed."
      greplica review reject ID
    """
    # A snapshot has the ruled decisions anyway.
    given = {"--list": listed, "--ruled": ruled, "--json": call.json, "--html": html}
    listing = listed or ((ruled or call.json) and not html)
    if listing + term + bool(html) > 1:
        names = " and ".join(name for name, value in (given | {"--term": term}).items() if value)
        raise GreplicaError(f"{names} do not go together; leave one out")
    mine_waiting(call.memory)
    if listing:
        result = call.memory.decisions(branch, limit=limit, ruled=ruled, diff=call.json)
        call.emit(result, _listed)
    elif term:
        from greplica_git.cli.terminal import rule_by_keys

        rule_by_keys(call.memory, branch, limit)
    elif html:
        from greplica_git.web.pages import save, workbench

        save(Path(html), workbench(call.memory, branch))
        call.emit({"file": html}, lambda result: f"Wrote {result['file']}.")
    else:
        from greplica_git.web.server import serve

        serve(call.memory, branch, not no_open)


def approve(call: Call, ids: list[str] = IDS, note: str | None = NOTE) -> None:
    """Approve decisions, which makes them rules.

    The ruling is appended to the ledger, and the latest one stands.

      greplica review approve ID --note "Agreed."
    """
    call.emit(call.memory.approve(ids, note=note), _ruled)


def reject(call: Call, ids: list[str] = IDS, note: str | None = NOTE) -> None:
    """Reject decisions.

    They are no longer served as true, and `recall` shows them as rejected.

      greplica review reject ID --note "Fail loudly instead."
    """
    call.emit(call.memory.reject(ids, note=note), _ruled)


def mine_waiting(opened: Memory) -> None:
    """Mine what is waiting. That is not what the user came for, so a fault is only a warning."""
    try:
        if waiting := opened.sessions_waiting():
            log.info("Mining %s.", counted(waiting, "transcript"))
            opened.mine_sessions()
    except Exception as error:
        log.warning("transcripts were not mined: %s", error)


def _listed(result: results.Queue) -> str:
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


def _ruled(result: results.Ruled) -> str:
    lines = [f"{d['status']}  {d['id']}  {shorten(d['what'], 70)}" for d in result["decisions"]]
    return "\n".join([*lines, *(f"Refreshed the rules in {name}." for name in result["synced"])])
