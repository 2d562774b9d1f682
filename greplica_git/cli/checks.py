"""A check that had nothing to look at must not pass for one that found nothing."""

import logging
import os

from greplica_git.errors import GreplicaError
from greplica_git.memory import Memory

log = logging.getLogger(__name__)


def vouch(memory: Memory, *, authored: bool) -> None:
    """Fails in CI, and warns elsewhere. With `authored`, mined claims do not count."""
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    if fault := memory._nothing_to_check(authored=authored):
        if in_ci:
            raise GreplicaError(fault)
        log.warning("%s", fault)
