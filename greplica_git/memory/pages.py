"""What the HTML pages show."""

from greplica_git.memory.base import Base
from greplica_git.schema.objects import Json


class Pages(Base):
    def summary(self) -> Json:
        """How many claims there are, how many are stale, and how many decisions wait or block."""
        from greplica_git.review.overview import summary

        return summary(self._open())

    def _overview(self, *, stale_only: bool = False) -> Json:
        """The pages' data. It is private because its shape follows their layout."""
        from greplica_git.review.overview import overview

        return overview(self._open(), stale_only=stale_only)
