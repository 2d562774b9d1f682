"""Our entries in an agent's settings: text in, text out. A ValueError says what is unreadable."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import tomlkit

from greplica_git.agents import PROGRAM, Agent, json_text
from greplica_git.agents.json_text import Location
from greplica_git.schema.objects import Json

# The user may have put a full path or a launcher in front. It is still ours.
_OURS = re.compile(rf"""\b{PROGRAM}(?:\.exe)?["']? hook run \w+ \w+\s*$""")


class Entry(Protocol):
    """Something of ours in one file. To add it, or remove it, twice is to do so once."""

    file: Path
    what: str

    def missing(self, text: str) -> list[str]: ...
    def add(self, text: str) -> str: ...
    def remove(self, text: str) -> str: ...


def hook_name(event: str) -> str:
    return f"the {event} hook"


class JsonHooks:
    """A list for each event, under `hooks`. `required` is what else such a file must have."""

    what = "hooks"

    def __init__(self, file: Path, agent: Agent, **required: int) -> None:
        self.file, self._required = file, required
        self._entries = {hook.event: agent.hook_entry(hook) for hook in agent.hooks}

    def missing(self, text: str) -> list[str]:
        return [hook_name(event) for event in self._unhooked(text)]

    def add(self, text: str) -> str:
        for key, value in self._required.items():
            text = text if key in _json(text) else _put(text, (), key, value)
        for event in self._unhooked(text):
            text = _put(text, ("hooks", event), None, self._entries[event])
        return text

    def remove(self, text: str) -> str:
        before = text
        while location := next(_our_handlers(_json(text)), None):
            alone = len(location) > 3 and len(_at(_json(text), location[:4])) == 1
            text = _drop(text, location[:3] if alone else location)
        return "" if text != before and list(_json(text)) == list(self._required) else text

    def _unhooked(self, text: str) -> list[str]:
        hooked = {location[1] for location in _our_handlers(_json(text))}
        return [event for event in self._entries if event not in hooked]


class JsonServer:
    what = "MCP server"
    key = "mcpServers"

    def __init__(self, file: Path, *options: str) -> None:
        self.file, self.server = file, {"command": PROGRAM, "args": ["mcp", *options]}

    def document(self, text: str) -> Json:
        return _json(text)

    def missing(self, text: str) -> list[str]:
        if not isinstance(servers := self.document(text).get(self.key, {}), dict):
            raise ValueError(f"{self.key} should hold servers by name")
        return [] if PROGRAM in servers else ["the MCP server"]

    def add(self, text: str) -> str:
        server = {"type": "stdio", **self.server}
        return _put(text, (self.key,), PROGRAM, server) if self.missing(text) else text

    def remove(self, text: str) -> str:
        return text if self.missing(text) else _drop(text, (self.key, PROGRAM))


class TomlServer(JsonServer):
    key = "mcp_servers"
    _TABLE = re.compile(rf"(?m)(?:^\r?\n)?^\[{key}\.{PROGRAM}[].].*\n?(?:\w.*\n?)*")

    def document(self, text: str) -> Json:
        return tomllib.loads(text)

    def add(self, text: str) -> str:
        if not self.missing(text):
            return text
        newline = "\r\n" if "\r\n" in text else "\n"
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        table = tomlkit.dumps({self.key: {PROGRAM: self.server}})
        if _toml(added := text + gap + table.replace("\n", newline)):
            return added
        # The servers are an inline table, which nothing may extend.
        document: Any = tomlkit.parse(text)
        document[self.key][PROGRAM] = self.server
        return tomlkit.dumps(document)

    def remove(self, text: str) -> str:
        if self.missing(text):
            return text
        document: Any = tomlkit.parse(text)
        del document[self.key][PROGRAM]
        # That also deletes the comments above the next table, so we would rather cut our lines.
        cut, deleted = self._TABLE.sub("", text).lstrip("\r\n"), tomlkit.dumps(document)
        return cut if _toml(cut) == tomllib.loads(deleted) else deleted


def _toml(text: str) -> Json | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


def _json(text: str) -> Json:
    document = json.loads(text) if text.strip() else {}
    if not isinstance(document, dict):
        raise ValueError("it should hold one JSON object")
    return document


def _at(document: Any, location: Location) -> Any:
    for key in location:
        document = document[key]
    return document


def _put(text: str, container: tuple[str, ...], key: str | None, value: Any) -> str:
    """As `json_text.add`, and makes the containers that are missing."""
    text = text if text.strip() else "{}\n"
    reached: Any = _json(text)
    for depth, name in enumerate(container):
        if name not in reached:
            value = [value] if key is None else {key: value}
            return _put(text, container[:-1], container[-1], value)
        reached = reached[name]
        kind = list if key is None and depth == len(container) - 1 else dict
        if not isinstance(reached, kind):
            raise ValueError(f"{name} should be {'a list' if kind is list else 'an object'}")
    return json_text.add(text, container, key, value)


def _drop(text: str, location: Location) -> str:
    """Remove a value, and the containers that it leaves empty."""
    while location and len(_at(_json(text), location[:-1])) == 1:
        location = location[:-1]
    return json_text.remove(text, location) if location else ""


def _our_handlers(document: Json) -> Iterator[Location]:
    def walk(value: Any, location: Location) -> Iterator[Location]:
        if isinstance(value, list):
            for position, item in enumerate(value):
                yield from walk(item, (*location, position))
        elif isinstance(value, dict) and _OURS.search(str(value.get("command"))):
            yield location
        elif isinstance(value, dict) and len(location) == 3:
            yield from walk(value.get("hooks"), (*location, "hooks"))

    events = document.get("hooks")
    for event, entries in events.items() if isinstance(events, dict) else ():
        yield from walk(entries, ("hooks", event))
