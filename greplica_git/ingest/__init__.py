"""Mining a repository's commits, pull requests, comments and documents into claims."""

from typing import NamedTuple


class IngestOptions(NamedTuple):
    """The options of one `git ingest` run."""

    max_commits: int | None = None
    max_age: float | None = None  # In days.
    full: bool = False
    prs: bool = False
    github_token: str | None = None
    dry_run: bool = False
