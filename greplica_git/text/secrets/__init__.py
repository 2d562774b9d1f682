"""Replacing secrets in text, before it reaches the disk."""

from greplica_git.text.secrets import base, looks, shapes
from greplica_git.text.secrets.table import REDACTED

__all__ = ["REDACTED", "redact", "redact_base"]

# Replacing a secret can bring another into a rule's reach. The bound keeps the time linear.
_MAX_PASSES = 5


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`. A second call changes nothing."""
    for _ in range(_MAX_PASSES):
        before, text = text, shapes.RULES.redact(base.RULES.redact(text, looks.is_stand_in))
        if text == before:
            break
    return text


def redact_base(text: str) -> str:
    """A redaction that is the same in every release. It is for digests, and not fit to store."""
    return base.RULES.redact(text)
