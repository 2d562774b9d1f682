"""The exceptions that callers may catch."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from greplica_git.schema.results import ValidationResult

DISK_ADVICE = "free some space or fix its permissions"


class GreplicaError(Exception):
    """An operation failed. The message is one line: the cause, then how to fix it."""


class StoreBusy(GreplicaError):
    """Another process held the store for longer than the caller would wait."""


class StoreUnwritable(GreplicaError):
    """A file of the store could not be written, as on a full or a read-only disk."""


class ChangedSinceShown(GreplicaError):
    """A person acted on something that has changed since it was shown to them."""


class InvalidProposal(GreplicaError):
    """A proposal was refused. `report` is what `Memory.validate` returns for it."""

    def __init__(self, report: "ValidationResult") -> None:
        first = report["errors"][0]
        super().__init__(f"refused: {first['path']}: {first['message']}")
        self.report = report
