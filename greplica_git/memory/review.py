"""Ruling on decisions, and handing the rulings to the next agent."""

from collections.abc import Iterable

from greplica_git.memory.risk import Risk
from greplica_git.schema.objects import Json


class Review(Risk):
    def decisions(
        self,
        branch: str | None = None,
        *,
        limit: int | None = 10,
        ruled: bool = False,
        diff: bool = False,
    ) -> Json:
        """A branch's unruled decisions, riskiest first, with what the branch changed.

        By default that is the current branch, or all on the default branch or a detached HEAD.
        `ruled` adds up to `limit` that have a ruling, and `diff` adds each changed file's patch.
        """
        from greplica_git.review.queue import queue

        return queue(self._open(), branch, limit, ruled=ruled, diff=diff)

    def approve(self, ids: Iterable[str], *, note: str | None = None) -> Json:
        """Record that a person approves these decisions. The latest ruling stands."""
        from greplica_git.review.rulings import record

        return record(self._open(), "approve", ids, note)

    def reject(self, ids: Iterable[str], *, note: str | None = None) -> Json:
        """Record that a person rejects these decisions. Only `recall` shows them afterwards."""
        from greplica_git.review.rulings import record

        return record(self._open(), "reject", ids, note)

    def recall(self, term: str) -> Json:
        """Search the approved and the rejected decisions."""
        from greplica_git.review.decisions import recall

        return recall(self._open(), term)

    def sync(self, target: str | None = None) -> Json:
        """Write the approved rules to `AGENTS.md` or `CLAUDE.md`, or to the file `target`."""
        from greplica_git.review.sync import sync

        return sync(self._open(), target)

    def gate(self, branch: str | None = None) -> Json:
        """`passed` is false while the branch has a silent decision that nobody has ruled on."""
        from greplica_git.review.queue import gate

        return gate(self._open(), branch)

    def report(self) -> Json:
        """The current branch's decisions, gate and risk, with a `markdown` key."""
        from greplica_git.review.report import markdown

        review, gate, risk = self.decisions(limit=None, ruled=True), self.gate(), self.risk()
        text = markdown(review, gate, risk["markdown"])
        return {**review, "gate": gate, "risk": risk, "markdown": text}
