"""Commits that say nothing about the code."""

from collections.abc import Sequence

from greplica_git.ingest.messages.message import Message


def is_noise(message: Message, author: str, email: str, paths: Sequence[str]) -> bool:
    """Whether a bot made it, or it is a release, a lockfile update or a reformatting."""
    return "[bot]" in author + email or message.type in ("release", "style")
