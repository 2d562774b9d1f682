"""Decoding of the files that people write, such as documents and changelogs, into text."""

import re
from io import BytesIO, TextIOWrapper

from greplica_git.system.logs import log


def decode(data: bytes) -> str:
    """Return UTF-8 as text, without a byte order mark and with `\\n` for every kind of line end."""
    return TextIOWrapper(BytesIO(data), "utf-8-sig", "replace").read()


def plain_spaces(text: str) -> str:
    """Replace no-break spaces and their like with ordinary ones. Positions stay as they are."""
    return text if text.isascii() else re.sub(r"[^\S\x00-\x7f]", " ", text)


def if_text(path: str, data: bytes) -> bytes:
    """Return a file's content, or nothing and a warning if it is binary or saved as UTF-16."""
    if b"\0" in data:  # Anywhere, since PowerShell's `>>` appends UTF-16 to a file of UTF-8.
        log.warning("%s is not UTF-8 text, so it was not read; save it as UTF-8", path)
        return b""
    return data


def read_text(path: str, data: bytes) -> str:
    """Decode a file, with a warning that names it if all or some of it is lost."""
    text = decode(if_text(path, data))
    if text.count("\ufffd") > data.count("\ufffd".encode()):
        log.warning("%s has letters that are not UTF-8, which were lost; save it as UTF-8", path)
    return text
