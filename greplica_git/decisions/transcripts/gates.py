"""Detection of candidate decisions: requests, corrections, choices, dead ends and silent ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from greplica_git.agents import events
from greplica_git.agents.events import MAX_SAVED_ITEMS, Adapter, Manner, TranscriptEvent
from greplica_git.decisions.transcripts import turns
from greplica_git.decisions.transcripts.attempts import MAX_COMMAND_CHARS, CommandTracker, DeadEnd
from greplica_git.decisions.transcripts.path_mapping import TranscriptPaths
from greplica_git.decisions.transcripts.sentence_kinds import (
    DetectedDecision,
    alternatives_in,
    read_message,
    read_reply,
    reason_in,
)
from greplica_git.decisions.transcripts.typed_text import typed_passages
from greplica_git.schema.objects import Json, digest
from greplica_git.schema.results import SessionTurn
from greplica_git.store.staging import CandidateWithdrawal, DecisionCandidate, FileTouch
from greplica_git.text.gist import are_opposed, gist, unsigned
from greplica_git.text.secrets import redact

MAX_FILES = 5
_RECENT_TURNS = 2  # For how long a touched file stays relevant.
_MAX_CALLS_BEFORE_EDIT = 12  # Tool calls between an agent's words and the edit that they are about.
_MAX_REUSABLE_COMMAND_CHARS = 160  # Longer commands were written for one occasion.


def files_of(candidate: DecisionCandidate) -> list[str]:
    """Return the files touched around a candidate, edited ones first."""
    touches = sorted([*candidate["before"], *candidate["after"]], key=lambda t: not t["edited"])
    return list(dict.fromkeys(touch["file"] for touch in touches))[:MAX_FILES]


@dataclass
class GateState:
    """The bounded state that the gates keep of earlier events, saved with a transcript's cursor."""

    turn: int = 0
    step: int = 0
    edited: bool = False  # In this turn.
    worked: bool = False
    stopped: Manner | None = None
    asked: list[str] = field(default_factory=list)  # The gist of the user's latest message.
    touched: list[FileTouch] = field(default_factory=list)
    open: list[DecisionCandidate] = field(default_factory=list)  # Later edits may be about these.
    earlier: list[list[str]] = field(default_factory=list)  # The gists of the last decisions.
    # The latest of the user and of the agent.
    said: list[SessionTurn] = field(default_factory=list)


class Gates:
    """A state machine that turns one transcript's events into candidate decisions."""

    def __init__(self, agent: str, source: Adapter, places: TranscriptPaths, saved: Json) -> None:
        self.progress = GateState(**saved.get("progress", {}))
        self.attempts = CommandTracker(**saved.get("attempts", {}))
        self.agent, self.source, self._places, self._line = agent, source, places, 0
        vars(source).update(saved.get("adapter", {}))

    def state(self) -> Json:
        """Return the state to pass as `saved` when a later run resumes."""
        parts = {"progress": self.progress, "attempts": self.attempts, "adapter": self.source}
        return {"agent": self.agent} | {name: vars(part) for name, part in parts.items()}

    def feed(
        self, event: TranscriptEvent, line: int
    ) -> Iterator[DecisionCandidate | CandidateWithdrawal]:
        """Yield an event's candidates. One is yielded again whenever it gains a file or a turn."""
        now, self._line = self.progress, line
        match event:
            case events.Prompt():
                yield from self._prompt(event)
            case events.Reply():
                now.worked = True
                yield from self._reply(event.text)
            case events.EditAttempt():
                yield from self._touch(event.path, event.hints, event.change, edited=True)
            case events.FileRead():
                yield from self._touch(event.path, [], "", edited=False)
            case events.ShellCommand():
                now.worked, now.step = True, now.step + 1
                self.attempts.start(event.call, redact(event.text)[:MAX_COMMAND_CHARS])
            case events.ToolResult():
                if dead_end := self.attempts.finish(event.call, event.outcome):
                    yield self._candidate(_describe_workaround(dead_end), "agent")
            case events.Interrupt():
                now.stopped = now.stopped or event.manner
            case events.Rollback() if event.turns > 0:
                now.open = []
                now.turn = max(0, now.turn - event.turns)
                yield CandidateWithdrawal(now.turn + 1)

    def _prompt(self, prompt: events.Prompt) -> Iterator[DecisionCandidate]:
        now, manner = self.progress, prompt.manner
        passages = self._passages(redact(prompt.text))
        if manner == "prompt":
            now.turn += 1
        if not passages:
            return
        if manner == "prompt":
            manner, now.open, now.edited = now.stopped or manner, [], False
        now.stopped = None
        now.asked = sorted(unsigned(gist(" ".join(passages)[:1000])))
        now.touched = [t for t in now.touched if now.turn - t["turn"] <= _RECENT_TURNS]
        before = now.said
        for reading in self._readings(passages, manner):
            now.said = [*before, turns.make_turn("user", "\n".join(passages), reading.quote)]
            candidate = self._candidate(reading, "user")
            now.open = [*now.open[-MAX_SAVED_ITEMS:], candidate]
            if self._should_stage(candidate):
                yield candidate
        now.said = turns.with_latest(before, turns.make_turn("user", "\n".join(passages)))

    def _passages(self, text: str) -> list[str]:
        return typed_passages(text)

    def _readings(self, passages: list[str], manner: Manner) -> list[DetectedDecision]:
        return read_message(passages, manner, follows_work=self.progress.worked)

    def _should_stage(self, candidate: DecisionCandidate) -> bool:
        """Return whether to stage a candidate yet. An untagged choice needs nearby file use."""
        return bool(candidate["gate"] != "choice" or candidate["tags"] or candidate["before"])

    def _reply(self, text: str) -> Iterator[DecisionCandidate]:
        now, text = self.progress, redact(text)
        if not text.strip():
            return
        before = now.said
        for candidate in now.open:
            if turns.add_reply(candidate, text) and self._should_stage(candidate):
                yield candidate
        yield from self._decided(text)
        now.said = turns.with_latest(before, turns.make_turn("agent", text, text[-80:]))

    def _decided(self, text: str) -> Iterator[DecisionCandidate]:
        """Yield the decisions that the agent states in a reply without having been asked."""
        now, before = self.progress, self.progress.said
        for reading in read_reply(text):
            if reading.gate == "dead_end":
                self.attempts.announce(reading.quote)
            elif not self._was_asked_for(reading):
                now.said = turns.with_latest(before, turns.make_turn("agent", text, reading.quote))
                candidate = self._candidate(reading, "agent")
                if all(other["id"] != candidate["id"] for other in now.open):
                    now.open = [*now.open[-MAX_SAVED_ITEMS:], candidate]
                    # Words that no edit is near decide nothing about the code.
                    if now.edited:
                        yield candidate

    def _was_asked_for(self, reading: DetectedDecision) -> bool:
        words = unsigned(gist(reading.what))
        return len(words.intersection(self.progress.asked)) >= 0.8 * len(words)

    def _touch(
        self, path: str, hints: list[str], change: str, *, edited: bool
    ) -> Iterator[DecisionCandidate]:
        now = self.progress
        now.worked, now.step = True, now.step + 1
        file = self._places.relative(path, self.source.cwd)
        if file is None:
            return
        touch = FileTouch(file=file, edited=edited, hints=hints, turn=now.turn)
        others = [t for t in now.touched if t["file"] != file]
        known = next((t for t in now.touched if t["file"] == file), touch)
        if edited or not known["edited"]:
            # A burst of reading must not push the edited files out.
            now.touched = sorted([touch, *others], key=lambda t: not t["edited"])[:MAX_FILES]
        if not edited:
            return
        now.edited = True
        now.open = [
            c
            for c in now.open
            if c["by"] == "user" or now.step - c["step"] <= _MAX_CALLS_BEFORE_EDIT
        ]
        for candidate in now.open:
            after = candidate["after"]
            if len(after) < MAX_FILES and all(t["file"] != file for t in after):
                after.append(touch)
                is_tracked = self._places.is_tracked(file, self.source.cwd)
                turns.add_edit(candidate, file, change if is_tracked else None)
                yield candidate

    def _candidate(
        self, reading: DetectedDecision, by: Literal["user", "agent"]
    ) -> DecisionCandidate:
        source, now = self.source, self.progress
        said = " ".join(reading.quote.split())
        candidate = DecisionCandidate(
            id=f"c-{digest(source.session, by, said)}",
            gate=reading.gate,
            by=by,
            quote=reading.quote,
            what=reading.what,
            alternatives=alternatives_in(reading.what),
            tags=list(dict.fromkeys([*reading.tags, *self._reversal(reading)])),
            durable=reading.durable,
            before=list(now.touched),
            after=[],
            agent=self.agent,
            session=source.session,
            branch="" if source.branch == "HEAD" else source.branch,
            time=source.time,
            line=self._line,
            turn=now.turn,
            step=now.step,
            turns=list(now.said),
            marks=[digest(mark, by, said, length=16) for mark in (source.session, *source.marks)],
        )
        if why := reason_in(reading.quote):
            candidate["why"] = why
        return candidate

    def _reversal(self, reading: DetectedDecision) -> list[str]:
        """Return the "reversal" tag if a correction opposes an earlier decision on the topic."""
        words, earlier = gist(reading.what), [*map(frozenset, self.progress.earlier)]
        if reading.durable:
            self.progress.earlier = [*self.progress.earlier[-MAX_SAVED_ITEMS:], sorted(words)]
        against = (old for old in earlier if are_opposed(words, old))
        reverses = any(len(unsigned(words) & unsigned(old)) >= 2 for old in against)
        return ["reversal"] if reverses and reading.gate == "correction" else []


def _describe_workaround(dead_end: DeadEnd) -> DetectedDecision:
    failed, worked, pivot = dead_end
    what = f"`{failed}` kept failing. {pivot}" if pivot else f"`{failed}` fails; `{worked}` works."
    # With the same program and nothing said, the agent most likely just narrowed or fixed the run.
    changed = worked.split()[0] != failed.split()[0] or len(gist(pivot)) > 3
    durable = changed and len(failed + worked) <= _MAX_REUSABLE_COMMAND_CHARS
    return DetectedDecision("dead_end", pivot or worked, what, ["dead_end"], durable)
