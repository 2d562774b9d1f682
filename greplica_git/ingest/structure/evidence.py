"""The commits that count as evidence of what changes together."""

from collections.abc import Iterable
from typing import NamedTuple

from greplica_git.schema.objects import CommitRecord

MIN_SUPPORT_COMMITS = 3  # Fewer are a coincidence, whatever the statistics say.


class CommitFiles(NamedTuple):
    commit: str
    subject: str
    files: list[str]  # Those that are still at HEAD.


def relevant_commits(commits: Iterable[CommitRecord], files: set[str]) -> list[CommitFiles]:
    """Return the commits, oldest first, except noise and those whose files are all gone."""
    found = (
        CommitFiles(c["id"], c["subject"], sorted({path for path, _, _ in c["files"]} & files))
        for c in commits
        if not c["noise"]
    )
    return [change for change in found if change.files]
