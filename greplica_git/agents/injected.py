"""Separation of what a user typed from text that an agent's program injected into the message."""

import re
from collections.abc import Iterator

from greplica_git.agents import all_agents

# A message that gives a role was written by a program.
_ROLE_PREFIXES = ("You are a ", "You are the ")
_IDE_CONTEXT_PREFIXES = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_IDE_REQUEST_HEADING = re.compile(r"^## My request(?: for \w+)?:", re.MULTILINE)
_RULES_BLOCK = ("<!-- greplica-git:begin -->", "<!-- greplica-git:end -->")
# These hold a program's text wherever they stand. The set keeps growing, so any other element
# that starts a line and is closed counts too.
_WRAPPER = re.compile(
    r"(?:command|local-command|bash|task|system|session-start|teammate|greplica)-[a-z-]+"
    r"|(?:ide|user|system|environment|turn|subagent|hook)_[a-z_]+"
)
_TYPED_ELEMENT = "command-args"
_OPENING = re.compile(rf"<([A-Za-z][\w-]{{0,40}})(?: [^<>]{{0,300}})?>|{_RULES_BLOCK[0]}")
_CLOSING = re.compile(rf"</[A-Za-z][\w-]{{0,40}}>|{_RULES_BLOCK[1]}")


def is_injected(text: str) -> bool:
    return not any(part.strip() for part in strip_injected(text))


def strip_injected(text: str) -> Iterator[str]:
    """Yield the parts of a user message that no program injected."""
    # Text is pasted from one agent into another, so each one's marks hold for all.
    injected = (*_ROLE_PREFIXES, *(start for agent in all_agents() for start in agent.injected))
    for part in _outside_elements(text):
        start = part.lstrip()
        if start.startswith(injected):
            return
        if start.startswith(_IDE_CONTEXT_PREFIXES):
            request = _IDE_REQUEST_HEADING.search(part)
            part = part[request.end() :] if request else ""
        yield part


def _outside_elements(text: str) -> Iterator[str]:
    """Yield the text outside injected XML-like elements, and a slash command's arguments."""
    last_closing = {found[0]: found.start() for found in _CLOSING.finditer(text)}
    start = position = 0
    while found := _OPENING.search(text, position):
        name, position = found[1], found.end()
        closing = f"</{name}>" if name else _RULES_BLOCK[1]
        closed = last_closing.get(closing, -1) >= position
        before = text[max(start, found.start() - 40) : found.start()]
        alone = not before.rpartition("\n")[2].strip()
        known = not name or _WRAPPER.fullmatch(name)
        if not ((known and (closed or alone)) or (closed and alone)):
            continue
        yield text[start : found.start()]
        if not closed:
            return
        end = text.find(closing, position)
        if name == _TYPED_ELEMENT:
            yield text[position:end]
        start = position = end + len(closing)
    yield text[start:]
