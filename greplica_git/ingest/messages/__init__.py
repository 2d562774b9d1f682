"""Parsing commit messages and pull request descriptions into statements."""

from greplica_git.ingest.messages.message import Message, parse
from greplica_git.ingest.messages.noise import is_noise
from greplica_git.ingest.messages.statement import Statement, covers, repeats, statements

__all__ = ["Message", "Statement", "covers", "is_noise", "parse", "repeats", "statements"]
