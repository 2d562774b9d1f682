"""Filters that keep the documents and passages which describe the present, not the past."""

import re
from collections.abc import Iterator
from itertools import chain

from greplica_git.text import markup
from greplica_git.text.markup import MarkupLine
from greplica_git.text.paths import is_generated, is_test
from greplica_git.text.record_status import parse_status

_STATUS_HEADER_CHARS = 2000  # Characters in which a record gives its status.
_CONTINUED_BY = {"prose": "prose", "item": "prose", "code": "code"}  # By a passage's first line.
_DOCUMENT = re.compile(
    r"(?i)\.(?:md|mdc|mdx|markdown|rst|adoc|asciidoc)$|(?:^|/)\.(?:cursor|windsurf|cline)rules$"
    r"|(?:^|/)(?:readme|contributing|hacking)(?:\.txt)?$|^docs?/.*\.txt$"
)
# What a file, a folder or a section is called when it tells of other versions than today's.
_OF_OTHER_VERSIONS = (
    r"change.?logs?|changes|history|release.?notes|releases|migrat[^\W_]+|upgrad[^\W_]+"
    r"|deprecations?|what.?s.?new|(?:old(?:er)?|previous).(?:api|versions?)"
)
_PAST_PATH = re.compile(
    rf"(?i)(?<![^\W_])(?:{_OF_OTHER_VERSIONS}|changesets?|news(?:fragments)?|announce[^\W_]*|blog"
    r"|archived?|versioned_docs|plans|historical|proposals?|rfcs?)(?![^\W_])"
)
# A file or a folder that is named for a version: `notes/1.2.0.md`, `docs/1.x/`, `5.0-notes.md`.
_VERSIONED_PATH = re.compile(r"(?i)(?:^|/)(?:version.|v)?\d+\.(?:\d+|x)\b")
_MAJOR_VERSION = re.compile(r"(?i)((?:.*/)?)v(\d{1,4})/")
_VERSION = r"\d+(?:\.(?:\d+|x))+"
_PAST_HEADING = re.compile(
    rf"(?i)\b(?:{_OF_OTHER_VERSIONS})\b"
    rf"|^\W*(?:(?:version |release |v){_VERSION}|{_VERSION}(?![.\d]|\s+[^\W\d])|unreleased)"
    rf"|{_VERSION}\s+\S+\s+v?{_VERSION}"  # From one version to another, in any language.
)
_REMOVAL_WORDING = re.compile(
    r"(?i)\b(?:removed|removal|deleted|dropped|deprecat\w+|renamed|obsolete|no longer|formerly"
    r"|previously|legacy|replaced (?:by|with)|replaces|superseded|used to be"
    r"|(?:was|were) (?:called|named)|version(?:changed|removed)|migrat(?:ing|ion) from"
    r"|(?:before|until|prior to) v?\d)|(?<!~)~~(?=[^\s~])"  # The last is struck-out text.
)


def is_prose(path: str) -> bool:
    """Return whether the path is a prose document of any kind, including one about the past."""
    return bool(_DOCUMENT.search(path))


def is_document(path: str) -> bool:
    """Return whether the path is one of the project's own documents about its current version."""
    if not is_prose(path) or _PAST_PATH.search(path) or _VERSIONED_PATH.search(path):
        return False
    return not (is_generated(path) or is_test(path))


def drop_old_versions(paths: list[str]) -> list[str]:
    """Return the paths that are not in a folder such as `v1/` which has a `v2/` beside it."""
    versions = {path: (m[1], int(m[2])) for path in paths if (m := _MAJOR_VERSION.match(path))}
    latest = set(dict(sorted(versions.values())).items())
    return [path for path in paths if path not in versions or versions[path] in latest]


def current_lines(path: str, text: str) -> Iterator[MarkupLine]:
    """Yield a document's lines, except sections and passages about what has been removed.

    Skipping a passage also skips what is indented under it, and the list or code that it
    introduces.
    """
    if parse_status(path, text[:_STATUS_HEADER_CHARS]) in ("ended", "rejected"):
        return
    section: int | None = None  # The level of the heading whose section is passed over.
    lead: list[MarkupLine] = []  # The last passage about what is gone, while its scope lasts.
    for passage in _passages(markup.classify_lines(path, text)):
        first, words = passage[0], " ".join(w for line in passage for w in line.text.split())
        if first.kind == "heading" and (section is None or first.level <= section):
            is_past = _REMOVAL_WORDING.search(words) or _PAST_HEADING.search(words)
            section = first.level if is_past else None
        if section is not None or (lead and _belongs_to(lead, first)):
            continue
        lead = passage if _REMOVAL_WORDING.search(words) else []
        yield from () if lead else passage


def _belongs_to(lead: list[MarkupLine], line: MarkupLine) -> bool:
    if line.kind == "heading" or lead[0].kind == "code":
        return False
    introduces = lead[0].kind == "prose" and lead[-1].text.rstrip("*_ \t").endswith(":")
    return line.indent > lead[0].indent or (introduces and line.kind in ("item", "code"))


def _passages(lines: Iterator[MarkupLine]) -> Iterator[list[MarkupLine]]:
    """Group lines into headings, paragraphs, list items and code blocks."""
    passage: list[MarkupLine] = []
    for line in chain(lines, [MarkupLine(0, "", "blank")]):
        if passage and line.kind != _CONTINUED_BY.get(passage[0].kind):
            yield passage
            passage = []
        if line.kind != "blank":
            passage.append(line)
