"""Auditing and repairing claims."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, cast

from greplica_git.memory.base import Base

if TYPE_CHECKING:
    from greplica_git.memory.ingest import Ingest
    from greplica_git.workspace import Workspace

By = Literal["person", "agent"]


class Anchors(Base):
    def audit(
        self, *, authored: bool = False, since: str | None = None, diff: bool = False
    ) -> dict[str, Any]:
        """Check claims against the working tree, and record which need review.

        `authored` leaves out mined claims, `since` keeps to files changed since that revision,
        and `diff` adds a short diff to each finding.
        """
        from greplica_git.audit.findings import audit

        return audit(self._open(), authored=authored, since=since, diff=diff)

    def poll(
        self, *, anchor_threshold: float = 1, ingest: bool = False, recheck: bool = True
    ) -> dict[str, Any]:
        """Audit what HEAD has changed since the last poll, as `git watch --once` does.

        Every claim is audited if the last full audit is over `anchor_threshold` days old.
        Without `recheck`, earlier findings are looked at again only when HEAD has moved.
        """
        from greplica_git.audit.poll import poll

        mine = cast("Ingest", self).ingest if ingest else None
        return poll(self._open(), anchor_threshold, mine, recheck)

    def show(self, id: str) -> dict[str, Any]:
        """A claim of any status, with its verdicts, evidence and history."""
        from greplica_git.claims.show import show

        return show(self._open(), id)

    def add(
        self,
        text: str,
        *,
        kind: str = "fact",
        anchors: Sequence[str] = (),
        supersedes: Sequence[str] = (),
        by: By = "person",
    ) -> dict[str, Any]:
        """Store one claim, or raise `InvalidProposal`. An anchor is `PATH` or `PATH#SYMBOL`."""
        from greplica_git.claims.repair import add

        ws, anchors, supersedes = self._open(), _listed(anchors), _listed(supersedes)
        return _synced(ws, add(ws, text, kind=kind, anchors=anchors, supersedes=supersedes, by=by))

    def confirm(
        self, ids: Sequence[str], *, note: str | None = None, by: By = "person"
    ) -> dict[str, Any]:
        """Say that these claims are true of the code as it is now."""
        from greplica_git.claims.repair import confirm

        ws = self._open()
        return _synced(ws, confirm(ws, _listed(ids), note=note, by=by))

    def reanchor(
        self, id: str, anchors: Sequence[str], *, note: str | None = None, by: By = "person"
    ) -> dict[str, Any]:
        """Put these anchors in place of a claim's stale ones, or of all if none is stale."""
        from greplica_git.claims.repair import reanchor

        ws = self._open()
        return _synced(ws, reanchor(ws, id, _listed(anchors), note=note, by=by))

    def retire(
        self, ids: Sequence[str], *, note: str | None = None, by: By = "person"
    ) -> dict[str, Any]:
        """Take these claims out of the active graph for good."""
        from greplica_git.claims.repair import retire

        ws = self._open()
        return _synced(ws, retire(ws, _listed(ids), note=note, by=by))


def _listed(names: Sequence[str]) -> Sequence[str]:
    """A string is a sequence too, of letters that would each be taken for a name."""
    return [names] if isinstance(names, str) else names


def _synced(ws: "Workspace", result: dict[str, Any]) -> dict[str, Any]:
    from greplica_git.review.sync import refresh

    refresh(ws)
    return result
