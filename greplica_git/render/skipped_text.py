"""The warning that an answer may be incomplete because files were skipped."""

from collections.abc import Callable, Sequence

from greplica_git.schema.results import SkippedFile
from greplica_git.text import escaping
from greplica_git.text.counts import counted

_MAX_FILES_NAMED = 3


def skipped_note(skipped: Sequence[SkippedFile], code: Callable[[str], str] = escaping.code) -> str:
    """Return a paragraph to append to an answer, or "" if nothing was skipped."""
    if not skipped:
        return ""
    names = ", ".join(code(one["file"]) for one in skipped[:_MAX_FILES_NAMED])
    rest = skipped[_MAX_FILES_NAMED:]
    more = f" and {counted(len(rest), 'other file')}" if rest else ""
    return (
        f"\n\nThis answer may be incomplete: {names}{more} could not be read. "
        "`greplica doctor` gives the cause."
    )
