"""Heuristics that tell a randomly generated value from a word, identifier, path or hash."""

import re
from itertools import pairwise

# The letters that commonly follow each letter: 94% of the pairs in commit messages' vocabulary,
# and 37% of random ones.
_FOLLOWERS = """
    a:bcdgiklmnprstuvy b:aeilorsuy c:acehiklortu d:abdeilorsu e:abcdefghilmnopqrstvwxy f:aefiloru
    g:aeghinorsu h:aeiort i:abcdefglmnoprstvxz k:eis l:adeilostuy m:abeimopsu n:acdefgiklnostuv
    o:abcdfgiklmnoprstuvw p:aeiloprstu q:u r:acdegiklmnorstuvy s:acdehiklmopstuy t:acefhilorstuy
    u:abcegilmnprst v:aei w:aeior x:ipt y:nps z:e
"""
_COMMON_PAIRS = {(row[0], letter) for row in _FOLLOWERS.split() for letter in row[2:]}
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_HEX = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{12,}"
_MAX_SAMPLE_CHARS = 400  # A longer value is judged by its start.
MIN_NAMELESS_CHARS = 24

# Random, and public: checksums, content addresses, ULIDs, and the ids that services give objects.
_PUBLIC = (
    r"(?i:sha\d+|md5|blake\w+)-|0x|_Z|_R[A-Z]|AAAA[BCE]|Qm\w{44}$|baf[a-z]\w{50}|0[0-9A-Z]{25}$"
    r"|(?:req|msg|toolu|call|resp|run|session|cus|pi|ch|sub|evt|price|prod|acct|pk|user|org|dpl"
    r"|prj|chatcmpl|file)[_-]"
)


_PLACEHOLDER = (
    r"(?i:(?:(?:my|your|the|some|new|db|user|api|access|auth)[_ -]?){0,3}"
    r"(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|value|credentials?)(?:[_ -]here)?"
    r"|x+|redacted|example|your[_-][a-z_-]+)|[A-Z]+(?:_[A-Z]+)+"
)


def is_placeholder(value: str) -> bool:
    """Return whether a value is a placeholder for a secret, such as `your_api_key`."""
    return bool(re.fullmatch(_PLACEHOLDER, value))


def _is_word(piece: str) -> bool:
    piece = piece.lower()
    rare = sum(pair not in _COMMON_PAIRS for pair in pairwise(piece))
    return len(piece) >= 3 and rare <= len(piece) // 5


def wordiness(value: str) -> float:
    """Return the share of a value's letters in word-like pieces, split as in `camelCase`."""
    pieces = [
        piece for piece in re.findall(_PIECE, value[:_MAX_SAMPLE_CHARS]) if not piece.isdigit()
    ]
    return sum(map(len, filter(_is_word, pieces))) / (sum(map(len, pieces)) or 1)


def is_path(value: str) -> bool:
    if re.search(r"^[~.]{1,2}/|\.[a-z][a-z0-9]{0,4}$", value):
        return True
    folders = value.split("/")[:-1]
    named = [one for one in folders if re.fullmatch(r"[a-z._-]{3,}", one) and wordiness(one) > 0.5]
    # Base64 has slashes too, and now and then three letters between them.
    return len("".join(named)) > 3 or any(
        re.fullmatch("src|lib|tmp|usr|var|opt|bin", n) for n in named
    )


def looks_generated(value: str) -> bool:
    """Return whether a value whose context suggests a secret looks random. Hex and UUIDs count."""
    if len(value) < 8 or is_path(value) or re.match(r"v?\d+\.\d", value):
        return False
    if re.search(f"(?i){_HEX}", value):
        return len(set(value)) > 4
    parts = re.findall("[A-Za-z0-9]+", value[:_MAX_SAMPLE_CHARS])
    changes = len(re.findall(_PIECE, value[:_MAX_SAMPLE_CHARS])) - len(parts)
    if len(value) < 16:
        return changes >= 3 and wordiness(value) < 0.5
    mixed = changes >= len(parts) and wordiness(value) < (0.6 if changes > len(value) / 3 else 0.4)
    return mixed or (max(map(len, parts), default=0) >= 16 and wordiness(value) < 0.3)


def is_random(value: str) -> bool:
    """Return whether a value looks like a secret by itself. Hashes and ids do not count."""
    if re.match(_PUBLIC, value) or is_path(value):
        return False
    rest = re.sub(f"{_HEX}|{_HEX.upper()}", "-", value[:_MAX_SAMPLE_CHARS])
    parts = re.findall("[A-Za-z0-9]+", rest)
    letters = "".join(parts)
    if (
        len(letters) < MIN_NAMELESS_CHARS - 2
        or len(letters) < 6 * len(parts)
        or len(set(letters)) < 12
    ):
        return False
    if re.search("(?i)abcdefg|qwerty", letters):  # An alphabet.
        return False
    changes = (len(re.findall(_PIECE, rest)) - len(parts)) / len(letters)
    return changes >= 0.2 and wordiness(rest) < (0.45 if changes >= 0.35 else 0.25)
