"""`graph audit anchors`."""

from argparse import Namespace
from functools import partial
from textwrap import indent

from greplica_git.cli.command import arg, command, emit, memory, tally
from greplica_git.schema.objects import Json
from greplica_git.text.markdown import one_line, shorten

SHOWN = 7
SHOWN_WITH_DIFFS = 3
WIDTH = 100
REASONS = {
    "fresh": "fresh",
    "moved": "moved",
    "other_branch": "written on another branch",
    "file_content_changed": "changed",
    "symbol_removed": "removed",
    "file_deleted": "deleted",
}


@command(
    arg("--authored", action="store_true", help="leave out claims that were mined from history"),
    arg("--since", metavar="REF", help="keep to files changed since REF, committed or not"),
    arg("--diff", action="store_true", help="show how the code differs from its baseline"),
    arg("--all", action="store_true", help="list every finding, move and other-branch claim"),
)
def anchors(args: Namespace) -> int:
    """Check that each claim's code is still what it was.

    Looks at the working tree, records a needs_review edge for each stale claim, and
    exits 1 if there is one. Comments, layout and moves do not make a claim stale.

      greplica graph audit anchors --authored --since HEAD
    """
    report = memory(args).audit(authored=args.authored, since=args.since, diff=args.diff)
    limit = None if args.all else SHOWN_WITH_DIFFS if args.diff else SHOWN
    emit(args, report, partial(render, limit=limit))
    return 1 if report["stale"] else 0


def render(report: Json, limit: int | None = SHOWN) -> str:
    stale = report["stale"]
    lines = [_finding(finding) for finding in stale[:limit]]
    if hidden := len(stale) - len(lines):
        lines.append(f"... and {hidden:,} more; `graph audit anchors --all` lists them.")
    if limit is None:
        for reason in ("moved", "other_branch"):
            lines += [f"{e['claim_id']}  {verdict(e | {'reason': reason})}" for e in report[reason]]
    return "\n".join([*lines, *([""] if lines else []), summary(report), *_cures(stale)])


def verdict(entry: Json) -> str:
    """One anchor and what became of it, on a line."""
    words = f"{_place(entry)}: {REASONS[entry['reason']]}"
    if entry.get("commit"):
        words += f" in {entry['commit'][:10]}"
    elif entry.get("uncommitted"):
        words += ", not yet committed"
    elif entry.get("branch"):
        words += f", {entry['branch']}"
    if entry.get("now"):
        lead = {"moved": " to", "symbol_removed": "; perhaps now"}.get(entry["reason"], "; now in")
        words += f"{lead} {_place(entry['now'])}"
    return one_line(words)


def summary(report: Json) -> str:
    stale, moved, elsewhere = (
        len({entry["claim_id"] for entry in report[key]})
        for key in ("stale", "moved", "other_branch")
    )
    if not report["checked"]:
        return "No claims to check."
    parts = [f"{stale:,} stale" if stale else "none stale"]
    parts += [f"{moved:,} followed to another file"] if moved else []
    parts += [f"{elsewhere:,} from other branches"] if elsewhere else []
    return f"Checked {tally(claims=report['checked'])}: {', '.join(parts)}."


def _place(entry: Json) -> str:
    return "#".join(filter(None, (entry["file"], entry["symbol"])))


def _finding(finding: Json) -> str:
    mentions = f" (touches {', '.join(finding['mentions'])})" if finding["mentions"] else ""
    text = shorten(finding["text"], max(WIDTH - len(finding["claim_id"]) - 4, 40))
    lines = [verdict(finding) + mentions, f"  {finding['claim_id']}  {text}"]
    return "\n".join([*lines, *filter(None, [indent(finding.get("diff", ""), "    ")])])


def _cures(stale: list[Json]) -> list[str]:
    mined = [finding for finding in stale if not finding["authored"]]
    waiting = {finding["claim_id"] for finding in mined if finding["uncommitted"]}
    ready = {finding["claim_id"] for finding in mined} - waiting
    cures = []
    if ready:
        cures.append(f"Run `greplica git ingest`: it repairs mined claims ({len(ready):,} here).")
    if waiting:
        cures.append(f"Commit, then run `greplica git ingest` for {len(waiting):,} mined.")
    if len(mined) < len(stale):
        cures.append("Read one with `greplica claim show ID`; then confirm, reanchor or retire it.")
    return cures
