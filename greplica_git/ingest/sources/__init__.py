"""Where claims come from. A source is a subclass of `ClaimSource`, listed in `pipeline.SOURCES`.

Every ingest imports every source, so one imports what is slow to load only when it has work.
"""

from collections.abc import Collection
from copy import deepcopy
from typing import TYPE_CHECKING, ClassVar, cast

from greplica_git.ingest import Options
from greplica_git.ingest.notes import Notes, Progress
from greplica_git.ingest.window import Window
from greplica_git.schema.objects import Json
from greplica_git.workspace import Workspace

if TYPE_CHECKING:
    from greplica_git.ingest.findings import Findings
    from greplica_git.ingest.tracking.walk import Step


class ClaimSource:
    """Made for one ingest, which calls its methods in the order that they have here."""

    name: ClassVar[str]  # The key of its progress, beside those of `Progress`.
    commits: Collection[str] = ()  # Those that `read_commit` must be given. `look` sets them.

    def __init__(self, ws: Workspace, options: Options, notes: Notes, window: Window) -> None:
        self.ws, self.options, self.notes, self.window = ws, options, notes, window
        # The next ingest gets this back. It is empty whenever the history is mined afresh.
        self.progress: Json = deepcopy(cast(Json, notes.progress).get(self.name, {}))

    def look(self) -> bool:
        """Whether it has work even if HEAD has not moved. With none, the ingest may end here."""
        return False

    def read_file(self, path: str, found: "Findings") -> None:
        """Take one new or changed file of HEAD. It has just been parsed, if it had to be."""

    def read_commit(self, step: "Step", found: "Findings") -> None:
        """Take one commit, newest first. Those that other sources asked for come too."""

    def finish(self, found: "Findings") -> None:
        """Add what needs all the commits, or is read at HEAD."""

    def conclude(self, found: "Findings") -> None:
        """Add what depends on which of the other claims still hold."""

    def save(self, progress: Progress) -> None:
        if self.progress or self.name in progress:
            cast(Json, progress)[self.name] = self.progress
