"""`greplica-git hook run AGENT JOB`. Whatever happens, it is quick and it exits 0."""

import json
import logging
import os
import re
import sys
import threading
from contextlib import suppress

from greplica_git import background
from greplica_git.agents import AGENTS, Agent, load
from greplica_git.errors import StoreBusy
from greplica_git.memory import Memory
from greplica_git.schema.objects import Json
from greplica_git.text.words import content_words

DEADLINE = 3.0  # Seconds. Only a fault gets near it.
MAX_PAYLOAD = 32 << 20
MAX_PROMPT = 4000
MAX_FILES = 3
MAX_CHARACTERS = 9000  # Past 10,000, an agent may show a preview instead.
EDIT_CLAIMS = 5  # Per file.
EDIT_BUDGET = 700  # Tokens, for all the files of one edit.
REPEAT_AFTER = 30 * 60  # By then a compaction may have dropped the claims.
WARM_EVERY = 60

_OUR_TAG = re.compile(r"<(?=[\s/]{0,20}greplica-memory)", re.IGNORECASE)
# A prompt made of these alone names no task, though any history has claims that match it.
_ROUTINE = frozenset(
    content_words(
        "ahead all amend branch build change changes check code commit continue done file files "
        "fine fix go good great lgtm lint looks merge next ok okay pr proceed push rebase retry "
        "review run stop sure test tests thank thanks try undo work works yeah yep yes"
    )
)
_POINTER = (
    "This repository has a greplica-git memory. Its `context` tool gives what is known about a "
    "task, and `recall` gives the decisions that people approved or rejected."
)


def run(words: list[str]) -> int:
    if os.environ.get("GREPLICA_NESTED"):  # The agent is one that we started, to distill.
        return 0
    logging.getLogger("greplica_git").addHandler(logging.NullHandler())
    call = _Call()
    deadline = threading.Timer(DEADLINE, call.give_up)
    deadline.start()
    try:
        with suppress(Exception, KeyboardInterrupt):
            if answer := call.answer(*words):
                _send(answer)
    finally:
        deadline.cancel()
    return 0


def _send(answer: Json) -> None:
    try:
        print(json.dumps(answer), flush=True)
    except OSError:
        os._exit(0)  # The agent has gone. A normal exit would flush again, and fail.


class _Call:
    memory: Memory
    agent: Agent

    def answer(self, name: str, job: str) -> Json | None:
        payload = json.loads(sys.stdin.buffer.read(MAX_PAYLOAD))
        if any(mark in payload for mark in AGENTS.values() if mark and mark != AGENTS[name]):
            return None  # The caller is another agent, which runs its own hooks too.
        self.agent = load(name)
        hook = next(hook for hook in self.agent.hooks if hook.job == job)
        self.memory = Memory(self.agent.working_folder(payload), wait=0)
        if job == "stop":
            if self.memory._mines_sessions():
                background.start(self.memory.root, "session", "mine")
            return None
        if not (notes := self.memory._hook_notes()):
            return None  # A user-level hook runs in repositories that have no memory too.
        self.notes = notes
        try:
            text = {"start": self._start, "prompt": self._prompt, "edit": self._edit}[job](payload)
        except StoreBusy:
            self._warm()
            return None
        return self.agent.answer(hook, wrap(text)) if text else None

    def give_up(self) -> None:
        """The store survives a kill at any moment, so this one is safe."""
        with suppress(Exception):
            self._warm()
        os._exit(0)

    def _start(self, payload: Json) -> str:
        from greplica_git.agents import guide

        key = self.agent.conversation(payload)
        if key and not self.notes.take("start", [key], DEADLINE):
            return ""  # Both the user's hook and the project's ran.
        return _POINTER if self.agent.has_guide(self.memory.root) else guide.text()

    def _prompt(self, payload: Json) -> str:
        prompt = self.agent.prompt(payload)[:MAX_PROMPT].encode(errors="replace").decode()
        if _ROUTINE.issuperset(content_words(prompt)):
            return ""
        found = self.memory.context(prompt)
        return found["markdown"] if found["ranked_results"] else ""

    def _edit(self, payload: Json) -> str:
        folder, root = self.agent.working_folder(payload), self.memory.root
        names = dict.fromkeys(self.agent.touched_files(payload))
        paths = ((folder / name.strip()).resolve() for name in names)
        found = [path for path in paths if path.is_relative_to(root) and path.is_file()]
        files = [path.relative_to(root).as_posix() for path in found[:MAX_FILES]]
        key = self.agent.conversation(payload)
        answers = (self._news(file, key, EDIT_BUDGET // len(files)) for file in files)
        return "\n\n".join(filter(None, answers))

    def _news(self, file: str, conversation: str | None, budget: int) -> str:
        """Those of a file's best claims that this conversation has not had."""
        found = self.memory.why(file, limit=EDIT_CLAIMS, budget=budget)
        best = {result["object"]["id"] for result in found["ranked_results"]}
        new = self.notes.take(conversation, best, REPEAT_AFTER) if conversation else best
        if new and new != best:
            found = self.memory.why(file, limit=len(new), budget=budget, skip=best - new)
        return found["markdown"] if new else ""

    def _warm(self) -> None:
        """Let another process bring the graph up to date, for the next hook."""
        if self.notes.take("warm", ["graph"], WARM_EVERY):
            background.start(self.memory.root, "graph", "log")


def wrap(text: str) -> str:
    """Mark text as ours, so that transcript mining never takes it for the user's."""
    inert = _OUR_TAG.sub("&lt;", text.strip())[:MAX_CHARACTERS]
    return f"<greplica-memory>\n{inert}\n</greplica-memory>"
