"""A memory for coding agents, mined from git history and checked against the code."""

from typing import TYPE_CHECKING

from greplica_git.schema.errors import GreplicaError, InvalidProposal, StoreBusy

if TYPE_CHECKING:
    from greplica_git.memory import Memory

__all__ = ["GreplicaError", "InvalidProposal", "Memory", "StoreBusy"]


def __getattr__(name: str) -> object:
    """Import `Memory` on first use, so that the CLI can tune the garbage collector first."""
    if name != "Memory":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from greplica_git.memory import Memory

    return Memory


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
