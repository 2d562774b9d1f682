"""Turning what messages state into claims with their anchors and their evidence."""

from collections.abc import Iterable
from typing import NamedTuple

from greplica_git.ingest import messages, traces
from greplica_git.ingest.anchoring import Anchorer, Topic
from greplica_git.ingest.lines import HeadLines
from greplica_git.ingest.notes import Tracked
from greplica_git.ingest.survival import Remains, Tier, tier_of
from greplica_git.ingest.walk import Step
from greplica_git.schema.objects import Anchor, Edge, Json, Source, digest, edge


class Draft(NamedTuple):
    tracked: Tracked
    quote: str


def source_id(commit: str) -> str:
    return f"source.git.{commit[:16]}"


def source_of(step: Step) -> Source:
    source: Source = {"id": source_id(step.commit.id), "kind": "git_history", "ref": step.commit.id}
    if title := step.record["subject"].strip():
        source["title"] = title
    return source


def copy_key(step: Step) -> str:
    """The same for a commit and its rebased or cherry-picked copies."""
    commit = step.commit
    # Two commits that change no code cannot be told from copies of one.
    change = str(step.remains.checksum or commit.id)
    return digest(str(commit.author_time), step.message.subject, change)


def evidence(claim: str, source: str, quote: str, reason: str) -> Edge:
    metadata: Json = {"reason": reason, "quote": quote}
    return edge("evidenced_by", ("claim", claim), ("source", source), metadata)


class Drafter:
    def __init__(self, head: HeadLines, anchorer: Anchorer) -> None:
        self._head = head
        self._anchorer = anchorer
        self._finder = traces.Finder(head)
        # Tests and prose hold claims only where the repository has nothing else.
        best = min(map(tier_of, head.tree.files()), default=Tier.PRODUCT)
        self._worst_tier = Tier.SETTINGS if best <= Tier.SCRIPT else Tier.PROSE

    def drafts(
        self, message: messages.Message, remains: Remains, seed: Iterable[str]
    ) -> list[Draft]:
        """The claims that still hold. `seed` sets their ids apart from others with their words."""
        if remains.tier > (Tier.PROSE if message.breaking else self._worst_tier):
            return []
        if not remains.substantial and not remains.removed:
            return []
        found: dict[str, Draft] = {}
        for statement in messages.statements(message):
            id = f"claim.git.{digest(*seed, *statement.quote.split())}"
            if id in found or self._is_upkeep(message, statement, remains):
                continue
            tracked = self._anchored(id, statement, remains)
            if tracked and (tracked["claim"]["code_anchors"] or remains.tier == Tier.PRODUCT):
                found[id] = Draft(tracked, statement.quote)
        return list(found.values())

    def _is_upkeep(
        self, message: messages.Message, said: messages.Statement, left: Remains
    ) -> bool:
        """In a repository of code, a change to settings alone must say what it is for."""
        if not left.tier == self._worst_tier == Tier.SETTINGS:
            return False
        declared = message.breaking or message.type in ("feat", "fix", "perf", "revert")
        return not declared and (said.removal or said.quote == message.text[: message.subject_end])

    def _anchored(self, id: str, statement: messages.Statement, remains: Remains) -> Tracked | None:
        topic = Topic(statement.text, statement.names)
        if remains.substantial and (
            anchors := self._anchorer.choose(remains.lines, topic, files=remains.files)
        ):
            tracked = _tracked(id, statement, anchors)
            tracked["holds_by"] = "common" if remains.common else "lines"
            for file in dict.fromkeys(anchor["file"] for anchor in anchors):
                text = self._head.of(file)
                tracked["trace"][file] = traces.of_lines(text[n] for n in remains.lines[file])
            return tracked
        if statement.removal:
            anchors = self._anchorer.of_removal(remains.removed, remains.gaps, topic)
        elif remains.added or not (anchors := self._anchorer.around(remains.gaps, topic)):
            return None  # Otherwise the whole change was a removal, from code that is still there.
        tracked = _tracked(id, statement, anchors)
        largest = sorted(remains.removed, key=lambda file: (-len(remains.removed[file]), file))
        tracked["trace"] = {file: traces.of_lines(remains.removed[file]) for file in largest[:3]}
        return tracked if largest and not self._finder.mostly_present(tracked["trace"]) else None


def _tracked(id: str, statement: messages.Statement, anchors: list[Anchor]) -> Tracked:
    return {
        "claim": {
            "id": id,
            "kind": statement.kind,
            "text": statement.text,
            "truth": "source_verified",
            "intent": "intended",
            "origin": "mined",
            "code_anchors": anchors,
        },
        "placements": [],
        "commits": [],
        "names": list(statement.names),
        "holds_by": "absence",
        "trace": {},
    }
