"""`share`."""

import logging
from argparse import Namespace

from greplica_git.cli.command import arg, command, emit, memory, tally
from greplica_git.schema.objects import Json

log = logging.getLogger(__name__)


@command(arg("mode", choices=("repo", "local"), help="where memory commits are kept"))
def share(args: Namespace) -> int:
    """Share memory with a team through git, or stop.

    With repo, proposals, decisions, rulings and repairs are also written under
    .greplica/, for you to commit. Clones read them with no import step.

      greplica share repo && git add .greplica
    """
    opened = memory(args)
    if args.mode == "repo":
        log.warning(
            "quotes from agent transcripts and excerpts of anchored code will be visible to "
            "everyone who can read this repository, once you commit .greplica/"
        )
    emit(args, opened.share(args.mode), _shared)
    return 0


def _shared(result: Json) -> str:
    if result["mode"] == "repo":
        copied = f" Copied {tally(files=result['copied'])} to it." if result["copied"] else ""
        return f"Memory is shared through .greplica/, for you to commit.{copied}"
    kept = f" The {tally(files=result['shared_files'])} in .greplica/ledger/ will still be read."
    return "New memory stays in this clone." + (kept if result["shared_files"] else "")
