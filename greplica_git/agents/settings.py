"""Our entries in an agent's settings: text in, text out. A ValueError says what is unreadable."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import tomlkit

from greplica_git.agents import json_text
from greplica_git.agents.json_text import Location
from greplica_git.agents.products import CODEX, CURSOR, PROGRAM, TIMEOUT, Hook, Product
from greplica_git.schema.objects import Json

# The user may have put a full path or a launcher in front. It is still ours.
_OURS = re.compile(rf"""\b{PROGRAM}(?:\.exe)?["']? hook run \w+ \w+\s*$""")
_SERVERS, _TOML_SERVERS = "mcpServers", "mcp_servers"
_TOML_TABLE = re.compile(rf"(?m)(?:^\r?\n)?^\[{_TOML_SERVERS}\.{PROGRAM}[].].*\n?(?:\w.*\n?)*")


def missing_hooks(text: str, product: Product) -> list[Hook]:
    events = {location[1] for location in _our_handlers(_json(text))}
    return [hook for hook in product.hooks if hook.event not in events]


def add_hooks(text: str, product: Product) -> str:
    if product.flat and "version" not in _json(text):
        text = _put(text, (), "version", 1)
    for hook in missing_hooks(text, product):
        entry: Json = {"command": product.command(hook), "timeout": TIMEOUT}
        if not product.flat:
            matcher = {"matcher": hook.matcher} if hook.matcher else {}
            entry = {**matcher, "hooks": [{"type": "command", **entry}]}
        text = _put(text, ("hooks", hook.event), None, entry)
    return text


def remove_hooks(text: str, product: Product) -> str:
    before = text
    while location := next(_our_handlers(_json(text)), None):
        group = location[:3]
        alone = len(location) > 3 and len(_at(_json(text), location[:4])) == 1
        text = _drop(text, group if alone else location)
    bare = product.flat and text != before and list(_json(text)) == ["version"]
    return "" if bare else text


def has_server(text: str, product: Product) -> bool:
    document = tomllib.loads(text) if product is CODEX else _json(text)
    key = _TOML_SERVERS if product is CODEX else _SERVERS
    if not isinstance(servers := document.get(key, {}), dict):
        raise ValueError(f"{key} should hold servers by name")
    return PROGRAM in servers


def add_server(text: str, product: Product) -> str:
    if has_server(text, product):
        return text
    # Cursor does not promise to start a server in the project's folder.
    arguments = ["mcp", "-C", "${workspaceFolder}"] if product is CURSOR else ["mcp"]
    entry = {"command": PROGRAM, "args": arguments}
    if product is CODEX:
        return _add_toml_server(text, entry)
    return _put(text, (_SERVERS,), PROGRAM, {"type": "stdio", **entry})


def remove_server(text: str, product: Product) -> str:
    if not has_server(text, product):
        return text
    if product is not CODEX:
        return _drop(text, (_SERVERS, PROGRAM))
    document: Any = tomlkit.parse(text)
    del document[_TOML_SERVERS][PROGRAM]
    # That also deletes the comments above the next table, so cutting our lines is the first choice.
    cut = _TOML_TABLE.sub("", text).lstrip("\r\n")
    return cut if _says(cut, tomlkit.dumps(document)) else tomlkit.dumps(document)


def _add_toml_server(text: str, entry: Json) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = "" if not text else newline if text.endswith("\n") else newline * 2
    table = tomlkit.dumps({_TOML_SERVERS: {PROGRAM: entry}})
    added = text + gap + table.replace("\n", newline)
    try:
        tomllib.loads(added)
    except tomllib.TOMLDecodeError:  # The servers are an inline table, which nothing may extend.
        document: Any = tomlkit.parse(text)
        document[_TOML_SERVERS][PROGRAM] = entry
        return tomlkit.dumps(document)
    return added


def _says(toml: str, expected: str) -> bool:
    try:
        return tomllib.loads(toml) == tomllib.loads(expected)
    except tomllib.TOMLDecodeError:
        return False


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
