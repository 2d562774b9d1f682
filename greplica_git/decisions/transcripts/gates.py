"""Detection of candidate decisions: requests, corrections, choices, dead ends and silent ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from greplica_git.agents import events
from greplica_git.agents.events import MAX_SAVED_ITEMS, Adapter, Delivery, TranscriptEvent
from greplica_git.decisions.transcripts import sentence_kinds, turns
from greplica_git.decisions.transcripts.attempts import MAX_COMMAND_CHARS, CommandTracker, DeadEnd
from greplica_git.decisions.transcripts.path_mapping import TranscriptPaths
from greplica_git.decisions.transcripts.sentence_kinds import DetectedDecision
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
GateOutput = DecisionCandidate | CandidateWithdrawal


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
    stopped: Delivery | None = None
    asked: list[str] = field(default_factory=list)  # The gist of the user's latest message.
    touched: list[FileTouch] = field(default_factory=list)
    open: list[DecisionCandidate] = field(default_factory=list)  # Later edits may be about these.
    earlier: list[list[str]] = field(default_factory=list)  # The gists of the last decisions.
    said: list[SessionTurn] = field(default_factory=list)  # Each speaker's latest turn.


class Gates:
    """A state machine that turns one transcript's events into candidate decisions."""

    def __init__(self, agent: str, adapter: Adapter, mapper: TranscriptPaths, saved: Json) -> None:
        self.progress = GateState(**saved.get("progress", {}))
        self.attempts = CommandTracker(**saved.get("attempts", {}))
        self.agent, self.adapter, self._mapper, self._line = agent, adapter, mapper, 0
        vars(adapter).update(saved.get("adapter", {}))

    def dump_state(self) -> Json:
        """Return the state to pass as `saved` when a later run resumes."""
        parts = {"progress": self.progress, "attempts": self.attempts, "adapter": self.adapter}
        return {"agent": self.agent} | {name: vars(part) for name, part in parts.items()}

    def feed(self, event: TranscriptEvent, line: int) -> Iterator[GateOutput]:
        """Yield an event's candidates. One is yielded again whenever it gains a file or a turn."""
        state, self._line = self.progress, line
        match event:
            case events.Prompt():
                yield from self._prompt(event)
            case events.Reply():
                state.worked = True
                yield from self._reply(event.text)
            case events.EditAttempt():
                yield from self._touch(event.path, event.hints, event.change, edited=True)
            case events.FileRead():
                yield from self._touch(event.path, [], "", edited=False)
            case events.ShellCommand():
                state.worked, state.step = True, state.step + 1
                self.attempts.start(event.call, redact(event.text)[:MAX_COMMAND_CHARS])
            case events.ToolResult():
                if dead_end := self.attempts.finish(event.call, event.outcome):
                    yield self._candidate(_describe_workaround(dead_end), "agent")
            case events.Interrupt():
                state.stopped = state.stopped or event.delivery
            case events.Rollback() if event.turns > 0:
                state.open = []
                state.turn = max(0, state.turn - event.turns)
                yield CandidateWithdrawal(state.turn + 1)

    def _prompt(self, prompt: events.Prompt) -> Iterator[DecisionCandidate]:
        state, delivery = self.progress, prompt.delivery
        passages = self._passages(redact(prompt.text))
        if delivery == "prompt":
            state.turn += 1
        if not passages:
            return
        if delivery == "prompt":
            delivery, state.open, state.edited = state.stopped or delivery, [], False
        state.stopped = None
        state.asked = sorted(unsigned(gist(" ".join(passages)[:1000])))
        state.touched = [t for t in state.touched if state.turn - t["turn"] <= _RECENT_TURNS]
        before = state.said
        for found in self._detect(passages, delivery):
            state.said = [*before, turns.make_turn("user", "\n".join(passages), found.quote)]
            candidate = self._candidate(found, "user")
            state.open = [*state.open[-MAX_SAVED_ITEMS:], candidate]
            if self._should_stage(candidate):
                yield candidate
        state.said = turns.with_latest(before, turns.make_turn("user", "\n".join(passages)))

    def _passages(self, text: str) -> list[str]:
        return typed_passages(text)

    def _detect(self, passages: list[str], delivery: Delivery) -> list[DetectedDecision]:
        return sentence_kinds.read_message(passages, delivery, follows_work=self.progress.worked)

    def _should_stage(self, candidate: DecisionCandidate) -> bool:
        """Return whether to stage a candidate yet. An untagged choice needs nearby file use."""
        return bool(candidate["gate"] != "choice" or candidate["tags"] or candidate["before"])

    def _reply(self, text: str) -> Iterator[DecisionCandidate]:
        state, text = self.progress, redact(text)
        if not text.strip():
            return
        before = state.said
        for candidate in state.open:
            if turns.add_reply(candidate, text) and self._should_stage(candidate):
                yield candidate
        yield from self._decided(text)
        state.said = turns.with_latest(before, turns.make_turn("agent", text, text[-80:]))

    def _decided(self, text: str) -> Iterator[DecisionCandidate]:
        """Yield the decisions that the agent states in a reply without having been asked."""
        state, before = self.progress, self.progress.said
        for found in sentence_kinds.read_reply(text):
            if found.gate == "dead_end":
                self.attempts.announce(found.quote)
            elif not self._was_asked_for(found):
                state.said = turns.with_latest(before, turns.make_turn("agent", text, found.quote))
                candidate = self._candidate(found, "agent")
                if all(other["id"] != candidate["id"] for other in state.open):
                    state.open = [*state.open[-MAX_SAVED_ITEMS:], candidate]
                    # Words that no edit is near decide nothing about the code.
                    if state.edited:
                        yield candidate

    def _was_asked_for(self, found: DetectedDecision) -> bool:
        words = unsigned(gist(found.what))
        return len(words.intersection(self.progress.asked)) >= 0.8 * len(words)

    def _touch(
        self, path: str, hints: list[str], change: str, *, edited: bool
    ) -> Iterator[DecisionCandidate]:
        state = self.progress
        state.worked, state.step = True, state.step + 1
        file = self._mapper.relative(path, self.adapter.cwd)
        if file is None:
            return
        touch = FileTouch(file=file, edited=edited, hints=hints, turn=state.turn)
        others = [t for t in state.touched if t["file"] != file]
        known = next((t for t in state.touched if t["file"] == file), touch)
        if edited or not known["edited"]:
            # A burst of reading must not push the edited files out.
            state.touched = sorted([touch, *others], key=lambda t: not t["edited"])[:MAX_FILES]
        if not edited:
            return
        state.edited = True
        earliest = state.step - _MAX_CALLS_BEFORE_EDIT
        state.open = [c for c in state.open if c["by"] == "user" or c["step"] >= earliest]
        for candidate in state.open:
            after = candidate["after"]
            if len(after) < MAX_FILES and all(t["file"] != file for t in after):
                after.append(touch)
                is_tracked = self._mapper.is_tracked(file, self.adapter.cwd)
                turns.add_edit(candidate, file, change if is_tracked else None)
                yield candidate

    def _candidate(
        self, found: DetectedDecision, by: Literal["user", "agent"]
    ) -> DecisionCandidate:
        adapter, state = self.adapter, self.progress
        said = " ".join(found.quote.split())
        candidate = DecisionCandidate(
            id=f"c-{digest(adapter.session, by, said)}",
            gate=found.gate,
            by=by,
            quote=found.quote,
            what=found.what,
            alternatives=sentence_kinds.alternatives_in(found.what),
            tags=list(dict.fromkeys([*found.tags, *self._reversal(found)])),
            durable=found.durable,
            before=list(state.touched),
            after=[],
            agent=self.agent,
            session=adapter.session,
            branch="" if adapter.branch == "HEAD" else adapter.branch,
            time=adapter.time,
            line=self._line,
            turn=state.turn,
            step=state.step,
            turns=list(state.said),
            marks=[digest(mark, by, said, length=16) for mark in (adapter.session, *adapter.marks)],
        )
        if why := sentence_kinds.reason_in(found.quote):
            candidate["why"] = why
        return candidate

    def _reversal(self, found: DetectedDecision) -> list[str]:
        """Return the "reversal" tag if a correction opposes an earlier decision on the topic."""
        words, earlier = gist(found.what), [*map(frozenset, self.progress.earlier)]
        if found.durable:
            self.progress.earlier = [*self.progress.earlier[-MAX_SAVED_ITEMS:], sorted(words)]
        against = (old for old in earlier if are_opposed(words, old))
        reverses = any(len(unsigned(words) & unsigned(old)) >= 2 for old in against)
        return ["reversal"] if reverses and found.gate == "correction" else []


def _describe_workaround(dead_end: DeadEnd) -> DetectedDecision:
    failed, worked, pivot = dead_end
    what = f"`{failed}` kept failing. {pivot}" if pivot else f"`{failed}` fails; `{worked}` works."
    # With the same program and nothing said, the agent most likely just narrowed or fixed the run.
    changed = worked.split()[0] != failed.split()[0] or len(gist(pivot)) > 3
    durable = changed and len(failed + worked) <= _MAX_REUSABLE_COMMAND_CHARS
    return DetectedDecision("dead_end", pivot or worked, what, ["dead_end"], durable)
