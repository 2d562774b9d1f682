"""The layout of `review --term`: a decision, a message and a prompt, fitted to the terminal."""

import math
import textwrap

MIN_MESSAGE_ROWS = 2  # One for the message, and one to say that there is more.


def wrapped(text: list[str], width: int) -> list[str]:
    return [part for line in text for part in textwrap.wrap(line, width, subsequent_indent="  ")]


def fit(
    title: list[str],
    body: list[str],
    message: list[str],
    prompt: list[str],
    *,
    height: int,
    page: int,
    message_page: int,
) -> list[str]:
    """Return one screen of these wrapped lines. A long body or message is shown a page at a time.

    The message gets half of the room, or what the body leaves of it.
    """
    room = height - len(title) - len(prompt) - 3  # Two empty lines, and the cursor's.
    message_room = max(room // 2, room - len(body), MIN_MESSAGE_ROWS)
    if len(message) > message_room:
        pages = math.ceil(len(message) / (rows := message_room - 1))
        more = f"({message_page % pages + 1}/{pages}: m shows more of this)"
        message = [*_page(message, rows, message_page), more]
        room -= message_room  # On a short last page too, so that the body's pages stay the same.
    else:
        room -= len(message)
    return [*title, "", *_page(body, max(room, 1), page), "", *message, *prompt]


def _page(lines: list[str], rows: int, number: int) -> list[str]:
    """Return a page of lines. After the last page comes the first again."""
    start = number % math.ceil(len(lines) / rows) * rows
    return lines[start : start + rows]
