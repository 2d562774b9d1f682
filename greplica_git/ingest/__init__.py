"""What a repository says about itself, mined into claims. `pipeline` has the stages in order."""

from typing import NamedTuple


class Options(NamedTuple):
    max_commits: int | None = None
    max_age: float | None = None  # In days.
    full: bool = False
    prs: bool = False
    github_token: str | None = None
    dry_run: bool = False
