"""A fault in mining one commit, file or claim costs only that one."""

import pytest

from greplica_git import doctor
from greplica_git.history import messages
from greplica_git.history.blame.tracer import BlameTracer
from greplica_git.ingest import drafting, upkeep
from greplica_git.ingest.anchoring import remains
from greplica_git.ingest.quotes import comment_claims
from tests.ingest.histories import (
    BASE,
    CACHE,
    CACHE_MESSAGE,
    RETRY,
    history,
    ingested,
    places,
    refs,
    with_retry,
)

pytestmark = pytest.mark.usefixtures("boundary")

COMMENTED = "def {}(sock):\n    # Wait first, because the {} drops unsent bytes.\n    sock.wait()\n"


def fail_on(patch, owner, name, word):
    """Make a function raise whenever its arguments have the word."""
    real = getattr(owner, name)

    def faulty(*arguments, **options):
        if word in repr([getattr(each, "path", each) for each in arguments]):
            raise IndexError("out of range")
        return real(*arguments, **options)

    patch.setattr(owner, name, faulty)


def skipped(memory):
    return [(one["kind"], one["subject"]) for one in doctor.examine(memory._open())["skipped"]]


@pytest.mark.parametrize(
    ("owner", "name", "claims"),
    [
        (messages, "parse", 1),
        (BlameTracer, "read", 1),
        (remains.RemainsReader, "read", 1),
        (drafting.ClaimDrafter, "drafts", 1),
    ],
)
def test_a_commit_is_skipped_and_named_once(repo, memory, cli, owner, name, claims):
    with_retry(repo)
    bad = repo.commit(CACHE_MESSAGE, {"cache.py": CACHE})
    with pytest.MonkeyPatch.context() as patch:
        fail_on(patch, owner, name, "cache")
        first = cli("git", "ingest")
        repo.commit()
        second = cli("git", "ingest")
    assert (first.status, first.err.count(bad), second.status, second.err) == (0, 1, 0, "")
    graph = memory.read()
    assert refs(graph) == history(repo) and len(graph["claims"]) == claims
    assert places(graph, "retry") == ["app.py#retry"]
    assert skipped(memory) == [("commit", bad)]
    assert places(ingested(repo, full=True), "cache") == ["cache.py#remember"]
    assert skipped(memory) == []


def test_a_file_whose_comments_cannot_be_mined(repo, memory, monkeypatch):
    files = {f"{name}.py": COMMENTED.format(name, name) for name in ("proxy", "relay")}
    repo.commit("Start", files)
    fail_on(monkeypatch, comment_claims, "comment_passages", "relay")
    assert [c["code_anchors"][0]["file"] for c in ingested(repo)["claims"]] == ["proxy.py"]
    assert skipped(memory) == [("file", "relay.py")]
    assert [one["file"] for one in memory.why("relay.py")["skipped"]] == ["relay.py"]


@pytest.mark.parametrize(
    "spoil",
    [
        {"code_anchors": [{"file": "cache.py", "symbol": "absent"}]},
        {"text": "A cache\0"},
        {"kind": "rumour"},
    ],
)
def test_a_claim_that_the_validator_refuses(repo, memory, monkeypatch, spoil):
    with_retry(repo)
    repo.commit(CACHE_MESSAGE, {"cache.py": CACHE})
    real, spoilt = drafting.ClaimDrafter.drafts, []

    def drafts(*arguments):
        made = real(*arguments)
        for claim in (draft["claim"] for draft, _ in made if "cache" in draft["claim"]["text"]):
            claim.update(spoil)
            spoilt.append(claim["id"])
        return made

    monkeypatch.setattr(drafting.ClaimDrafter, "drafts", drafts)
    graph = ingested(repo)
    assert places(graph, "retry") == ["app.py#retry"] and len(graph["claims"]) == 1
    assert all(edge["from_id"] not in spoilt for edge in graph["edges"])
    assert skipped(memory) == [("claim", *spoilt)]


def test_a_claim_that_cannot_be_anchored_again_is_left_to_the_audit(repo, memory, monkeypatch):
    with_retry(repo)
    repo.commit(CACHE_MESSAGE, {"cache.py": CACHE})
    memory.ingest()
    edited = {"app.py": BASE + RETRY.replace("3", "4"), "cache.py": CACHE.replace("later", "soon")}
    repo.commit("Tune", edited)
    fail_on(monkeypatch, upkeep._ClaimRechecker, "review", "cache")
    assert memory.ingest()["reanchored"] == 1
    (stale,) = memory.audit()["stale"]
    assert skipped(memory) == [("claim", stale["claim_id"])]
