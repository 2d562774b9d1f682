"""The interface for a source of claims: a subclass of `ClaimSource`, listed in `SOURCES`.

Every ingest imports every source, so a source defers its slow imports until it has work.
"""

from collections.abc import Collection
from copy import deepcopy
from typing import TYPE_CHECKING, ClassVar, cast

from greplica_git.code.workspace import Workspace
from greplica_git.ingest import IngestOptions
from greplica_git.ingest.miner_state import IngestProgress, MinerState
from greplica_git.ingest.window import CommitWindow
from greplica_git.schema.objects import Json

if TYPE_CHECKING:
    from greplica_git.ingest.history_walk import WalkedCommit
    from greplica_git.ingest.mined_results import MinedResults


class ClaimSource:
    """A source of claims. Each ingest makes one and calls its methods in the order below."""

    name: ClassVar[str]  # The key of its progress, beside those of `IngestProgress`.
    commits: Collection[str] = ()  # Those that `read_commit` must be given. `look` sets them.

    def __init__(
        self, ws: Workspace, options: IngestOptions, state: MinerState, window: CommitWindow
    ) -> None:
        self.ws, self.options, self.state, self.window = ws, options, state, window
        # The next ingest gets this back. It is empty whenever the history is mined afresh.
        self.progress: Json = deepcopy(cast(Json, state.progress).get(self.name, {}))

    def look(self) -> bool:
        """Return whether there is work even if HEAD has not moved. If none has, ingest may end."""
        return False

    def read_file(self, path: str, mined: "MinedResults") -> None:
        """Process one new or changed file of HEAD, while any syntax tree of it is still cached."""

    def read_commit(self, step: "WalkedCommit", mined: "MinedResults") -> None:
        """Process one commit, newest first, including those that other sources asked for."""

    def finish(self, mined: "MinedResults") -> None:
        """Add the results that need all the commits, or that are read at HEAD."""

    def conclude(self, mined: "MinedResults") -> None:
        """Add the results that depend on which of the other claims still hold."""

    def save(self, progress: IngestProgress) -> None:
        if self.progress or self.name in progress:
            cast(Json, progress)[self.name] = self.progress
