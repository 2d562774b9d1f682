"""`greplica-git hook run AGENT JOB`. Whatever happens, it is quick and it exits 0."""

import json
import logging
import os
import re
import sys
import threading
from contextlib import suppress

from greplica_git import background
from greplica_git.agents import payloads
from greplica_git.agents.lately import Lately
from greplica_git.agents.products import CURSOR, PRODUCTS
from greplica_git.errors import StoreBusy
from greplica_git.memory import Memory
from greplica_git.schema.objects import Json
from greplica_git.text.words import content_words

DEADLINE = 3.0  # Seconds. Only a fault gets near it.
MAX_PAYLOAD = 32 << 20
MAX_PROMPT = 4000
MAX_CHARACTERS = 9000  # Past 10,000, Claude Code shows a preview instead.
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
    lately: Lately

    def answer(self, agent: str, job: str) -> Json | None:
        product = PRODUCTS[agent]
        event = next(hook.event for hook in product.hooks if hook.job == job)
        payload = json.loads(sys.stdin.buffer.read(MAX_PAYLOAD))
        if payloads.from_cursor(payload) and product is not CURSOR:
            return None  # Cursor runs Claude Code's hooks as well as its own.
        self.memory = Memory(payloads.folder(payload), wait=0)
        ws = self.memory._open()
        self.lately = Lately(ws.store.folder)
        if job == "stop":
            if ws.settings.decisions_session_mining:
                background.start(self.memory.root, "session", "mine")
            return None
        if not (ws.store.folder.exists() or (self.memory.root / ".greplica").exists()):
            return None  # A user-level hook runs in repositories that have no memory too.
        try:
            text = {"start": self._start, "prompt": self._prompt, "edit": self._edit}[job](payload)
        except StoreBusy:
            self._warm()
            return None
        if not text:
            return None
        if product is CURSOR:
            return {"additional_context": wrap(text)}
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": wrap(text)}}

    def give_up(self) -> None:
        """The store survives a kill at any moment, so this one is safe."""
        with suppress(Exception):
            self._warm()
        os._exit(0)

    def _start(self, payload: Json) -> str:
        from greplica_git.agents import guide

        key = payloads.conversation(payload)
        if key and not self.lately.take("start", [key], DEADLINE):
            return ""  # Both the user's hook and the project's ran.
        return _POINTER if guide.cursor_has_it(self.memory.root) else guide.text()

    def _prompt(self, payload: Json) -> str:
        prompt = payload["prompt"][:MAX_PROMPT].encode(errors="replace").decode()
        if _ROUTINE.issuperset(content_words(prompt)):
            return ""
        found = self.memory.context(prompt)
        return found["markdown"] if found["ranked_results"] else ""

    def _edit(self, payload: Json) -> str:
        files = payloads.touched_files(payload, self.memory.root)
        key = payloads.conversation(payload)
        answers = (self._news(file, key, EDIT_BUDGET // len(files)) for file in files)
        return "\n\n".join(filter(None, answers))

    def _news(self, file: str, conversation: str | None, budget: int) -> str:
        """Those of a file's best claims that this conversation has not had."""
        found = self.memory.why(file, limit=EDIT_CLAIMS, budget=budget)
        best = {result["object"]["id"] for result in found["ranked_results"]}
        new = self.lately.take(conversation, best, REPEAT_AFTER) if conversation else best
        if new and new != best:
            found = self.memory.why(file, limit=len(new), budget=budget, skip=best - new)
        return found["markdown"] if new else ""

    def _warm(self) -> None:
        """Let another process bring the graph up to date, for the next hook."""
        if self.lately.take("warm", ["graph"], WARM_EVERY):
            background.start(self.memory.root, "graph", "log")


def wrap(text: str) -> str:
    """Mark text as ours, so that transcript mining never takes it for the user's."""
    inert = _OUR_TAG.sub("&lt;", text.strip())[:MAX_CHARACTERS]
    return f"<greplica-memory>\n{inert}\n</greplica-memory>"
