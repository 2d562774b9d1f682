"""Reverted attempts and precedents, in `git search`, `context` and `why`."""

import pytest

from greplica_git.render.context_text import BYTES_PER_TOKEN
from tests.retrieve.past.shop import CLIENT, POOLED, REASON, revert

POOL = "Pool connections (#7)"


def ids(commits):
    return [one["commit"] for one in commits]


def test_an_attempt_comes_with_its_revert_and_the_reason(past, memory):
    for query in ("pool connections", "idle proxy"):
        result = memory.search(query)
        attempt, undoing = result["commits"]
        assert (attempt["commit"], attempt["reverted_by"]) == (past.pool, past.unpool)
        assert (attempt["revert"]["reason"], undoing["reverts"]) == (REASON, [past.pool])
        assert result["markdown"].count(REASON) == 1
    assert memory.search("pool", until=past.pool)["commits"][0]["reverted_by"] == past.unpool
    places = ("shop", "shop/client.py", "shop/client.py#Client.send", "shop/client.py:4")
    for answer in (memory.context("Use a connection pool"), *map(memory.why, places)):
        assert ids(answer["attempts"]) == [past.pool]
        assert past.pool[:10] in answer["markdown"] and "uploads hung" in answer["markdown"]
    for place in ("shop/tax.py", "shop/client.py#close", "shop/client.py:7"):
        assert memory.why(place)["attempts"] == []
    assert memory.context("Close the client's socket on exit")["attempts"] == []


def test_an_attempt_with_no_reason_is_shown_until_it_lands_again(past, repo, memory):
    tried = repo.commit("Round levies down", {"shop/tax.py": "flat = floor(levy_in_cents / 100)\n"})
    undone = revert(repo, tried)
    repo.git("mv", "shop/tax.py", "shop/duty.py")
    repo.commit("Rename a file")
    memory.ingest()
    for answer in (memory.context("round the levy down"), memory.why("shop/duty.py")):
        assert f"**Reverted in {undone[:10]}" in answer["markdown"]
        assert "no reason given" in answer["markdown"]
    repo.commit("Floor it", {"shop/duty.py": "flat = floor(levy_in_cents / 100)\n"})
    memory.ingest()
    assert memory.context("round the levy down")["attempts"] == []
    assert memory.why("shop/duty.py")["attempts"] == []


@pytest.mark.parametrize(
    "subject",
    [
        f'Revert "{POOL}"\n\nThis reverts commit {"1234567a" * 5}.',  # A rebase changed its id.
        "revert: pool connections",
        "Revert #7 (#9)",
        "Revert the sockets work",
        "Back out the sockets work",
    ],
)
def test_a_revert_is_tied_to_its_commit_without_an_id(repo, memory, subject):
    repo.commit("Start", {"client.py": CLIENT})
    tried = repo.commit(POOL, {"client.py": POOLED})
    undone = revert(repo, tried, REASON, subject)
    attempt = memory.search("pool")["commits"][0]
    assert (attempt["reverted_by"], attempt["revert"]["reason"]) == (undone, REASON)


def test_a_merge_that_is_reverted_and_a_revert_that_is(repo, memory):
    def attempt():
        return next(c for c in memory.search("keepalive")["commits"] if c["commit"] == tried)

    repo.commit("Start", {"client.py": CLIENT})
    repo.git("checkout", "-q", "-b", "pool")
    tried = repo.commit(POOL, {"client.py": POOLED})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "pool")
    repo.git("revert", "--no-edit", "-m1", "HEAD")
    assert attempt()["reverted_by"] == repo.head()
    again = revert(repo, repo.head())
    assert (attempt()["reverted_by"], attempt()["revert"]["relanded_by"]) == (None, again)
    assert "**Reverted" not in memory.search("keepalive")["markdown"]
    revert(repo, again)
    assert attempt()["reverted_by"] and attempt()["revert"]["relanded_by"] is None


def test_precedents_are_alike_dated_and_within_the_budget(past, memory, cli):
    answer = memory.context("Add a YAML exporter")
    assert ids(answer["precedents"]) == [past.json, past.csv]
    files = ["shop/exporters/json.py", "shop/registry.py", "docs/formats.md"]
    assert answer["precedents"][0]["files"] == files
    assert (
        f"{past.json[:10]} (2023-11-15)" in answer["markdown"] and "```" not in answer["markdown"]
    )
    assert "+register('json')" in cli("graph", "context", "Add a YAML exporter", "--diff").out
    small = memory.context("Add a YAML exporter", budget=150, diff=True)["markdown"]
    assert len(small.encode()) <= 150 * BYTES_PER_TOKEN and "docs/formats.md" in small
    for task in (
        "Add a discount",
        "Fix a crash in the CSV exporter",
        "Pool connections to the gateway",
    ):
        assert memory.context(task)["precedents"] == [], task
