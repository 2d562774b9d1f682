"""Code as token trigrams ("grams"), for comparing it regardless of layout and position."""

import re
from collections.abc import Iterable

from greplica_git.text import layout
from greplica_git.text.words import split_words

Gram = tuple[bytes, ...]
Grams = set[Gram]

_LOGIC = rb"\b(?:if|unless|while|case|when|try|catch|except|finally|defer|return|assert)\b|\w\("
_PROSE = rb"(?!\s*(?:return|if|elif|assert|raise|while|for|and|or|not)\b)[^(=]*?(?:[a-z,.] \w+){6}"
_MESSAGE_STRING = rb"""(["'`])[^"'`\n]{0,200}?[a-z] [a-z]+ [a-z][^"'`\n]{0,200}\1"""


def code_lines(lines: Iterable[bytes]) -> list[bytes]:
    """Return the lines that are not comments, imports, lone brackets or docstring prose."""
    return [line for line in lines if layout.is_code(line) and not re.match(_PROSE, line[:200])]


def tokens(lines: Iterable[bytes]) -> list[bytes]:
    """Return the code's tokens, without message strings and brackets, which carry no logic."""
    text = re.sub(_MESSAGE_STRING, b'"', b"\n".join(code_lines(lines)))
    return [token for token in layout.tokens(text) if token not in (b"(", b")", b"{", b"}")]


def trigrams(lines: Iterable[bytes]) -> Grams:
    """Return the code's trigrams, or one shorter gram if it has fewer than three tokens."""
    found = tokens(lines)
    return set(zip(found, found[1:], found[2:], strict=False)) or ({tuple(found)} - {()})


def names(grams: Iterable[Gram]) -> set[bytes]:
    return {token for gram in grams for token in gram if token.lstrip(b"_$")[:1].isalnum()}


def words(names: Iterable[bytes]) -> set[str]:
    return set(split_words(b" ".join(names).decode(errors="replace")))


def has_logic(lines: Iterable[bytes]) -> bool:
    """Return whether the lines have control flow or a call, and are not mere declarations."""
    return bool(re.search(_LOGIC, b"\n".join(code_lines(lines))))


def mask_names(gram: Gram, names: set[bytes]) -> Gram:
    return tuple(b"" if token in names else token for token in gram)
