"""Reading one commit into what the index of history keeps of it."""

import zlib
from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from greplica_git.code.syntax.symbols import ONLY_WORDS
from greplica_git.code.testcases.finder import opened_tests
from greplica_git.git.diffs import FileDiff
from greplica_git.git.log import GitCommit
from greplica_git.history.changelog import ReadBlob, is_changelog_text
from greplica_git.history.messages import ParsedMessage, is_noise, reverts
from greplica_git.history.messages.subject import without_references
from greplica_git.history.search import enclosing
from greplica_git.history.search.history_terms import code_terms, subject_terms, text_terms
from greplica_git.store.history_db import (
    LAST_SLOT,
    SLOT_BITS,
    IndexedChange,
    IndexedCommit,
    TermField,
)
from greplica_git.text.layout import strip_formatting
from greplica_git.text.paths import has_code_ending, is_generated, is_test, may_hold_tests, role
from greplica_git.text.patterns import lazy_pattern
from greplica_git.text.words import content_words, split_words

Terms = set[int]
_Sides = tuple[bytes, bytes]  # As from `FileDiff.signed_sides`.

SKETCH_LINES = 12
_MIN_SKETCH_LINE_BYTES = 16  # Without its spaces. A shorter line is in many changes.
_MAX_DIFF_BYTES = 1 << 19  # Of one file. More is data, and only its start is read.
_USUAL_LINE_BYTES = 120
_MAX_BODY_CHARS = 20_000
_ROLE_ORDER = ("source", "other", "test", "doc", "generated")
_SKETCHED_ROLES = ("source", "other")
_TRAILER = lazy_pattern(r"(?im)^[\w-]+-(?:by|id):.*")
_OWN_NUMBER = lazy_pattern(r"\(#(\d{1,9})\)$|^Merge pull request #(\d{1,9})\b")
# A line that may open a test, and the next two, where its title or its function may be.
_NEAR_TEST = lazy_pattern(
    rb"(?m)^(?=.{0,60}?(?:[Tt]est|TEST|\b[xf]?it\b|specify|scenario|\[(?:Fact|Theory)|t\.Run))"
    rb".*(?:\n.*){0,2}"
)
_REFERENCE = lazy_pattern(rb"(?:#|/pull/)(\d{1,9})\b|\b(?=[a-f]*\d)([0-9a-f]{7,64})\b")
_BASE64 = lazy_pattern(rb"[A-Za-z0-9+/]{76,}")
_LINK = lazy_pattern(rb"https?://\S+")


class CommitDocument(NamedTuple):
    commit: IndexedCommit
    changes: list[IndexedChange]
    terms: list[tuple[int, TermField, Terms]]  # Each with its part.


def document(n: int, commit: GitCommit, message: ParsedMessage, read: ReadBlob) -> CommitDocument:
    """Read the commit that gets the number `n`."""
    first = n << SLOT_BITS
    body = text_terms(_TRAILER.sub("", message.text[:_MAX_BODY_CHARS]))
    subject = subject_terms(message.subject)
    terms = [(first, TermField.SUBJECT, subject), (first, TermField.BODY, body - subject)]
    changes, code = [], []
    diffs = sorted(commit.diffs, key=lambda diff: _ROLE_ORDER.index(role(diff.path)))
    for slot, diff in enumerate(diffs):
        part, size, shortened = first + min(slot, LAST_SLOT), 0, _shortened(diff)
        sides = shortened.signed_sides
        code += [sides] if role(diff.path) in _SKETCHED_ROLES else []
        for field, found in _file_terms(shortened, sides, read):
            if found:
                terms.append((part, field, found))
                size += len(found)
        source = diff.source if diff.source != diff.path else None
        changes.append(IndexedChange(part, diff.path, source, *diff.counts, size))
    lines = _sketch(code, removed=False)
    terms.append((first, TermField.LINES, set(lines)))
    paths = [diff.path for diff in diffs]
    number = _OWN_NUMBER.search(message.text.partition("\n")[0].rstrip())
    row = IndexedCommit(
        n=n,
        id=commit.id,
        time=commit.time,
        type=_type(message),
        is_noise=is_noise(message, commit.author, commit.email, paths),
        is_merge=len(commit.parents) > 1,
        files=len(diffs),
        subject=subject_checksum(reverts.reapplied_subject(message) or message.subject),
        subject_words=len(set(content_words(f"{message.scope or ''} {message.summary}"))),
        number=int(number[1] or number[2]) if number else 0,
        body_terms=len(body),
        sketch=array("I", lines).tobytes(),
    )
    return CommitDocument(row, changes, terms)


def subject_checksum(subject: str) -> int:
    """Return a checksum that ignores references, case and punctuation. It is 0 for no words."""
    return zlib.crc32(" ".join(split_words(without_references(subject))).encode(errors="replace"))


def sketch(diffs: Iterable[FileDiff], *, removed: bool = False) -> list[int]:
    """Return the least checksums of the lines of code that a commit added, or else `removed`.

    Two commits that share most of these made much the same change.
    """
    code = [_shortened(diff).signed_sides for diff in diffs if role(diff.path) in _SKETCHED_ROLES]
    return _sketch(code, removed)


def _sketch(code: list[_Sides], removed: bool) -> list[int]:
    old = strip_formatting(b"".join([side for side, _ in code])).split(b"\n-")
    new = strip_formatting(b"".join([side for _, side in code])).split(b"\n+")
    own, others = (old, new) if removed else (new, old)
    long = {line for line in own if len(line) >= _MIN_SKETCH_LINE_BYTES}
    long.difference_update(others)
    return sorted(set(map(zlib.crc32, long)))[:SKETCH_LINES]


def _shortened(diff: FileDiff) -> FileDiff:
    is_long = len(diff.hunks) > _MAX_DIFF_BYTES
    return diff._replace(hunks=diff.hunks[:_MAX_DIFF_BYTES]) if is_long else diff


def named_in_changelog(commit: GitCommit) -> Iterator[tuple[int | str, Terms]]:
    """Yield the pull requests' numbers and the commit ids in added entries, with their terms."""
    for diff in commit.diffs:
        for line in diff.added_lines() if is_changelog_text(diff.path) else ():
            if found := dict.fromkeys(int(n) if n else id for n, id in _REFERENCE.findall(line)):
                said = _terms(_names(_REFERENCE.sub(b"", _LINK.sub(b"", line))))
                yield from ((one if isinstance(one, int) else one.decode(), said) for one in found)


def _type(message: ParsedMessage) -> str | None:
    if reverts.is_revert(message):
        return "revert"
    return "fix" if message.is_fix else None if message.type == "revert" else message.type


def _file_terms(diff: FileDiff, sides: _Sides, read: ReadBlob) -> Iterator[tuple[TermField, Terms]]:
    if is_generated(diff.path):
        return
    path = _path_terms(diff.path)
    if diff.source != diff.path:
        yield TermField.NEW_NAME, path - (former := _path_terms(diff.source))
        path = path | former
    yield TermField.PATH, path
    old, new = map(_names, sides)
    edited = _terms(old & new)
    added, removed = _terms(new - old), _terms(old - new)
    edited |= added & removed
    yield TermField.CHANGELOG if is_changelog_text(diff.path) else TermField.ADDED, added - edited
    yield TermField.REMOVED, removed - edited
    yield TermField.EDITED, edited
    if has_code_ending(diff.path) and role(diff.path) != "test":
        yield TermField.SYMBOLS, _terms(enclosing.enclosing_names(diff, read))
    if may_hold_tests(diff.path):
        code = b"\n".join(enclosing.headings(diff)) + sides[1].replace(b"\n+", b"\n")
        if is_test(diff.path) or b"test" in code.lower():  # Few other diffs have one.
            titles = opened_tests(diff.path, _NEAR_TEST.findall(code))
            yield TermField.TESTS, text_terms(" ".join(title for _, title in titles))


@lru_cache(maxsize=1 << 14)
def _path_terms(path: str) -> Terms:
    return text_terms(path)


def _names(text: bytes) -> set[bytes]:
    """Return the names in some lines, without the pieces of encoded data such as an image."""
    if len(text) > _USUAL_LINE_BYTES * (text.count(b"\n") + 1):  # Looking for it is slow.
        text = _BASE64.sub(b" ", text)
    return set(text.translate(ONLY_WORDS).split())


def _terms(names: Iterable[bytes]) -> Terms:
    return set(chain.from_iterable(map(code_terms, names)))
