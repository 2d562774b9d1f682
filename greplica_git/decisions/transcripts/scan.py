"""Scanning of one transcript, from its saved cursor to its end, for candidate decisions."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from greplica_git.agents import all_agents
from greplica_git.agents.events import Adapter, TranscriptEvent
from greplica_git.decisions.transcripts.discovery import TranscriptFile
from greplica_git.decisions.transcripts.gates import GateOutput, Gates
from greplica_git.decisions.transcripts.path_mapping import TranscriptPaths
from greplica_git.decisions.transcripts.transcript_reader import TranscriptCursor, TranscriptReader
from greplica_git.schema.objects import Json, digest
from greplica_git.store.staging import StagingDb
from greplica_git.system.logs import log
from greplica_git.text.counts import counted

_CANDIDATES_PER_WRITE = 500


class TranscriptScan(NamedTuple):
    session: str | None  # None if the file is no agent's transcript.
    size: int  # Bytes read.
    new: list[str]  # The ids of the newly staged candidates.


def scan(
    transcript: TranscriptFile,
    staging: StagingDb,
    mapper: TranscriptPaths,
    *,
    ours: bool,
    gates_for: Callable[[str, Adapter, TranscriptPaths, Json], Gates] = Gates,
) -> TranscriptScan:
    """Stage a transcript's new candidates. With `ours`, take records whatever folder they name."""
    adapters = {agent.name: agent.adapter for agent in all_agents() if agent.adapter}
    unnamed = digest(transcript.path.name.encode(errors="replace").decode())
    key, saved = transcript.key, staging.state(transcript.key)

    def gated(gates: Gates, events: Iterable[TranscriptEvent], line: int) -> Iterator[GateOutput]:
        for event in events:
            gates.adapter.session = gates.adapter.session or unnamed
            if ours or not gates.adapter.cwd or mapper.holds(gates.adapter.cwd):
                yield from gates.feed(event, line)

    def state(reader: TranscriptReader, gates: Gates | None) -> Json:
        # A database of many sessions is written for as long as any of them goes on.
        is_one_of_many = transcript.packed and transcript.packed.id
        written = {} if is_one_of_many else {"written": transcript.written_at(), "named": ours}
        return {"cursor": reader.cursor, **written, **(gates.dump_state() if gates else {})}

    cursor = TranscriptCursor(*saved.get("cursor", ()))
    with TranscriptReader(transcript.path, transcript.open, cursor) as reader:
        start, line, gates = reader.offset, 0, None
        if reader.resumed and (name := saved.get("agent")) in adapters:
            gates = gates_for(name, adapters[name](), mapper, saved)
        found, new = list[GateOutput](), list[str]()
        for line, record in reader.records():
            if not gates:
                name = next((n for n, one in adapters.items() if one.recognises(record)), None)
                if name:
                    gates = gates_for(name, adapters[name](), mapper, {})
                    gates.adapter.cwd = gates.adapter.folder_of(transcript.path)
            if gates:
                found += gated(gates, gates.adapter.read(record), line)
            if len(found) >= _CANDIDATES_PER_WRITE:
                # With no stamp, the file counts as changed until its end is reached.
                new += staging.advance(key, "", state(reader, gates), found)
                found.clear()
        if gates:
            found += gated(gates, gates.adapter.flush(), line)
        new += staging.advance(key, transcript.stamp, state(reader, gates), found)
    if not gates and (reader.damaged or ours) and reader.offset > start:
        titles = " or ".join(agent.title for agent in all_agents() if agent.adapter)
        log.warning("%s holds no %s records; skipped", transcript.path, titles)
    elif reader.damaged:
        lines = counted(reader.damaged, "line that is", "lines that are")
        log.warning("%s: skipped %s not JSON", transcript.path, lines)
    return TranscriptScan(gates.adapter.session if gates else None, reader.offset - start, new)
