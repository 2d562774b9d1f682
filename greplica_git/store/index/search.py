"""Text search over claims, components, flows, commit messages, paths and symbols."""

import sqlite3
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from greplica_git.schema.objects import NodeType
from greplica_git.store.index.fulltext import FullText, any_of, phrase, words
from greplica_git.store.index.tables import AMONG, TELLING_FIRST, among
from greplica_git.text.words import STOP_WORDS

_MATCHING = "FROM object_words CROSS JOIN objects ON number = object_words.rowid"


class Tables(NamedTuple):
    objects: FullText
    commits: FullText
    paths: FullText
    symbols: FullText

    @property
    def bulk(self) -> float:
        """From 0 for a few claims to 1 for a long history, where many words occur by chance."""
        size = self.objects.size + self.commits.size
        return size / (size + 150)


class Search:
    """The words of an object are indexed while it is active, or has a ruling."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @cached_property
    def tables(self) -> Tables:
        return Tables(
            FullText(self._db, "object_words", (1, 1)),
            FullText(self._db, "commit_words", (2, 0.7)),
            FullText(self._db, "path_words", (1,)),
            FullText(self._db, "symbol_words", (1,)),
        )

    def active(self, rows: Iterable[int]) -> list[tuple[int, NodeType, str, bool]]:
        """The row, type and id of those that are, and whether someone wrote or ruled on each."""
        query = f"SELECT number, type, id, authored FROM objects WHERE number {AMONG}"
        return self._db.execute(f"{query} AND status = 'active'", [among(rows)]).fetchall()

    def ruled(self, query: str) -> list[str]:
        """Approved and rejected claims that have any word of the query, best first."""
        asked = list(dict.fromkeys(words(query)))
        terms = [word for word in asked if word not in STOP_WORDS] or asked
        test = "object_words MATCH ? AND ruled ORDER BY rank"
        return self._ids(test, any_of(terms)) if terms else []

    def most_alike(self, terms: list[str], many: int) -> list[str]:
        """The objects whose text has most of these words."""
        return self._ids("text MATCH ? ORDER BY rank LIMIT ?", any_of(terms), many) if terms else []

    def mentioning(self, path: str, many: int) -> list[str]:
        """Claims that are not anchored in a file, but have the words of its path."""
        test = (
            "object_words MATCH ? AND type = 'claim' "
            f"AND id NOT IN (SELECT claim FROM anchors WHERE file = ?) {TELLING_FIRST} LIMIT ?"
        )
        return self._ids(test, phrase(" ".join(words(path))), path, many)

    def _ids(self, test: str, *values: object) -> list[str]:
        return [id for (id,) in self._db.execute(f"SELECT id {_MATCHING} WHERE {test}", values)]
