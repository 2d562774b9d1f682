"""The names and paths that a document uses as if they were there."""

import logging
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from greplica_git.code.names import identifiers
from greplica_git.text.blocks import without_ours
from greplica_git.text.paths import is_generated, is_test

log = logging.getLogger(__name__)

MAX_BYTES = 2 << 20
_DOCUMENT = re.compile(
    r"(?i)\.(?:md|mdc|mdx|markdown|rst|adoc|asciidoc)$|(?:^|/)\.(?:cursor|windsurf|cline)rules$"
    r"|(?:^|/)(?:readme|contributing|hacking)(?:\.txt)?$|^docs?/.*\.txt$"
)
# These tell how things were.
_OF_THE_PAST = re.compile(
    r"(?i)(?:^|[/._-])(?:change(?:logs?|s|sets?)|history|news(?:fragments)?|release.?notes|releases"
    r"|announce\w*|blog|migrat\w+|upgrad\w+|deprecations?|whats.?new|archived?|versioned_docs|plans"
    r"|historical|proposals?|rfcs?)"
    r"(?:[/._-]|$)"
)
_FOR_DEVELOPERS = re.compile(
    r"(?i)^$|(?:^|/)(?:\.|agents|claude|gemini|contributing|hacking|architecture|design|internal|dev)"
)
_GONE = re.compile(
    r"(?i)\b(?:removed|removal|deprecat\w+|renamed|obsolete|no longer|formerly|previously|legacy"
    r"|replaced (?:by|with)|replaces|superseded|used to be|(?:was|were) (?:called|named)"
    r"|versionchanged|migrat(?:ing|ion) from|(?:before|until|prior to) v?\d)"
)
_RETIRED = re.compile(r"(?im)^\W{0,8}status\W{1,12}(?:superseded|rejected|deprecated|withdrawn)")
_NOTICE = re.compile(r"(\s*)\.\. (?:deprecated|version(?:changed|removed))::")
_HEADING = re.compile(r"(#{1,6}) ")
_ITEM = re.compile(r"\s*(?:[-*+|]|(?:\d+|#)[.)]) ")
_ADDRESS = re.compile(r"\w{2,10}://\S+")
_BRACES = re.compile(r"\w{0,60}_\{[\w,]{1,200}\}\w*")  # Parts of several names.
_SPAN = re.compile(r"`+([^`]{1,200})`")
_WORD = re.compile(r"[\w./@-]{4,200}+(\()?")
_FILE = re.compile(r"[\w-]\.[a-z]{1,5}$")


class Mention(NamedTuple):
    file: str
    line: int
    name: str
    is_path: bool
    is_weak: bool  # It may be the reader's own: an ordinary word, or in an example for users.
    root: str  # The first part of a long dotted name in prose, such as `os` of `os.path.join`.
    claim: str = ""  # The id of the claim that uses it, if no file does.


def is_document(path: str) -> bool:
    is_prose = _DOCUMENT.search(path) and not _OF_THE_PAST.search(path)
    return bool(is_prose) and not (is_generated(path) or is_test(path))


def mentions(file: str, data: bytes) -> Iterator[Mention]:
    """Apart from those in a passage about a removal."""
    if b"\0" in data:
        log.warning("%s is not UTF-8 text, so it was not checked; save it as UTF-8", file)
        return
    text = without_ours(data).decode("utf-8-sig", "replace") if len(data) <= MAX_BYTES else ""
    if _RETIRED.search(text, 0, 2000):
        return
    for_users = not _FOR_DEVELOPERS.search(file)
    for passage, fenced in _passages(text.split("\n"), file.endswith(".rst")):
        if not _GONE.search(" ".join(line for _, line in passage)):
            for number, line in passage:
                is_example = fenced or (
                    file.endswith(".rst") and line.startswith("    ") and "`" not in line
                )
                for name, is_path in dict.fromkeys(used(line)):
                    is_word = not (is_path or identifiers([name]) or f"{name}()" in line)
                    is_weak = for_users and (is_example or is_word)
                    yield Mention(
                        file,
                        number,
                        name,
                        is_path,
                        is_weak,
                        _root(line, name) if not is_example else "",
                    )


def used(line: str) -> Iterator[tuple[str, bool]]:
    """Each name or path, and whether it is a path. An ordinary word must be set off as code."""
    line = _ADDRESS.sub(" ", line[:2000]) if "://" in line else line[:2000]
    line = _BRACES.sub(" ", line) if "_{" in line else line
    spans = set(_SPAN.findall(line))
    for found in _WORD.finditer(line):
        word = found[0].rstrip("(").rstrip(".-")
        if "/" in word or (_FILE.search(word) and not found[1]):
            yield word, True
        if "/" not in word and not word.startswith("-") and not word.endswith("__"):
            last = word.rpartition(".")[2]
            yield from ((name, False) for name in identifiers([word]))
            is_code = f"{word}()" in line or (word in spans and last[:1].isupper())
            if is_code and last.isidentifier() and last.isascii() and len(last) > 3:
                yield last, False


def _root(line: str, name: str) -> str:
    found = f".{name}" in line and re.search(
        rf"(?<![\w.])(\w+)(?:\.\w+)+\.{re.escape(name)}\b", line[:2000]
    )
    return found[1] if found else ""


def readings(document: str, written: str) -> list[str]:
    """The paths from the root that a written one may mean, the likelier first."""
    beside = posixpath.join(posixpath.dirname(document), written)
    paths = (posixpath.normpath(path).lstrip("/") for path in (beside, written))
    return list(dict.fromkeys(paths))


def _passages(lines: list[str], is_rst: bool) -> Iterator[tuple[list[tuple[int, str]], bool]]:
    """Paragraphs, items and blocks of code, but for the sections that a removal heads."""
    passage: list[tuple[int, str]] = []
    fenced, skipping = False, 0  # The depth of the heading whose section is passed over.
    for number, line in enumerate(lines, 1):
        is_fence = not is_rst and line.lstrip().startswith(("```", "~~~"))
        heading = None if fenced or is_rst else _HEADING.match(line)
        # What a directive such as `.. deprecated::` says comes after a blank line.
        if notice := passage and _NOTICE.match(passage[0][1]):
            ends = bool(line[: len(notice[1]) + 1].strip())
        else:
            ends = not fenced and bool(not line.strip() or heading or _ITEM.match(line))
        if is_fence or ends:
            yield passage, fenced
            passage = []
        fenced ^= is_fence
        if heading and (not skipping or len(heading[1]) <= skipping):
            skipping = len(heading[1]) if _GONE.search(line) else 0
        if not skipping and not is_fence and line.strip():
            passage.append((number, line))
    yield passage, fenced
