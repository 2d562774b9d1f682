"""`git ingest`."""

import logging
import shutil
import textwrap
from argparse import Namespace
from collections import Counter
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from greplica_git.cli.command import amount, arg, command, count, emit, memory, tally
from greplica_git.memory import Memory

log = logging.getLogger(__name__)

_KINDS = ("decision", "requirement", "insight", "fact")
_CLAIMS_SHOWN = 5
_FLOWS_SHOWN = 3


@command(
    arg("--max-commits", type=count, metavar="N", help="read the last N commits (default 2000)"),
    arg("--max-age", type=amount, metavar="DAYS", help="read no commit older than DAYS"),
    arg("--prs", action="store_true", help="also read merged pull requests from GitHub"),
    arg("--github-token", metavar="T", help="for --prs (default $GITHUB_TOKEN or $GH_TOKEN)"),
    arg("--full", action="store_true", help="forget what was mined, and mine afresh"),
    arg("--dry-run", action="store_true", help="show what would be stored, and write nothing"),
)
def ingest(args: Namespace) -> int:
    """Mine the history into claims, components and flows.

    Run it again at any time: it adds what is new, re-anchors mined claims whose
    code changed, and sets aside those whose code is gone. It reads commits only,
    never uncommitted work. With --dry-run, --json prints the proposal.

      greplica git ingest --max-commits 5000
    """
    if args.github_token and not args.prs:
        log.warning("--github-token has no effect without --prs")
    opened = memory(args)
    result = opened.ingest(
        max_commits=args.max_commits,
        max_age=args.max_age,
        full=args.full,
        prs=args.prs,
        github_token=args.github_token,
        dry_run=args.dry_run,
    )
    emit(args, result, _preview if args.dry_run else _summary)
    _mention_transcripts(opened)
    return 0


def _mention_transcripts(opened: Memory) -> None:
    with suppress(OSError):
        if waiting := opened.sessions_waiting():
            log.info("Waiting for `greplica session mine`: %s.", tally(transcripts=waiting))


def _summary(result: dict[str, Any]) -> str:
    created = {name: n for name, n in result["created"].items() if n and name != "edges"}
    lines = []
    if created:
        lines.append(f"Read {tally(commits=result['commits'])} and added {tally(**created)}.")
    upkeep = {"reanchored": "re-anchored", "set_aside": "set aside", "restored": "brought back"}
    if done := [f"{result[key]:,} {label}" for key, label in upkeep.items() if result[key]]:
        lines.append(f"Of the claims mined earlier: {', '.join(done)}.")
    if "components" in created:
        lines.append('Next: greplica graph context "what you are about to work on"')
    return "\n".join(lines) or "Nothing new."


def _preview(proposal: dict[str, Any]) -> str:
    creates = proposal["creates"]
    if not any(creates.values()):
        return "Nothing new."
    width = min(shutil.get_terminal_size((100, 24)).columns, 120) - 1
    kinds = Counter(claim["kind"] for claim in creates["claims"])
    totals = {name: len(items) for name, items in creates.items() if name != "edges"}
    lines = [f"Would add {tally(**totals)}. Nothing was written."]
    if kinds:
        lines.append(f"Claims: {tally(**{f'{kind}s': n for kind, n in kinds.most_common()})}")
    if names := _busiest_components(creates):
        listed = f"Components: {', '.join(names)}"
        lines += textwrap.wrap(
            listed,
            width,
            subsequent_indent="  ",
            max_lines=3,
            placeholder=" ...",
            break_on_hyphens=False,
        )
    if creates["flows"]:
        lines.append("Flows:")
        lines += [_cut(f"  {flow['name']}", width) for flow in creates["flows"][:_FLOWS_SHOWN]]
    if best := _best_claims(creates["claims"]):
        lines.append("Some of the best claims:")
    for claim in best:
        place = "#".join(claim["code_anchors"][0].values())
        lines += [_cut(f"  {claim['kind']}: {claim['text']}", width), _cut(f"    {place}", width)]
    return "\n".join(lines)


def _busiest_components(creates: dict[str, Any]) -> list[str]:
    claims = Counter(edge["to_id"] for edge in creates["edges"] if edge["kind"] == "about")
    return [c["name"] for c in sorted(creates["components"], key=lambda c: -claims[c["id"]])]


def _best_claims(claims: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each kind in turn: the newest that are anchored to a symbol and say more than a title."""
    ranked = sorted(
        (claim for claim in claims if claim["code_anchors"]),
        key=lambda c: ("symbol" not in c["code_anchors"][0], not 60 <= len(c["text"]) <= 200),
    )
    turns = zip_longest(*([c for c in ranked if c["kind"] == kind] for kind in _KINDS))
    return [claim for turn in turns for claim in turn if claim][:_CLAIMS_SHOWN]


def _cut(line: str, width: int) -> str:
    return line if len(line) <= width else f"{line[: width - 3]}..."
