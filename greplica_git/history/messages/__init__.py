"""Parsing commit messages and pull request descriptions into statements."""

from greplica_git.history.messages.message import ParsedMessage, parse
from greplica_git.history.messages.noise import is_noise
from greplica_git.history.messages.statement import Statement, covers, repeats, statements

__all__ = ["ParsedMessage", "Statement", "covers", "is_noise", "parse", "repeats", "statements"]
