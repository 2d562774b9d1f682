"""What a message states, as sentences that stand alone."""

import re
from typing import NamedTuple

from greplica_git.ingest.messages.message import Message
from greplica_git.schema.objects import ClaimKind


class Statement(NamedTuple):
    kind: ClaimKind
    text: str
    quote: str  # One unbroken span of the message, word for word but for secrets.
    names: tuple[str, ...]  # Identifiers and paths that it mentions, the subject's first.
    removal: bool  # Its point is that something is gone, so it needs no surviving lines.


def statements(message: Message) -> list[Statement]:
    """The main statement first. Most messages give one or none, and none gives more than three."""
    if message.type in ("chore", "docs", "test", "ci") or len(message.summary.split()) < 3:
        return []
    names = tuple(re.findall(r"`([^`]+)`", message.summary))
    kind: ClaimKind = "insight" if message.is_fix else "fact"
    removal = message.summary.lower().startswith("remove")
    return [Statement(kind, message.summary, message.subject, names, removal)]
