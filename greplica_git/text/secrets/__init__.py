"""Redaction of secrets from text before it is written to disk."""

from functools import lru_cache

from greplica_git.text.secrets import base, randomness, shapes
from greplica_git.text.secrets.scanner import REDACTED

__all__ = ["REDACTED", "redact", "redact_base"]

# Replacing a secret can make another one match a rule. The bound keeps the time linear.
_MAX_PASSES = 5


def redact(text: str) -> str:
    """Replace each secret in text with `[REDACTED]`. A second call changes nothing."""
    for _ in range(_MAX_PASSES):
        before = text
        if redact_base(text) != text:
            text = base.RULES.redact(text, randomness.is_placeholder)
        if (text := shapes.RULES.redact(text)) == before:
            break
    return text


@lru_cache(maxsize=1)  # The miner asks for both redactions of each message.
def redact_base(text: str) -> str:
    """Redact with only the rules that no release changes. For digests; not safe to store."""
    return base.RULES.redact(text)
