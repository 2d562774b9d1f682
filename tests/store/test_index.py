"""The index holds the same, however its rows arrive."""

import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.store.index.bulk_insert import BulkInserter
from greplica_git.store.index.text_queries import to_fts_text, words
from tests.repos import claim, proposal


@given(st.text("abXYs019_-. /", max_size=12))
def test_text_that_is_stored_as_it_is_has_the_words_that_queries_ask_for(text):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize='unicode61')")
    db.execute("CREATE VIRTUAL TABLE seen USING fts5vocab(t, instance)")
    db.execute("INSERT INTO t VALUES (?)", [to_fts_text(text)])
    assert [word for (word,) in db.execute("SELECT term FROM seen ORDER BY offset")] == words(text)


@pytest.mark.parametrize("sizes", [[0], [1999, 1], [2000, 2000], [1, 4500, 3], [130_000]])
def test_every_row_arrives_in_order(sizes):
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute("CREATE TABLE t(part, n)")
    with BulkInserter(db) as bulk:
        for part, size in enumerate(sizes):
            bulk.add("t", ((part, n) for n in range(size)))
        found = bulk.flush().execute("SELECT * FROM t").fetchall()
    assert found == [(part, n) for part, size in enumerate(sizes) for n in range(size)]


def test_a_failed_insert_is_raised():
    with BulkInserter(sqlite3.connect(":memory:", check_same_thread=False)) as bulk:
        bulk.add("absent", [(1,)])
        with pytest.raises(sqlite3.OperationalError, match="absent"):
            bulk.flush()


def test_a_change_to_one_id_leaves_those_that_start_with_it(repo, memory):
    repo.commit("Start", {"a.py": "x = 1\n"})
    ids = ["c", "c.1", "c~", "c~1", "cd"]
    memory.apply(proposal(*map(claim, ids)))
    memory.retire(["c"])
    assert [each["id"] for each in memory.read()["claims"]] == sorted(ids[1:])
