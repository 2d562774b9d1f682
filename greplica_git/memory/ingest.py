"""Mining history."""

from greplica_git.errors import GreplicaError
from greplica_git.memory.base import Base
from greplica_git.schema.objects import Json


class Ingest(Base):
    def ingest(
        self,
        *,
        max_commits: int | None = None,
        max_age: float | None = None,
        full: bool = False,
        prs: bool = False,
        github_token: str | None = None,
        dry_run: bool = False,
    ) -> Json:
        """Mine the commits that are new, and look after the claims mined earlier.

        `max_age` is in days. `full` mines afresh. `prs` also reads merged pull requests from
        GitHub. With `dry_run`, nothing is written and the result is the proposal.
        """
        from greplica_git.ingest import run

        if (max_commits is not None and max_commits < 1) or not (max_age or 0) >= 0:
            raise GreplicaError("max_commits must be above 0 and max_age 0 or more; correct them")
        options = run.Options(max_commits, max_age, full, prs, github_token)
        return (
            dict(run.preview(self._open(), options))
            if dry_run
            else run.ingest(self._open(), options)
        )
