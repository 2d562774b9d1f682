"""Whether words are older than the clone.

Transcripts are found by a path, which another project may have had before this one.
"""

from contextlib import suppress
from datetime import UTC, datetime
from enum import IntEnum

from greplica_git.schema.objects import Json
from greplica_git.sessions.places import Places
from greplica_git.store.staging import Candidate


class Age(IntEnum):
    OURS = 0
    EARLIER = 1  # Said before the clone existed, in a session that went on in it.
    FOREIGN = 2  # Its session had ended by then, so it may be another project's.


def age_of(candidate: Candidate, state: Json, places: Places) -> Age:
    """`state` is its transcript's. One that the user named counts from when it was last written."""
    adapter = state.get("adapter", {})
    began = places.began(adapter.get("cwd", ""))
    ended = state.get("written") or seconds(adapter.get("time", ""))
    said = None if state.get("named") else seconds(candidate["time"])
    if ended and ended < began:
        return Age.FOREIGN
    return Age.EARLIER if said and said < began else Age.OURS


def seconds(time: str) -> float | None:
    """Return a transcript's time as seconds since 1970, or None if it is no time."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(time)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
