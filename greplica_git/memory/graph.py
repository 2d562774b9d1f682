"""Proposals, and the graph that they build."""

from collections.abc import Mapping
from typing import Any, Literal

from greplica_git.errors import GreplicaError
from greplica_git.memory.base import Base


class Graph(Base):
    def validate(self, proposal: Mapping[str, Any] | bytes | str) -> dict[str, Any]:
        """Check a proposal, given as a dictionary or as JSON, without storing it."""
        from greplica_git.validate.proposals import validate

        return validate(self._open(), proposal).report()

    def apply(self, proposal: Mapping[str, Any] | bytes | str) -> dict[str, Any]:
        """Store a proposal whole, or raise `InvalidProposal` and store none of it."""
        from greplica_git.claims.apply import apply
        from greplica_git.review.sync import refresh

        ws = self._open()
        result = apply(ws, proposal)
        refresh(ws)  # A rule that it superseded leaves the rules file.
        return result

    @staticmethod
    def schema() -> dict[str, Any]:
        """The JSON Schema of a proposal."""
        from greplica_git.schema.proposal import MemoryCommitProposal

        dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        return dialect | MemoryCommitProposal.model_json_schema()

    def read(self) -> dict[str, Any]:
        """The active graph."""
        from greplica_git.store.active import active_graph

        with self._open().store.read() as view:
            return active_graph(view.graph)

    def log(self) -> dict[str, Any]:
        """The memory commits: the ledger's, newest first, then the ingests."""
        from greplica_git.store import index

        with self._open().store.read() as view:
            return {"memory_commits": index.log(view.index)}

    def rebuild(self) -> dict[str, Any]:
        """Make the graph again from the ledger and the mined layer."""
        from greplica_git.store.active import sizes

        with self._open().store.read(rebuild=True) as view:
            return {"rebuilt": sizes(view.graph)}

    def share(self, mode: Literal["repo", "local"]) -> dict[str, Any]:
        """Choose whether the ledger is also kept under `.greplica/`, for a team."""
        from greplica_git.claims.sharing import share

        if mode not in ("repo", "local"):
            raise GreplicaError(f"cannot share to {mode!r}; choose repo or local")
        return share(self._open(), mode)
