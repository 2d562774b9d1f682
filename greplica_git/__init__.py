"""A memory for coding agents, mined from git history and checked against the code."""

from greplica_git.errors import GreplicaError, InvalidProposal, StoreBusy
from greplica_git.memory import Memory

__all__ = ["GreplicaError", "InvalidProposal", "Memory", "StoreBusy"]
