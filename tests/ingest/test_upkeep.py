import pytest

from greplica_git import Memory
from tests.ingest.histories import (
    BASE,
    CACHE,
    CACHE_MESSAGE,
    RETRY,
    RETRY_MESSAGE,
    about,
    ingested,
    places,
    with_retry,
)

EDITED = RETRY.replace("TimeoutError", "GaveUp")


@pytest.fixture
def commit(repo, memory):
    id = with_retry(repo)
    memory.ingest()
    return id


@pytest.mark.parametrize(
    ("files", "anchor"),
    [
        ({"app.py": BASE + EDITED}, "app.py#retry"),
        ({"app.py": BASE + RETRY.replace("def retry", "def again")}, "app.py#again"),
        ({"app.py": None, "lib/app.py": BASE + RETRY}, "lib/app.py#retry"),
        ({"app.py": BASE, "net.py": CACHE + EDITED}, "net.py#retry"),
    ],
    ids=["edited", "renamed", "file renamed", "moved and edited"],
)
def test_a_claim_follows_its_lines(repo, memory, commit, files, anchor):
    repo.commit("chore: tidy", files)
    assert memory.ingest()["reanchored"] == 1
    assert places(ingested(repo), "retry") == [anchor]
    assert not (repo.store / "ledger").exists()


def test_a_claim_follows_code_that_a_syntax_error_gives_another_name(repo):
    body = "".join(f"  send(upload, attempt_{n});\n" for n in range(12))
    function = f"void retry(Upload upload) {{\n{body}}}\n"
    repo.commit("Initial commit", {"net.cpp": "namespace net {\n}\n"})
    repo.commit(RETRY_MESSAGE, {"net.cpp": f"namespace net {{\n{function}}}\n"})
    assert places(ingested(repo), "retry") == ["net.cpp#net.retry"]
    repo.commit("chore: tidy", {"net.cpp": None, "lib/net.cpp": f"{function}int broken = ;\n"})
    assert places(ingested(repo), "retry") == ["lib/net.cpp#retry"]


def test_a_change_elsewhere_in_the_file_restates_nothing(repo, memory, commit):
    repo.commit("chore: tidy", {"app.py": CACHE + BASE + RETRY})
    assert memory.ingest()["reanchored"] == 0


@pytest.mark.parametrize("file", ["app.py", "net.py"])
def test_a_claim_is_set_aside_and_comes_back_with_its_lines(repo, memory, commit, file):
    (claim,) = memory.read()["claims"]
    repo.commit("chore: tidy", {"app.py": BASE})
    assert memory.ingest()["set_aside"] == 1
    assert ingested(repo)["claims"] == []
    repo.commit("chore: restore", {file: BASE + RETRY})
    assert memory.ingest()["restored"] == 1
    (back,) = ingested(repo)["claims"]
    assert (back["id"], back["code_anchors"]) == (claim["id"], [{"file": file, "symbol": "retry"}])


def test_a_revert_sets_a_claim_aside_though_lines_are_left(repo, commit):
    message = f'Revert "{RETRY_MESSAGE}"\n\nThis reverts commit {commit}.'
    revert = repo.commit(message, {"app.py": BASE + EDITED})
    assert ingested(repo)["claims"] == []
    repo.commit("chore: tidy", {"app.py": BASE + EDITED + CACHE})
    assert ingested(repo)["claims"] == []
    message = f'Revert "Revert "{RETRY_MESSAGE}""\n\nThis reverts commit {revert}.'
    repo.commit(message, {"app.py": BASE + RETRY + CACHE})
    assert places(ingested(repo), "retry") == ["app.py#retry"]


def test_a_claim_of_removal_lasts_until_the_code_returns(repo, commit):
    repo.commit("Remove upload retries because they doubled charges", {"app.py": BASE})
    assert places(ingested(repo), "charges") == ["app.py"]
    repo.commit("chore: tidy", {"app.py": BASE + CACHE})
    assert places(ingested(repo), "charges") == ["app.py"]
    repo.commit("chore: restore", {"app.py": BASE + CACHE + RETRY})
    assert places(ingested(repo), "charges") is None


def test_what_a_person_retired_stays_away(repo, memory, commit):
    memory.retire([about(memory.read(), "retry")[0]["id"]])
    repo.commit("chore: tidy", {"app.py": BASE + EDITED})
    assert ingested(repo)["claims"] == ingested(repo, full=True)["claims"] == []


def test_what_a_person_confirmed_is_left_for_a_person(repo, memory, commit):
    (claim,) = memory.read()["claims"]
    memory.confirm([claim["id"]])
    repo.commit("chore: tidy", {"app.py": BASE})
    memory.ingest()
    assert [finding["claim_id"] for finding in memory.audit()["stale"]] == [claim["id"]]


def test_ingests_on_two_branches_leave_each_other_alone(repo, memory, commit, tmp_path):
    topic = repo.worktree(tmp_path / "topic", "topic")
    topic.commit(CACHE_MESSAGE, {"cache.py": CACHE})
    topic.commit("chore: tidy", {"app.py": BASE + EDITED})
    ingested(topic)
    assert memory.audit()["stale"] == []
    repo.commit("chore: add", {"other.py": BASE})
    assert memory.ingest()["set_aside"] == 0
    assert Memory(topic.root).audit()["stale"] == memory.audit()["stale"] == []
    assert len(Memory(topic.root).read()["claims"]) == 2
    repo.git("worktree", "remove", topic.root)
    assert places(ingested(repo), "cache") == ["cache.py#remember"]
    repo.git("branch", "-qD", "topic")
    graph = ingested(repo)
    assert (places(graph, "cache"), places(graph, "retry")) == (None, ["app.py#retry"])


def test_two_anchors_that_move_to_one_place_become_one(repo, memory):
    plain = "def charge(cents):\n    total = add_tax(cents)\n    return send(total)\n"
    fixed = plain.replace(
        "    total", "    if cents < MINIMUM:\n        raise ValueError\n    total"
    )
    repo.commit("Start", {"shop.py": plain, "till.py": plain})
    repo.commit(
        "Fix charges of too few cents, which banks refuse", {"shop.py": fixed, "till.py": fixed}
    )
    memory.ingest()
    assert [len(claim["code_anchors"]) for claim in memory.read()["claims"]] == [2]
    repo.commit("Keep one copy", {"shop.py": None, "till.py": None, "pay.py": fixed})
    memory.ingest()
    [claim] = memory.read()["claims"]
    assert claim["code_anchors"] == [{"file": "pay.py", "symbol": "charge"}]
