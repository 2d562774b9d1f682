"""Detection of candidate decisions that predate the clone.

Transcripts are matched by path, and another project may have had that path before this one.
"""

from contextlib import suppress
from datetime import UTC, datetime
from enum import IntEnum

from greplica_git.decisions.transcripts.path_mapping import TranscriptPaths
from greplica_git.schema.objects import Json
from greplica_git.store.staging import DecisionCandidate


class CandidateAge(IntEnum):
    """When a candidate was said, relative to the creation of the clone."""

    OURS = 0
    EARLIER = 1  # Said before the clone existed, in a session that went on in it.
    FOREIGN = 2  # Its session had ended by then, so it may be another project's.


def age_of(candidate: DecisionCandidate, state: Json, mapper: TranscriptPaths) -> CandidateAge:
    """Return a candidate's age, given its transcript's saved `state`.

    A transcript that the user named explicitly is dated by when its file was last written.
    """
    adapter = state.get("adapter", {})
    began = mapper.began(adapter.get("cwd", ""))
    ended = state.get("written") or parse_timestamp(adapter.get("time", ""))
    said = None if state.get("named") else parse_timestamp(candidate["time"])
    if ended and ended < began:
        return CandidateAge.FOREIGN
    return CandidateAge.EARLIER if said and said < began else CandidateAge.OURS


def parse_timestamp(time: str) -> float | None:
    """Parse an ISO timestamp into seconds since the epoch, or return None if it is invalid."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(time)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
