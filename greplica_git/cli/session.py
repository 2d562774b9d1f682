"""`greplica session mine`."""

from argparse import Namespace
from textwrap import shorten
from typing import Any

from greplica_git.cli.command import arg, command, emit, memory, tally


@command(
    arg(
        "--from",
        dest="paths",
        action="append",
        default=[],
        metavar="PATH",
        help="take this transcript, or those in this folder, as this repository's; may be repeated",
    ),
    arg(
        "--distill",
        choices=("claude", "codex", "auto"),
        help="send the staged quotes to your own agent CLI, to be restated",
    ),
    arg("--dry-run", action="store_true", help="list the candidates and write nothing"),
)
def mine(args: Namespace) -> int:
    """Find decisions in Claude Code and Codex transcripts.

    Reads only what is new. A direct correction, or a decision seen in two sessions,
    becomes a claim. What an agent decided without asking waits for `greplica review`.

      greplica session mine --dry-run
    """
    result = memory(args).mine_sessions(args.paths, args.distill, args.dry_run)
    emit(args, result, _preview if args.dry_run else _summary)
    return 0


def _heading(result: dict[str, Any]) -> str:
    sessions, candidates = result["sessions"], len(result["candidates"])
    if not sessions and not candidates:
        return "Nothing new in this repository's transcripts."
    return f"Read {tally(sessions=sessions)}: {tally(candidates=candidates)}."


def _row(id: str, candidate: dict[str, Any]) -> str:
    return f"  {id}  {candidate['gate']:<10}  {shorten(candidate['what'], 160, placeholder=' …')}"


def _preview(result: dict[str, Any]) -> str:
    rows = [_row(candidate["id"], candidate) for candidate in result["candidates"]]
    return "\n".join([_heading(result), *rows, "Nothing was written."])


def _summary(result: dict[str, Any]) -> str:
    promoted = {one["claim"]: one for one in reversed(result["candidates"])}
    lines = [_heading(result), *(_row(id, promoted[id]) for id in result["promoted"])]
    if staged := sum(not one["claim"] for one in result["candidates"]):
        lines.append(f"Left staged: {staged}, not plainly durable or seen in only one session.")
    if result["promoted"]:
        lines.append("Rule on the decisions above with `greplica review`.")
    return "\n".join(lines)
