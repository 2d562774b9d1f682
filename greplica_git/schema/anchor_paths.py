"""Validation of the paths in anchors."""

import re

_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
_LINE_NUMBERS = re.compile(r"(:\d+([-:]\d+)?|#L\d+(-L?\d+)?)$")


def repository_path(text: str) -> str:
    """Normalise an anchor's path. Raises ValueError, with advice, if it is not allowed."""
    path = text.strip().replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if not path or "\0" in path:
        raise ValueError(f"{text!r} is not a path; name a file or folder of the repository")
    if _ABSOLUTE.match(path) or ".." in parts or ".git" in (part.lower() for part in parts):
        raise ValueError(
            f"{text!r} is not inside the working tree; "
            "write a path from the repository's root, such as src/app.py"
        )
    if _LINE_NUMBERS.search(path):
        raise ValueError(f"{text!r} has line numbers, which drift; name a symbol instead")
    return "/".join(parts) or "."
