"""What is different in the ledger files and mined files of formats 1 and 2."""

from greplica_git.schema.objects import MemoryCommit

# The parts of a mined file that one of those formats lacks. They read as empty.
LATER_MINED_PARTS = ("lines", "fixes", "pulls")


def may_end_rules(commit: MemoryCommit) -> bool:
    """Return whether a commit's repairs can retire or supersede a rule, as before format 3."""
    return commit["format"] < 3
