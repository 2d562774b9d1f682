"""One poll at a time, as `git watch --once` makes them."""

import subprocess

import pytest

from tests.repos import claim, proposal


def code(value):
    return f"def f():\n    return {value}\n"


@pytest.fixture
def watched(repo, memory):
    """Claims `a`, `b` and `c`, each in a file of its own, and a first poll."""
    repo.commit("Start", {f"{name}.py": code(repr(name)) for name in "abc"})
    memory.apply(proposal(*(claim(name, f"{name}.py#f") for name in "abc")))
    assert poll(memory) == ("full", 3, "")


def poll(memory, **options):
    result = memory.poll(**options)
    return result["action"], result["checked"], "".join(f["claim_id"] for f in result["stale"])


def test_a_repository_with_no_commits(cli):
    assert cli("git", "watch", "--once")[:2] == (0, "Nothing new.\n")


def test_only_claims_in_changed_files_are_checked(repo, memory, cli, watched):
    assert poll(memory) == ("none", 0, "")
    repo.commit("One", {"a.py": code(1)})
    repo.commit("Two", {"notes.txt": "x"})
    repo.write({"c.py": code(1)})
    assert poll(memory) == ("changed", 1, "a")
    assert poll(memory, recheck=False) == ("none", 0, "")
    assert cli("git", "watch", "--once").status == 1
    assert poll(memory, anchor_threshold=0) == ("full", 3, "ac")


def test_a_switch_of_branch_raises_and_clears_findings(repo, memory, watched):
    repo.git("switch", "-qc", "topic")
    repo.commit("Change", {"b.py": code(1)})
    for branch, expected in (("topic", "b"), ("main", ""), ("topic", "b")):
        repo.git("switch", "-q", branch)
        assert poll(memory, recheck=False)[2] == expected
        assert "".join(edge["from_id"] for edge in memory.read()["edges"]) == expected


def test_code_is_watched_where_it_moved_to(repo, memory, watched):
    repo.commit("Move", {"a.py": None, "src/a.py": code("'a'")})
    assert poll(memory) == ("changed", 1, "")
    repo.commit("Change", {"src/a.py": code("'a' * 2")})
    assert poll(memory) == ("changed", 1, "a")


def test_a_rebase_is_waited_out(repo, memory, watched):
    repo.git("switch", "-qc", "topic")
    repo.commit("Ours", {"a.py": code(1)})
    repo.git("switch", "-q", "main")
    repo.commit("Theirs", {"a.py": code(2), "b.py": code(2)})
    repo.git("switch", "-q", "topic")
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *identity, "rebase", "main"], cwd=repo.root, capture_output=True)
    assert poll(memory) == ("wait", 0, "")
    repo.git("rebase", "--skip")
    assert poll(memory) == ("changed", 2, "ab")


def test_a_lost_head_or_lost_progress_means_a_full_audit(repo, memory, watched):
    repo.git("commit", "-q", "--amend", "-m", "Reworded")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert poll(memory) == ("full", 3, "")
    next((repo.store / "watch").glob("*.json")).write_text('["cut sho')
    assert poll(memory) == ("full", 3, "")


def test_ingest_mines_each_new_head_once(repo, memory, watched):
    head = repo.commit("Add d", {"d.py": code(4)})
    assert memory.poll(ingest=True)["created"]["sources"] == 2
    assert head in {source["ref"] for source in memory.read()["sources"]}
    assert "created" not in memory.poll(ingest=True)


def test_a_failed_ingest_does_not_stop_the_audit(repo, memory, cli, watched):
    repo.commit("Change", {"a.py": code(1), ".greplica/config.toml": "not = = toml"})
    assert cli("git", "watch", "--once", "--ingest").status == 2
    assert [edge["from_id"] for edge in memory.read()["edges"]] == ["a"]


@pytest.mark.parametrize("words", [("--once", "--stop"), ("--interval=0",), ("--interval=nan",)])
def test_bad_options(cli, words):
    assert cli("git", "watch", *words).status == 2
