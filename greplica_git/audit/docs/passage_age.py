"""Whether a document's passage already existed at an earlier commit.

A passage is identified by the words next to the name in it, so it keeps its age when it is
rewrapped, edited elsewhere in its line, or moved to another file.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from greplica_git.audit.docs.current_passages import is_prose
from greplica_git.audit.docs.mentions import NameMention
from greplica_git.code.tree import Tree
from greplica_git.git import trees
from greplica_git.git.repo import GitError
from greplica_git.text.decoding import decode

_WORD = re.compile(r"[^\W_]+")
_CONTEXT_CHARS = 200  # Characters in which a name's neighbours are looked for.

Phrase = tuple[str | None, ...]  # Three words in a row, with None for the name.


class MentionDater:
    """Tells whether the mentions in one tree's documents were written by a given commit."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._documents = cache(self._list_documents)
        self._text = cache(lambda blob: decode(tree.library.blobs.read(blob) or b""))
        self._text_now = cache(lambda path: decode(tree.read(path) or b""))
        self._phrases = cache(lambda blob, name: {p for _, p in _phrases(self._text(blob), name)})
        self._phrases_now = cache(lambda path, name: [*_phrases(self._text_now(path), name)])

    def was_written_by(self, commit: str, mention: NameMention) -> bool:
        """Return whether any document at `commit` used the name among the same words."""
        uses = self._phrases_now(mention.file, mention.name)
        now = {phrase for line, phrase in uses if line == mention.line}
        then = self._documents(commit)
        likeliest = [then[mention.file]] if mention.file in then else []
        blobs = (*likeliest, *then.values())
        return any(not now.isdisjoint(self._phrases(blob, mention.name)) for blob in blobs)

    def _list_documents(self, commit: str) -> dict[str, str]:
        """Return each document's blob at `commit`, or nothing if a partial clone lacks the tree."""
        with suppress(GitError):
            entries = trees.entries(self._tree.repo, commit)
            return {path: blob for path, _, blob in entries if is_prose(path)}
        return {}


def _phrases(text: str, name: str) -> Iterator[tuple[int, Phrase]]:
    """Yield each run of three words that includes `name`, with the name's line number."""
    line, counted = 1, 0
    for found in re.finditer(rf"{re.escape(name)}(?![A-Za-z0-9])", text) if name in text else ():
        start, end = found.span()
        line, counted = line + text.count("\n", counted, start), start
        before = ["", "", *_WORD.findall(text[max(start - _CONTEXT_CHARS, 0) : start])][-2:]
        after = [*_WORD.findall(text[end : end + _CONTEXT_CHARS]), "", ""][:2]
        words = (*before, None, *after)
        # At either end of a text, two empty neighbours say nothing.
        runs = [run for at in range(3) if any(run := words[at : at + 3])] or [words[:3]]
        yield from ((line, run) for run in runs)
