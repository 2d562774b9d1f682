"""Turning a message's statements into claims, anchored to the change's surviving lines."""

from collections.abc import Iterable
from dataclasses import replace

from greplica_git.history import messages
from greplica_git.history.messages.chores import answers_review
from greplica_git.ingest.anchoring import line_hashes
from greplica_git.ingest.anchoring.anchor_choice import WIDE_CHANGE_FILES, AnchorChooser, ClaimTopic
from greplica_git.ingest.anchoring.code_lines import HeadLines
from greplica_git.ingest.anchoring.remains import Remains, Tier, tier_of
from greplica_git.ingest.miner_state import TrackedClaim, new_claim
from greplica_git.schema.objects import digest
from greplica_git.text.paths import is_test_support
from greplica_git.text.secrets import redact, redact_base

Draft = tuple[TrackedClaim, str]  # A claim, and the quote that it was made from.


class ClaimDrafter:
    """A builder of mined claims from statements and the lines of a change that survive at HEAD."""

    def __init__(self, head: HeadLines, anchorer: AnchorChooser) -> None:
        self._head = head
        self._anchorer = anchorer
        # Tests and prose hold claims only where the repository has nothing else.
        best = min(map(tier_of, head.tree.files()), default=Tier.PRODUCT)
        self._worst_tier = Tier.SETTINGS if best <= Tier.SCRIPT else Tier.PROSE

    def drafts(
        self, message: messages.ParsedMessage, remains: Remains, seed: Iterable[str]
    ) -> list[Draft]:
        """Return a message's claims that still hold. `seed` gives like-worded ones distinct ids."""
        if not (left := self._usable_remains(remains, message.breaking)):
            return []
        remains = left
        found: dict[str, Draft] = {}
        in_product = remains.tier == Tier.PRODUCT
        for statement in messages.statements(message, in_product and remains.changes_code):
            id = f"claim.git.{digest(*seed, *_id_text(message, statement.quote).split())}"
            if id in found or self._is_routine(message, statement, remains):
                continue
            tracked = self._anchored(id, statement, remains)
            if tracked and (tracked["claim"]["code_anchors"] or remains.tier == Tier.PRODUCT):
                tracked["names"] = list(statement.names)
                is_idle = answers_review(message.parts) and statement.quote == message.headline
                if is_idle or (in_product and not self._changes_product(tracked, remains)):
                    # A ledger may name it, so it keeps its id. It never comes back.
                    tracked |= {"aside": True, "holds_by": "text"}
                found[id] = tracked, statement.quote
        return list(found.values())

    def draft(
        self, id: str, statement: messages.Statement, remains: Remains
    ) -> TrackedClaim | None:
        """Return a claim from a statement made outside the message, or None if it has no anchor."""
        left = (
            self._usable_remains(remains, breaking=False) if remains.tier == Tier.PRODUCT else None
        )
        tracked = self._anchored(id, statement, left) if left and left.substantial else None
        if tracked and tracked["claim"]["code_anchors"] and self._changes_product(tracked, remains):
            return tracked | {"names": list(statement.names)}
        return None

    def _usable_remains(self, remains: Remains, breaking: bool) -> Remains | None:
        """Return the surviving lines that can support a claim, or None if the change has none."""
        if remains.tier > (Tier.PROSE if breaking else self._worst_tier):
            return None
        if not remains.substantial and not remains.removed:
            return None
        is_partial = remains.substantial and remains.kept < remains.added
        return self._unless_rewritten(remains) if is_partial else remains

    def _changes_product(self, tracked: TrackedClaim, left: Remains) -> bool:
        """Return whether the change goes beyond comments and test helpers, whatever it says."""
        files = [anchor["file"] for anchor in tracked["claim"]["code_anchors"]]
        return left.changes_code and not (files and all(map(is_test_support, files)))

    def _unless_rewritten(self, left: Remains) -> Remains:
        """Drop the surviving lines if they are mostly signatures, which outlive any rewrite."""
        headings = self._anchorer.signature_lines(left.lines)
        count = sum(map(len, headings.values()))
        if replace(left, kept=left.kept - count, added=left.added - count).substantial:
            return left
        if left.files < WIDE_CHANGE_FILES:
            return replace(left, lines={})
        # A wide change is anchored only to what its message is about, and that part may stand.
        bodies = {f: [n for n in ns if n not in headings[f]] for f, ns in left.lines.items()}
        return replace(left, lines={file: numbers for file, numbers in bodies.items() if numbers})

    def _is_routine(
        self, message: messages.ParsedMessage, said: messages.Statement, left: Remains
    ) -> bool:
        """Return whether this is an unexplained settings-only change in a repository of code."""
        if not left.tier == self._worst_tier == Tier.SETTINGS:
            return False
        declared = message.breaking or message.type in ("feat", "fix", "perf", "revert")
        return not declared and (said.removal or said.quote == message.headline)

    def _anchored(
        self, id: str, statement: messages.Statement, remains: Remains
    ) -> TrackedClaim | None:
        """Return a claim anchored to surviving lines or to the site of a removal, or None."""
        topic = ClaimTopic(statement.text, statement.names)
        if remains.substantial and (
            anchors := self._anchorer.choose(remains.lines, topic, files=remains.files)
        ):
            tracked = new_claim(id, statement.kind, statement.text, anchors)
            tracked["holds_by"] = "common" if remains.common else "lines"
            for file in dict.fromkeys(anchor["file"] for anchor in anchors):
                text = self._head.file_lines(file)
                tracked["trace"][file] = line_hashes.hash_lines(
                    text[n] for n in remains.lines[file]
                )
            return tracked
        if statement.removal:
            anchors = self._anchorer.for_removal(remains.removed, remains.gaps, topic)
        elif remains.added or not (anchors := self._anchorer.around_gaps(remains.gaps, topic)):
            return None  # Otherwise the whole change was a removal, from code that is still there.
        tracked = new_claim(id, statement.kind, statement.text, anchors)
        tracked["holds_by"] = "absence"
        largest = sorted(remains.removed, key=lambda file: (-len(remains.removed[file]), file))
        tracked["trace"] = {
            file: line_hashes.hash_lines(remains.removed[file]) for file in largest[:3]
        }
        return tracked if largest and not self._head.mostly_present(tracked["trace"]) else None


def _id_text(message: messages.ParsedMessage, quote: str) -> str:
    """Return the text hashed into a claim's id, which new secret patterns must not change."""
    if not message.base:
        return quote
    quotes = [statement.quote for statement in messages.statements(message.base, True)]
    same = [other for other in quotes if redact(other) == redact(redact_base(quote))]
    return next(iter(same or (other for other in quotes if messages.repeats(other, quote))), quote)
