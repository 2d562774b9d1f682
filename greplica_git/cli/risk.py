"""`git risk`."""

from argparse import Namespace

from greplica_git.cli.command import amount, arg, command, emit, memory
from greplica_git.errors import GreplicaError


def percentile(text: str) -> float:
    """An argument type: a number from 0 to 100."""
    if (value := amount(text)) > 100:
        raise ValueError(text)
    return value


@command(
    arg("range", nargs="?", metavar="RANGE", help="A..B, A...B, a commit or a branch"),
    arg("--md", action="store_true", help="print Markdown for a pull request"),
    arg(
        "--fail-above",
        type=percentile,
        metavar="PERCENTILE",
        help="exit 1 if the change ranks above this, from 0 to 100",
    ),
)
def risk(args: Namespace) -> int:
    """Show what to look at before a change merges.

    Ranks the change among the repository's earlier commits, and lists stale claims, missing
    partners, past fixes, hotspots and code health. Without RANGE, the change is this branch
    with its uncommitted work.

      greplica git risk main..HEAD --md --fail-above 95
    """
    from greplica_git.review.risk.render import TEXT, render

    report = memory(args).risk(args.range)
    gated = args.fail_above is not None and report["files"] > 0
    if gated and report["percentile"] is None:
        raise GreplicaError(
            "--fail-above has no earlier commits to compare with; run `greplica git ingest` "
            "in a clone with its history"
        )
    emit(args, report, lambda r: r["markdown"] if args.md else render(r, TEXT))
    return int(gated and report["percentile"] > args.fail_above)
