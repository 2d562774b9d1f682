"""The gate, on a laptop and in CI."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from greplica_git import Memory
from tests.decisions.decided import decide
from tests.decisions.transcripts.transcripts import GUESS, Claude
from tests.teams.conftest import MONEY, TOTAL, WAYS, add, bring, retries

ROOT = Path(__file__).parents[2]
EDITED = {MONEY: "def total(items):\n    return sum(items)  # Euros.\n"}


def guess(where, branch):
    where.write(EDITED)
    decide(where, "d.one", "Assume euros.", MONEY, silent=True, branch=branch)


def blocked(where):
    return not Memory(where.root).gate()["passed"]


def checked_out(repo, tmp_path, branch):
    """As CI has it."""
    repo.git("switch", "-q", "main")
    clone = repo.clone(tmp_path / "ci")
    clone.git("switch", "-q", "--detach", f"origin/{branch}")
    return clone


@pytest.mark.parametrize("sharing", [True, False])
@pytest.mark.parametrize("carried", [True, False])
def test_a_decision_goes_with_its_work(repo, memory, tmp_path, sharing, carried):
    if sharing:
        memory.share("repo")
        repo.commit("Share")
    guess(repo, "main")
    if not carried:
        repo.commit("Total the prices")
    repo.git("switch", "-qc", "topic")
    repo.commit("Retry five times", retries(5))
    assert blocked(repo) == carried
    repo.git("switch", "-q", "--detach")
    assert blocked(repo) == carried
    assert blocked(checked_out(repo, tmp_path, "topic")) == (carried and sharing)


def test_a_branch_answers_for_the_one_that_it_builds_on(repo):
    repo.git("switch", "-qc", "first")
    guess(repo, "first")
    repo.commit("Total the prices")
    repo.git("switch", "-qc", "second")
    repo.commit("Retry five times", retries(5))
    assert blocked(repo)


@pytest.mark.parametrize("how", WAYS)
def test_main_is_blocked_once_the_work_has_arrived(repo, how):
    repo.git("switch", "-qc", "topic")
    guess(repo, "topic")
    repo.commit("Total the prices")
    repo.git("switch", "-q", "main")
    assert not blocked(repo)
    bring(repo, how)
    assert blocked(repo)


def test_a_ruling_that_would_miss_the_pull_request_is_pointed_out(repo, shared, tmp_path, cli):
    linked = repo.worktree(tmp_path / "linked", "topic")
    guess(linked, "topic")
    linked.commit("Total the prices")
    cli("review", "approve", "d.one")
    assert "share repo" in cli("gate", cwd=linked.root).err
    cli("share", "repo", cwd=linked.root)
    assert cli("gate", cwd=linked.root)[::2] == (0, "")


def transcript(where, branch, home):
    Claude(where.root, branch=branch).user("Total it.").edit(MONEY).say(GUESS).install(home)


def shared_files(where):
    return len(list(where.root.glob(".greplica/ledger/*")))


@pytest.mark.parametrize("branch", ["topic", "HEAD"])
def test_a_decision_is_written_in_its_own_worktree(repo, memory, shared, tmp_path, home, branch):
    linked = repo.worktree(tmp_path / "linked", "topic")
    if branch == "HEAD":
        linked.git("switch", "-q", "--detach")
    linked.write({MONEY: "def total(items):\n    return sum(items) * 100\n"})
    transcript(linked, branch, home)
    (id,) = memory.mine_sessions()["promoted"]
    assert (shared_files(repo), shared_files(linked)) == (0, 1)
    assert Memory(linked.root).show(id)["state"] == "fresh"


def test_a_decision_waits_for_its_branch_to_be_checked_out(repo, memory, shared, home):
    repo.git("switch", "-qc", "topic")
    repo.commit("Total the prices", EDITED)
    transcript(repo, "topic", home)
    repo.git("switch", "-q", "main")
    assert (memory.mine_sessions()["promoted"], memory.sessions_waiting()) == ([], 0)
    repo.git("switch", "-q", "topic")
    assert memory.sessions_waiting() == 1
    memory.mine_sessions()
    assert (shared_files(repo), blocked(repo), memory.sessions_waiting()) == (1, True, 0)


@pytest.mark.parametrize("check", ["gate", "graph audit anchors", "graph audit anchors --authored"])
def test_a_check_with_nothing_to_check_says_so_and_fails_in_ci(repo, cli, monkeypatch, check):
    here = cli(*check.split())
    assert here.status == 0 and "no memory" in here.err
    monkeypatch.setenv("CI", "true")
    assert cli(*check.split()).status == 2
    cli("share", "repo")
    assert cli(*check.split()).status == 0


def test_a_job_that_checked_out_the_base_fails(repo, shared, tmp_path, cli, monkeypatch):
    clone = repo.clone(tmp_path / "ci")
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    refused = cli("gate", cwd=clone.root)
    assert refused.status == 2 and "not the pull request" in refused.err


def run(script, where, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, **variables}
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=where.root, env=environment, capture_output=True).returncode


@pytest.mark.parametrize(("change", "status"), [("harmless", 0), ("silent", 1), ("stale", 1)])
def test_the_action(repo, shared, tmp_path, change, status):
    add(repo, "Requests are retried three times.")
    repo.commit("Note it")
    repo.git("switch", "-qc", "topic")
    if change == "silent":
        guess(repo, "topic")
    repo.commit("Work", retries(5) if change == "stale" else EDITED)
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    summary = tmp_path / "summary.md"
    job = {"CI": "true", "GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": str(summary)}
    assert run(script, checked_out(repo, tmp_path, "topic"), **job) == status
    assert "Change risk" in summary.read_text()


def test_the_pre_commit_hooks(repo, tmp_path):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (message := tmp_path / "COMMIT_EDITMSG").write_text("Simplify\n")

    def statuses():
        files = {"pre-commit": "", "commit-msg": message}
        return [run(f"{hook['entry']} {files[hook['stages'][0]]}", repo) for hook in hooks]

    claim = add(repo, "Totals are plain sums.", TOTAL)
    assert statuses() == [0, 0, 0, 0]
    guess(repo, "main")
    repo.write({MONEY: "def total(items):\n    return 0\n"})
    assert statuses() == [1, 1, 1, 1]
    message.write_text(f"Simplify\n\nGreplica-Accept: {claim} Totals are gone.\n")
    assert statuses() == [1, 1, 1, 0]
