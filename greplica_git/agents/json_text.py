"""Adding to and removing from valid JSON text, with all the rest of it left as it was typed."""

import json
import re
from typing import Any, NamedTuple

Location = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r"\n([ \t]+)\S")


class _Item(NamedTuple):
    """A member of an object, or an element of a list, by its positions in the text."""

    key: str | int
    start: int
    value: int
    end: int


def add(text: str, container: Location, key: str | None, value: Any) -> str:
    """Add a last member to an object or, with no key, a last element to a list."""
    opening = _locate(text, container)
    items, closing = _items(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := _INDENT.search(text)) else "  "
    label = "" if key is None else f"{json.dumps(key)}: "
    if items:
        lead = text[opening + 1 : items[0].start]
        if "\n" in lead:
            lead = newline + lead.rpartition("\n")[2]
            shown = json.dumps(value, indent=step).replace("\n", lead)
        else:
            lead, shown = " ", json.dumps(value)
        return f"{text[: items[-1].end]},{lead}{label}{shown}{text[items[-1].end :]}"
    line = text[text.rfind("\n", 0, opening) + 1 : opening]
    outer = newline + line.removesuffix(line.lstrip(" \t"))
    shown = json.dumps(value, indent=step).replace("\n", outer + step)
    return f"{text[: opening + 1]}{outer}{step}{label}{shown}{outer}{text[closing:]}"


def remove(text: str, location: Location) -> str:
    opening = _locate(text, location[:-1])
    items, closing = _items(text, opening)
    position = _position(items, location[-1])
    if position:
        start, end = items[position - 1].end, items[position].end
    elif len(items) > 1:
        start, end = items[0].start, items[1].start
    else:
        start, end = opening + 1, closing
    return text[:start] + text[end:]


def _locate(text: str, location: Location) -> int:
    at = _skip(text, 0)
    for key in location:
        items, _ = _items(text, at)
        at = items[_position(items, key)].value
    return at


def _position(items: list[_Item], key: str | int) -> int:
    """Of a repeated key, parsers keep the last."""
    return max(position for position, item in enumerate(items) if item.key == key)


def _items(text: str, opening: int) -> tuple[list[_Item], int]:
    """The contents of the object or list that opens here, and where it closes."""
    items: list[_Item] = []
    at = _skip(text, opening + 1)
    while text[at] not in "]}":
        start, key = at, len(items)
        if text[opening] == "{":
            key, at = _DECODER.raw_decode(text, at)
            at = _skip(text, _skip(text, at) + 1)
        end = _DECODER.raw_decode(text, at)[1]
        items.append(_Item(key, start, at, end))
        at = _skip(text, end)
        if text[at] == ",":
            at = _skip(text, at + 1)
    return items, at


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
