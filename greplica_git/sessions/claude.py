"""Claude Code transcripts."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from greplica_git.schema.objects import Json
from greplica_git.sessions.events import (
    Adapter,
    Command,
    Edit,
    Event,
    Interrupt,
    Prompt,
    Read,
    Reply,
    Result,
    Rollback,
    as_list,
    as_object,
    as_text,
    hints_of,
    texts,
)
from greplica_git.text.secrets import redact

_RECORDS = ("user", "assistant", "attachment", "queue-operation")
_MACHINE_FLAGS = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_INTERRUPT = "[Request interrupted by user"
_REJECTIONS = ("The user doesn't want to proceed with this", "Permission for this tool use was")
_CANCELLED = "<tool_use_error>Sibling tool call errored"
_REMEMBERED = 20


@dataclass
class Claude(Adapter):
    agent = "claude"
    queue: list[str] = field(default_factory=list)
    # The parent and the id of the latest prompts. A second child of one parent is a rewind.
    prompts: list[list[str]] = field(default_factory=list)

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") in _RECORDS

    def events(self, record: Json) -> Iterator[Event]:
        if not self.recognises(record):
            return
        self._locate(record)
        match record["type"]:
            case "assistant":
                yield from _assistant(record)
            case "user":
                yield from self._user(record)
            case "attachment":
                yield from _attachment(record)
            case _:
                yield from self._queue(record)

    def _locate(self, record: Json) -> None:
        self.session = as_text(record.get("sessionId")) or self.session
        self.cwd = as_text(record.get("cwd")) or self.cwd
        self.branch = as_text(record.get("gitBranch", self.branch))
        time = as_text(record.get("timestamp"))
        self.time = time or self.time
        original = as_text(as_object(record.get("forkedFrom")).get("messageUuid"))
        self.marks = [mark for mark in (time, as_text(record.get("uuid")), original) if mark]

    def _user(self, record: Json) -> Iterator[Event]:
        content = as_object(record.get("message")).get("content")
        human = _is_human(record)
        for block in map(as_object, as_list(content)):
            if block.get("type") == "tool_result":
                yield from _result(block, human)
        if not human:
            return
        yield from _answers(as_object(record.get("toolUseResult")))
        parts = texts(content)
        if any(part.startswith(_INTERRUPT) for part in parts):
            yield Interrupt()
        if typed := [part for part in parts if not part.startswith(_INTERRUPT)]:
            yield from self._rewind(record)
            yield Prompt("\n\n".join(typed))

    def _rewind(self, record: Json) -> Iterator[Rollback]:
        parent, own = as_text(record.get("parentUuid")), as_text(record.get("uuid"))
        for position, (earlier_parent, earlier) in enumerate(self.prompts):
            if parent and parent == earlier_parent and own != earlier:
                yield Rollback(len(self.prompts) - position)
                del self.prompts[position:]
                break
        self.prompts = [*self.prompts[-_REMEMBERED:], [parent, own]]

    def _queue(self, record: Json) -> Iterator[Prompt]:
        """Older versions leave no other trace of a message typed while the agent works."""
        content = redact("\n\n".join(texts(record.get("content"))))
        match record.get("operation"):
            case "enqueue":
                self.queue = [*self.queue[-_REMEMBERED:], content]
            case "popAll":
                self.queue = []
            case "remove" | "dequeue" as operation if self.queue:
                text = self.queue.pop(self.queue.index(content) if content in self.queue else 0)
                if operation == "remove":  # A dequeued message comes back as a `user` record.
                    yield Prompt(text, "mid_turn")


def _is_human(record: Json) -> bool:
    return (
        not any(record.get(flag) for flag in (*_MACHINE_FLAGS, "planContent"))
        and as_object(record.get("origin")).get("kind", "human") == "human"
        and record.get("entrypoint") != "sdk-cli"  # A script, through `claude -p`.
    )


def _attachment(record: Json) -> Iterator[Prompt]:
    queued = as_object(record.get("attachment"))
    if (
        queued.get("type") == "queued_command"
        and queued.get("commandMode", "prompt") == "prompt"
        and _is_human(record)
        and _is_human(queued)
    ):
        yield Prompt("\n\n".join(texts(queued.get("prompt"))), "mid_turn")


def _answers(result: Json) -> Iterator[Prompt]:
    """Answers to the agent's questions. An option that it offered is its own wording."""
    offered = [
        label
        for question in as_list(result.get("questions"))
        for option in as_list(as_object(question).get("options"))
        if (label := as_text(as_object(option).get("label")))
    ]
    for answer in map(as_text, as_object(result.get("answers")).values()):
        picked = any(answer == label or answer.startswith(f"{label}, ") for label in offered)
        if not picked and not answer.endswith("(Recommended)"):
            yield Prompt(answer, "answer")


def _result(block: Json, human: bool) -> Iterator[Event]:
    call = as_text(block.get("tool_use_id"))
    if not block.get("is_error"):
        yield Result(call, "ok")
        return
    text = "\n".join(texts(block.get("content")))
    rejected = text.startswith(_REJECTIONS)
    yield Result(call, "cancelled" if rejected or text.startswith(_CANCELLED) else "failed")
    if rejected and human:
        said = text.partition("the user said:\n")[2].partition("Note: The user's next message")[0]
        explained = said.strip() and not said.startswith("The user wants to clarify")
        yield Prompt(said, "rejection") if explained else Interrupt("rejection")


def _assistant(record: Json) -> Iterator[Event]:
    message = as_object(record.get("message"))
    if message.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
        return
    content = message.get("content")
    yield from map(Reply, texts(content))
    for block in map(as_object, as_list(content)):
        if block.get("type") == "tool_use":
            yield from _call(as_text(block.get("id")), block.get("name"), block.get("input"))


def _call(call: str, tool: object, arguments: object) -> Iterator[Event]:
    given = as_object(arguments)
    path = as_text(given.get("file_path") or given.get("notebook_path"))
    if tool == "Bash":
        yield Command(call, as_text(given.get("command")))
    elif tool == "Read":
        yield Read(path)
    elif tool in _EDIT_TOOLS:
        changes = [given, *map(as_object, as_list(given.get("edits")))]
        keys = ("new_string", "old_string", "content")
        code = "\n".join(as_text(change.get(key)) for key in keys for change in changes)
        yield Edit(path, hints_of(code))
