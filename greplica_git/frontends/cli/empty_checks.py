"""A guard that stops a check from passing only because it had nothing to check."""

import logging
import os

from greplica_git.frontend_memory import CommandMemory
from greplica_git.schema.errors import GreplicaError

log = logging.getLogger(__name__)


def complain_if_empty(memory: CommandMemory, *, authored: bool) -> None:
    """Raise in CI, or else warn, if there is nothing to check. `authored` ignores mined claims."""
    if fault := memory.nothing_to_check(authored=authored):
        if os.environ.get("CI", "").lower() not in ("", "0", "false"):
            raise GreplicaError(fault)
        log.warning("%s", fault)
