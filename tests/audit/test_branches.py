"""Branches and worktrees do not disturb each other."""

import pytest


def source(wait=1, extra=""):
    return f"def wait():\n    return {wait}\n\n\ndef other():\n    return 0\n{extra}"


NEW = "\n\ndef new():\n    return 7\n"


@pytest.fixture(autouse=True)
def start(repo):
    repo.commit("Start", {"a.py": source()})


@pytest.fixture
def topic(repo, take):
    """A baseline of code that only the branch `topic` has, seen from `main`."""
    repo.git("switch", "-qc", "topic")
    repo.commit("Add new", {"a.py": source(extra=NEW)})
    baseline = take("a.py#new")
    repo.git("switch", "-q", "main")
    return baseline


def test_an_unmerged_branchs_claim_is_no_finding(repo, topic, verdict):
    assert verdict(topic) == "other_branch"
    repo.git("switch", "-q", "--detach")
    assert verdict(topic) == "other_branch"
    repo.git("branch", "-m", "topic", "renamed")
    assert verdict(topic) == "other_branch"
    repo.git("branch", "-D", "renamed")
    assert verdict(topic) == "symbol_removed"


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_once_merged_it_is_judged_here(repo, topic, verdict, how):
    repo.git("merge", "-q", how, "--no-commit", "topic")
    repo.commit("Merge")
    assert verdict(topic) == "fresh"
    repo.commit("Change it", {"a.py": source(extra=NEW.replace("7", "8"))})
    assert verdict(topic) == "file_content_changed"


def test_a_branch_that_a_clone_knows_only_as_a_remote(repo, topic, verdict, tmp_path):
    assert verdict(topic, where=repo.clone(tmp_path / "clone")) == "other_branch"


def test_a_claim_from_main_goes_stale_on_a_branch_that_main_has_since_left(repo, take, verdict):
    baseline = take("a.py#wait")
    repo.git("branch", "topic")
    repo.commit("Main moves on", {"b.py": "x = 1\n"})
    repo.git("switch", "-q", "topic")
    repo.commit("Change it", {"a.py": source(2)})
    assert verdict(baseline) == "file_content_changed"


def test_so_does_one_that_was_written_before_its_code_was_committed(repo, take, verdict):
    repo.write({"a.py": source(2)})
    baseline = take("a.py#wait")
    repo.commit("Commit it with more", {"a.py": source(2, NEW)})
    repo.git("branch", "topic")
    repo.commit("Main moves on", {"b.py": "x = 1\n"})
    repo.git("switch", "-q", "topic")
    repo.write({"a.py": source(3)})
    assert verdict(baseline) == "file_content_changed"


def test_uncommitted_work_that_moves_to_a_new_branch_is_still_judged(repo, take, verdict):
    repo.write({"a.py": source(2)})
    baseline = take("a.py#wait")
    repo.git("switch", "-qc", "topic")
    repo.write({"a.py": source(3)})
    assert verdict(baseline) == "file_content_changed"


def test_uncommitted_code_on_a_branch_with_no_commits_yet(repo, take, verdict, tmp_path):
    linked = repo.worktree(tmp_path / "linked", "topic")
    linked.write({"a.py": source(2)})
    baseline = take("a.py#wait", linked)
    assert (verdict(baseline, where=linked), verdict(baseline)) == ("fresh", "other_branch")
    linked.commit("Commit something else", {"a.py": source(3)})
    assert verdict(baseline) == "other_branch"
    repo.git("merge", "-q", "topic")
    assert verdict(baseline) == "file_content_changed"


def test_a_claim_written_on_a_detached_head(repo, take, verdict):
    repo.git("switch", "-q", "--detach")
    repo.commit("Change it", {"a.py": source(2)})
    baseline = take("a.py#wait")
    repo.git("branch", "kept")
    repo.write({"a.py": source(3)})
    assert verdict(baseline) == "file_content_changed"
    repo.git("switch", "-qf", "main")
    assert verdict(baseline) == "other_branch"


def test_a_shallow_clone_of_a_branch_does_not_hide_mains_claims(repo, take, verdict, tmp_path):
    baseline = take("a.py#wait")
    repo.commit("Main moves on", {"b.py": "x = 1\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit("Change it", {"a.py": source(2)})
    repo.git("switch", "-q", "main")
    clone = repo.clone(tmp_path / "clone", "--depth=1", "--no-single-branch", "-b", "topic")
    assert verdict(baseline, where=clone) == "file_content_changed"


def states(memory):
    report = memory.audit()
    return [entry.get("reason", key) for key in ("stale", "other_branch") for entry in report[key]]


def test_confirming_on_one_branch_leaves_the_others(repo, memory):
    id = memory.add("It waits.", anchors=["a.py#wait"])["id"]
    repo.git("switch", "-qc", "topic")
    repo.commit("Change it", {"a.py": source(2)})
    memory.confirm([id])
    assert states(memory) == []
    repo.git("switch", "-q", "main")
    assert states(memory) == []
    repo.write({"a.py": source(3)})
    assert states(memory) == ["file_content_changed"]
    assert "-    return 1" in memory.show(id)["anchors"][0]["diff"]


def test_reanchoring_on_one_branch_leaves_the_others(repo, memory):
    id = memory.add("It waits.", anchors=["a.py#wait"])["id"]
    repo.git("switch", "-qc", "topic")
    repo.commit("Replace it", {"a.py": None, "b.py": "def pause():\n    return 5\n"})
    memory.reanchor(id, ["b.py#pause"])
    repo.git("switch", "-q", "main")
    assert states(memory) == []
    repo.write({"a.py": source(3)})
    assert [finding["symbol"] for finding in memory.audit(since="HEAD")["stale"]] == ["wait"]
    memory.confirm([id])
    assert states(memory) == []
    repo.git("branch", "-D", "topic")
    assert states(memory) == []


def test_findings_belong_to_the_worktree_that_was_audited(repo, memory, cli, tmp_path):
    memory.add("It waits.", anchors=["a.py#wait"])
    linked = repo.worktree(tmp_path / "linked", "topic")
    linked.write({"a.py": source(2)})
    assert cli("graph", "audit", "anchors", cwd=linked.root).status == 1
    assert cli("graph", "audit", "anchors").status == 0
    assert len(cli("graph", "read", "--json", cwd=linked.root).json["edges"]) == 1
    assert memory.read()["edges"] == []
