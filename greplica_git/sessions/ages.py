"""Detection of candidate decisions that predate the clone.

Transcripts are matched by path, and another project may have had that path before this one.
"""

from contextlib import suppress
from datetime import UTC, datetime
from enum import IntEnum

from greplica_git.schema.objects import Json
from greplica_git.sessions.places import Places
from greplica_git.store.staging import Candidate


class Age(IntEnum):
    """When a candidate was said, relative to the creation of the clone."""

    OURS = 0
    EARLIER = 1  # Said before the clone existed, in a session that went on in it.
    FOREIGN = 2  # Its session had ended by then, so it may be another project's.


def age_of(candidate: Candidate, state: Json, places: Places) -> Age:
    """Return a candidate's age, given its transcript's saved `state`.

    A transcript that the user named explicitly is dated by when its file was last written.
    """
    adapter = state.get("adapter", {})
    began = places.began(adapter.get("cwd", ""))
    ended = state.get("written") or seconds(adapter.get("time", ""))
    said = None if state.get("named") else seconds(candidate["time"])
    if ended and ended < began:
        return Age.FOREIGN
    return Age.EARLIER if said and said < began else Age.OURS


def seconds(time: str) -> float | None:
    """Parse an ISO timestamp into seconds since the epoch, or return None if it is invalid."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(time)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
