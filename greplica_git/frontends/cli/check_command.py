"""The command `check`."""

from pathlib import Path

from greplica_git.frontends.cli.command import (
    Invocation,
    argument,
    flag,
    option,
    warn_or_fail_in_ci,
)
from greplica_git.text.decoding import decode


def check(
    call: Invocation,
    range: str | None = argument("RANGE", "A..B, A...B, a commit or a branch", None),
    md: bool = flag("--md", "print Markdown for a pull request"),
    message_file: str | None = option("--message-file FILE", "the message of a commit being made"),
) -> int:
    """Show what a change breaks, and exit 1 if anything.

    Finds lost fixes, broken calls and imports, weakened tests of fixes, and documents and written
    claims that no longer hold. Without RANGE, the change is this branch with its uncommitted work.
    A commit accepts a finding with the line `Greplica-Accept: ID REASON`.

      greplica check main..HEAD --md
    """
    from greplica_git.render.check_text import TEXT, render

    message = decode(Path(call.folder, message_file).read_bytes()) if message_file else ""
    result = call.memory.check(range, message=message)
    if result["passed"] and (fault := call.memory.why_unproven(result)):
        warn_or_fail_in_ci(
            f"past fixes were not all checked: {fault}" if result["files"] else fault
        )
    call.emit(result, lambda result: result["markdown"] if md else render(result, TEXT))
    return 0 if result["passed"] else 1
