"""Taking one transcript from its cursor to its end, through its adapter and the gates."""

import logging
from collections.abc import Iterable
from dataclasses import asdict
from typing import NamedTuple

from greplica_git.schema.objects import Json, digest
from greplica_git.sessions.attempts import Attempts
from greplica_git.sessions.claude import Claude
from greplica_git.sessions.codex import Codex
from greplica_git.sessions.discovery import Transcript
from greplica_git.sessions.events import Adapter, Event
from greplica_git.sessions.gates import Candidate, Gates, Progress, Withdrawal
from greplica_git.sessions.places import Places
from greplica_git.sessions.reader import Cursor, Reader
from greplica_git.sessions.staging import Staging

log = logging.getLogger(__name__)

ADAPTERS: dict[str, type[Adapter]] = {adapter.agent: adapter for adapter in (Claude, Codex)}
_BATCH = 500  # Candidates held before they are staged.


class Scanned(NamedTuple):
    session: str | None  # None if the file is no agent's transcript.
    size: int  # Bytes read.
    new: list[str]


def scan(transcript: Transcript, staging: Staging, places: Places, *, ours: bool) -> Scanned:
    """With `ours`, the whole file is this repository's, whatever folders its records name."""
    saved = staging.state(transcript.key)
    with Reader(transcript.path, Cursor(*saved.get("cursor", ()))) as reader:
        start = reader.offset
        run = _Run(saved if reader.resumed else {}, places, ours, transcript)
        new: list[str] = []
        for line, record in reader.records():
            run.read(record, line)
            if len(run.found) >= _BATCH:
                # With no stamp, the file counts as changed until its end is reached.
                new += staging.advance(transcript.key, "", run.state(reader.cursor), run.found)
                run.found.clear()
        run.finish()
        new += staging.advance(
            transcript.key, transcript.stamp, run.state(reader.cursor), run.found
        )
    if run.adapter is None and (reader.damaged or ours) and reader.offset > start:
        log.warning("%s holds no Claude Code or Codex records; skipped", transcript.path)
    elif reader.damaged:
        log.warning("%s: skipped %d lines that are not JSON", transcript.path, reader.damaged)
    return Scanned(run.adapter.session if run.adapter else None, reader.offset - start, new)


class _Run:
    def __init__(self, saved: Json, places: Places, ours: bool, transcript: Transcript) -> None:
        self.adapter = ADAPTERS[saved["agent"]](**saved["adapter"]) if "agent" in saved else None
        self.found: list[Candidate | Withdrawal] = []
        self._attempts = Attempts(**saved.get("attempts", {}))
        self._gates = Gates(places, Progress(**saved.get("progress", {})), self._attempts)
        self._places, self._ours = places, ours
        self._unnamed = digest(transcript.path.name.encode(errors="replace").decode())
        self._line = 0

    def read(self, record: Json, line: int) -> None:
        self._line = line
        if self.adapter is None:
            self.adapter = next((a() for a in ADAPTERS.values() if a.recognises(record)), None)
        if self.adapter:
            self._feed(self.adapter, self.adapter.events(record))

    def finish(self) -> None:
        if self.adapter:
            self._feed(self.adapter, self.adapter.flush())

    def state(self, cursor: Cursor) -> Json:
        state = {
            "cursor": cursor,
            "progress": asdict(self._gates.progress),
            "attempts": asdict(self._attempts),
        }
        if self.adapter:
            state |= {"agent": self.adapter.agent, "adapter": asdict(self.adapter)}
        return state

    def _feed(self, adapter: Adapter, events: Iterable[Event]) -> None:
        for event in events:
            adapter.session = adapter.session or self._unnamed
            if self._ours or not adapter.cwd or self._places.holds(adapter.cwd):
                self.found += self._gates.feed(event, adapter, self._line)
