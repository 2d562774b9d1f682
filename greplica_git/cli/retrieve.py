"""Questions to the memory: context, why, coupled and export."""

import os
from argparse import Namespace
from operator import itemgetter
from pathlib import Path

from greplica_git.cli.command import Argument, arg, command, count, emit, memory
from greplica_git.schema.objects import Json

_BUDGET = arg("--budget", type=count, metavar="TOKENS", help="size of the Markdown (default 1200)")


def _limit(default: int) -> Argument:
    text = f"at most N results (default {default})"
    return arg("--limit", type=count, default=default, metavar="N", help=text)


@command(arg("query", nargs="+", metavar="QUERY", help="the task, in words"), _limit(12), _BUDGET)
def context(args: Namespace) -> int:
    """Show what the memory knows that bears on a task.

    Prints the best claims with their evidence and current lines, related
    components and flows, and the files to open.

      greplica graph context "retry uploads that time out"
    """
    result = memory(args).context(" ".join(args.query), limit=args.limit, budget=args.budget)
    emit(args, result, itemgetter("markdown"))
    return 0


@command(
    arg("target", metavar="PATH[#SYMBOL]", help="a file, a symbol in it, or a folder"),
    _limit(20),
    _BUDGET,
)
def why(args: Namespace) -> int:
    """Show why some code is as it is.

    Prints decisions, requirements, lessons of past fixes and what was tried and
    reverted, each with its commit. It follows renames.

      greplica graph why src/cache.py#Cache.evict
    """
    opened = memory(args)
    target = _located(args, opened.root, args.target)
    emit(args, opened.why(target, limit=args.limit, budget=args.budget), itemgetter("markdown"))
    return 0


@command(arg("files", nargs="+", metavar="FILE", help="a file that you are changing"), _limit(10))
def coupled(args: Namespace) -> int:
    """List the files that usually change with these.

    Support counts the commits that changed both. Confidence is their share of the
    given file's commits. Lift is how many times likelier than chance that is.

      greplica git coupled src/cache.py
    """
    opened = memory(args)
    files = [_located(args, opened.root, file) for file in args.files]
    unknown = [file for file in files if not (opened.root / file).is_file()]
    result = opened.coupled(files, limit=args.limit)
    emit(args, result, lambda result: _partners(result["partners"], len(files) > 1, unknown))
    return 0


@command(arg("target", metavar="DIR", help="the folder to write"))
def export(args: Namespace) -> int:
    """Write the memory as linked Markdown pages.

    A second export updates its own pages and leaves every other file alone.

      greplica graph export docs/memory
    """
    result = memory(args).export(args.target)
    emit(
        args, result, "Wrote {pages} pages and removed {removed}; open {folder}/index.md".format_map
    )
    return 0


def _located(args: Namespace, root: Path, given: str) -> str:
    """A path is taken from the root, unless only the current folder has it, or it starts `.`."""
    path = given.partition("#")[0]
    explicit = path.replace("\\", "/").partition("/")[0] in (".", "..")
    here = Path(args.folder).resolve()
    if path and (explicit or (os.path.lexists(here / path) and not os.path.lexists(root / path))):
        return os.path.join(here, given)
    return given


def _partners(partners: list[Json], several: bool, unknown: list[str]) -> str:
    if not partners and unknown:
        return f"There is no file {unknown[0]}; give its path from the repository's root."
    if not partners:
        return "No file is known to change with that. `greplica git ingest` reads the history."
    rows = ["support  confidence   lift  file"]
    for partner in partners:
        figures = "{support:>7}  {confidence:>10.0%}  {lift:>5.1f}".format_map(partner)
        given = f"  (with {partner['with']})" if several else ""
        rows.append(
            f"{figures if partner['support'] else 'similar code':>26}  {partner['file']}{given}"
        )
    return "\n".join(rows)
