"""Our entries in agents' settings files, as text transforms. Bad text raises ValueError."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from greplica_git.agents import PROGRAM, Agent, Hook, json_text
from greplica_git.agents.events import as_list, as_object
from greplica_git.agents.json_text import Location
from greplica_git.schema.objects import Json

# The user may have put a full path or a launcher in front. It is still ours.
_OUR_HOOK_COMMAND = re.compile(
    rf"""\b{PROGRAM}(?:\.exe)?["']? hook run \w+ (?P<job>\w+)"""
    r"""(?P<ending>(?: 2>\S+)? ?(?:; exit 0|\|\| true))?\s*$"""
)


class SettingsEntry:
    """An entry of ours in one settings file. Adding and removing it are idempotent."""

    file: Path
    what: str
    is_shared = False  # Two agents read it, so it does not show that either is set up.
    comments = False  # Whether the agent allows comments in its JSON.

    def missing(self, text: str) -> list[str]:
        raise NotImplementedError

    def add(self, text: str) -> str:
        """Return the text with this entry added, or updated if an earlier release wrote it."""
        raise NotImplementedError

    def remove(self, text: str) -> str:
        raise NotImplementedError

    def outdated(self, text: str) -> str | None:
        """Describe what is wrong with an entry that an earlier release wrote, or return None."""
        return None

    def document(self, text: str) -> Json:
        if text.strip() and not self.comments:
            json.loads(text)
        return _json(text)


def hook_name(hook: Hook) -> str:
    return f"the {hook.event} hook" + " for commands" * (hook.job == "shell")


class JsonHooks(SettingsEntry):
    """Our hooks, listed by event under `hooks`. `required` gives other keys the file must have."""

    what = "hooks"

    def __init__(self, file: Path, agent: Agent, comments: bool = False, **required: int) -> None:
        self.file, self.comments, self._required = file, comments, required
        self._agent, self._hooks = agent, {(hook.event, hook.job): hook for hook in agent.hooks}

    def missing(self, text: str) -> list[str]:
        return [*map(hook_name, self._unhooked(text))]

    def add(self, text: str) -> str:
        for key, value in self._required.items():
            text = text if key in self.document(text) else _put(text, (), key, value)
        for lacking in self._unhooked(text):
            text = _put(text, ("hooks", lacking.event), None, self._agent.hook_entry(lacking))
        for location in self._unguarded(text):
            handler = _at(_json(text), location)
            command = handler["command"].rstrip()
            text = json_text.replace(text, (*location, "command"), command + self._agent.ending)
            if hook := self._hooks.get((str(location[1]), _job_of(handler))):
                for key, value in self._agent.handler(hook).items():
                    if key.startswith("command") and key not in handler:
                        value = value.replace(self._agent.command(hook), command)
                        text = json_text.add(text, location, key, value)
        return text

    def remove(self, text: str) -> str:
        before = text
        while location := next(_our_handlers(self.document(text)), None):
            alone = len(location) > 3 and len(_at(_json(text), location[:4])) == 1
            text = _drop(text, location[:3] if alone else location)
        only_required = self._required and list(_json(text)) == list(self._required)
        return "" if text != before and only_required else text

    def outdated(self, text: str) -> str | None:
        return f"hooks that fail for anyone who lacks {PROGRAM}" if self._unguarded(text) else None

    def _unhooked(self, text: str) -> list[Hook]:
        document = self.document(text)
        hooked = {(at[1], _job_of(_at(document, at))) for at in _our_handlers(document)}
        return [hook for key, hook in self._hooks.items() if key not in hooked]

    def _unguarded(self, text: str) -> list[Location]:
        document = self.document(text)
        return [
            location
            for location in _our_handlers(document)
            if (found := _OUR_HOOK_COMMAND.search(str(_at(document, location).get("command"))))
            and not found["ending"]
        ]


class JsonServer(SettingsEntry):
    what = "MCP server"
    key = "mcpServers"

    def __init__(
        self, file: Path, *args: str, comments: bool = False, is_shared: bool = False, **more: Any
    ) -> None:
        self.file, self.comments, self.is_shared = file, comments, is_shared
        self.server = {"command": PROGRAM, "args": ["mcp", *args], **more}

    def missing(self, text: str) -> list[str]:
        if not isinstance(servers := self.document(text).get(self.key, {}), dict):
            raise ValueError(f"{self.key} should hold servers by name")
        return [] if PROGRAM in servers else ["the MCP server"]

    def add(self, text: str) -> str:
        server = {"type": "stdio", **self.server}
        return _put(text, (self.key,), PROGRAM, server) if self.missing(text) else text

    def remove(self, text: str) -> str:
        return text if self.missing(text) else _drop(text, (self.key, PROGRAM))


class OpenCodeServer(JsonServer):
    """Our MCP server in OpenCode's format. A new file gets the `$schema` that OpenCode adds."""

    key = "mcp"
    _START = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n'

    def __init__(self, file: Path) -> None:
        super().__init__(file, comments=True)
        self.server = {"type": "local", "command": [PROGRAM, "mcp"]}

    def add(self, text: str) -> str:
        return super().add(text or self._START)

    def remove(self, text: str) -> str:
        left = super().remove(text)
        return "" if left == self._START != text else left


class ListEntry(SettingsEntry):
    """One string in a top-level list of a JSON settings file."""

    comments = True

    def __init__(self, file: Path, key: str, value: str) -> None:
        self.file, self.what, self._value = file, key, value

    def missing(self, text: str) -> list[str]:
        return [] if self._value in as_list(_json(text).get(self.what)) else [self._value]

    def add(self, text: str) -> str:
        return _put(text, (self.what,), None, self._value) if self.missing(text) else text

    def remove(self, text: str) -> str:
        if self.missing(text):
            return text
        return _drop(text, (self.what, _json(text)[self.what].index(self._value)))


class PluginFile(SettingsEntry):
    """A plugin file whose whole content is ours."""

    what = "plugin"

    def __init__(self, file: Path, source: Path) -> None:
        self.file, self._source = file, source.read_text(encoding="utf-8")

    def missing(self, text: str) -> list[str]:
        return [] if text else ["the plugin"]

    def add(self, text: str) -> str:
        return text if text and not self.outdated(text) else self._source

    def remove(self, text: str) -> str:
        return ""

    def outdated(self, text: str) -> str | None:
        differs = text and text.splitlines() != self._source.splitlines()
        return "a plugin that is not this release's" if differs else None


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
    document = json.loads(json_text.strict_json(text)) if text.strip() else {}
    if not isinstance(document, dict):
        raise ValueError("it should hold one JSON object")
    return document


def _at(document: Any, location: Location) -> Any:
    for key in location:
        document = document[key]
    return document


def _put(text: str, container: tuple[str, ...], key: str | None, value: Any) -> str:
    """Add a value as `json_text.add` does, creating any missing containers."""
    text = text if text.strip() else "{}\n"
    node: Any = _json(text)
    for depth, name in enumerate(container):
        if name not in node:
            value = [value] if key is None else {key: value}
            return _put(text, container[:-1], container[-1], value)
        node = node[name]
        kind = list if key is None and depth == len(container) - 1 else dict
        if not isinstance(node, kind):
            raise ValueError(f"{name} should be {'a list' if kind is list else 'an object'}")
    return json_text.add(text, container, key, value)


def _drop(text: str, location: Location) -> str:
    """Remove a value, and the containers that it leaves empty."""
    while location and len(_at(_json(text), location[:-1])) == 1:
        if json_text.has_comment(text, location[:-1]):
            break
        location = location[:-1]
    return json_text.remove(text, location) if location else ""


def _job_of(handler: Json) -> str:
    """Return the job that a hook's handler runs, or an empty string if it is not ours."""
    found = _OUR_HOOK_COMMAND.search(str(handler.get("command", handler.get("bash"))))
    return found["job"] if found else ""


def _our_handlers(document: Json) -> Iterator[Location]:
    def walk(value: Any, location: Location) -> Iterator[Location]:
        if isinstance(value, list):
            for position, item in enumerate(value):
                yield from walk(item, (*location, position))
        elif isinstance(value, dict):
            if _job_of(value):
                yield location
            elif len(location) == 3:
                yield from walk(value.get("hooks"), (*location, "hooks"))

    for event, entries in as_object(document.get("hooks")).items():
        yield from walk(entries, ("hooks", event))
