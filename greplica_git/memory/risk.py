"""Change risk."""

from typing import Any

from greplica_git.memory.base import Base


class Risk(Base):
    def risk(self, range: str | None = None) -> dict[str, Any]:
        """What to look at before a change merges, judged by the history that came before it.

        `range` is `A..B`, `A...B`, a commit or a branch. Without one, the change is the current
        branch with its uncommitted work. The result's `markdown` suits a pull request.
        """
        from greplica_git.review.risk import assess

        return assess(self._open(), range)
