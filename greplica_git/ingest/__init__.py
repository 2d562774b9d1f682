"""What a repository says about itself, mined into claims. `pipeline` has the stages in order."""

from typing import NamedTuple


class Options(NamedTuple):
    max_commits: int | None
    max_age: float | None  # In days.
    full: bool
    prs: bool
    github_token: str | None
    dry_run: bool
