"""What the miner remembers from one ingest to the next. Only the miner reads it."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

from greplica_git.ingest.traces import Trace
from greplica_git.schema.objects import Claim, Component, Json, Placement
from greplica_git.store.mined import DamagedSegment, MinedLayer, read_part, verify

log = logging.getLogger(__name__)

# Raise this when the same history would give other claims, or the notes change shape.
MINER = 1


class Tracked(TypedDict):
    """A mined claim, with what it takes to look after it."""

    claim: Claim
    placements: list[Placement]  # One for each branch that it was anchored on, oldest first.
    commits: list[str]  # Those whose messages state it.
    names: list[str]
    # What the trace is of: lines that must stay, lines that must stay and are too common to count
    # outside the anchors, or lines that must stay away. A claim about structure has no trace.
    holds_by: Literal["lines", "common", "absence", "structure"]
    trace: Trace
    aside: NotRequired[bool]
    after_revert: NotRequired[int]  # How many of its lines were left once it was reverted.


class Progress(TypedDict):
    miner: int
    head: str
    tips: list[str]  # Earlier HEADs that this one does not contain, and this one.
    boundary: list[str]  # Commits that a shallow clone gave without their parents.
    since_structure: int  # Commits mined since components and flows were.
    components: list[Component]
    elsewhere: list[str]  # Claims left alone because they belong to another branch.
    pulls: Json


class Notes:
    """The notes of the live files. Each table is read when it is first used."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        self.progress: Progress = read_part(files[-1], "progress") if files else _beginning()

    @classmethod
    def load(cls, layer: MinedLayer) -> "Notes":
        """Empty if the layer is damaged or another version of the miner wrote it."""
        files = layer.files()
        try:
            for file in files:
                verify(file)
            notes = cls(files)
        except DamagedSegment:
            log.warning("the mined files in %s are damaged; mining again", layer.folder)
            return cls([])
        return notes if notes.progress["miner"] == MINER else cls([])

    @cached_property
    def commits(self) -> dict[str, str]:
        """Each commit, and a key that it shares with its rebased and cherry-picked copies."""
        return self._table("commits")

    @cached_property
    def blobs(self) -> dict[str, str]:
        """The files of the last HEAD."""
        return self._table("blobs")

    @cached_property
    def renames(self) -> dict[str, str]:
        return self._table("renames")

    @cached_property
    def claims(self) -> dict[str, Tracked]:
        return self._table("claims")

    def _table(self, name: str) -> dict[str, Any]:
        """Each file holds only its changes to a table. None deletes."""
        table: dict[str, Any] = {}
        for file in self.files:
            table |= read_part(file, name)
        return {key: value for key, value in table.items() if value is not None}


def _beginning() -> Progress:
    return {
        "miner": MINER,
        "head": "",
        "tips": [],
        "boundary": [],
        "since_structure": 0,
        "components": [],
        "elsewhere": [],
        "pulls": {},
    }
