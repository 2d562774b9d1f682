"""The identifiers, options and paths that a text mentions."""

import re

_TOKEN = re.compile(r"`([^`]{1,120})`|((?:--?|[$@.])?\w[\w./:$-]*+)(\()?")
_NAME = re.compile(r"[\w$@.-][\w./:$-]*")
_LOOKS_LIKE_CODE = re.compile(r"^--?[A-Za-z]|^\$|_|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\w\w(?:\.|::|/)\w")


def names_in(text: str) -> list[str]:
    """In order, each once."""
    found = []
    for quoted, bare, call in _TOKEN.findall(text):
        if quoted:
            found += _NAME.findall(quoted)
        elif (call or _LOOKS_LIKE_CODE.search(bare)) and not bare[0].isdigit():
            found.append(bare)
    return list(dict.fromkeys(filter(None, (name.rstrip(".:-") for name in found))))
