"""A check passes only if it was made."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from greplica_git import Memory
from tests.decisions.decided import decide
from tests.repos import Sandbox
from tests.safety.payments import CLIENT, UNFIXED

ROOT = Path(__file__).parents[2]
CHECK = ("git", "risk", "--fail-undone")


def pull_request(repo, tmp_path, base):
    """The checkout that actions/checkout makes, with all of history, of `topic` into `base`."""
    repo.git("switch", "-q", "--detach", base)
    repo.git("merge", "-q", "--no-ff", "-m", "Merge the pull request", "topic")
    job = Sandbox.create(tmp_path / "job")
    job.git("remote", "add", "origin", repo.root)
    job.git("fetch", "-q", "origin", "+refs/heads/*:refs/remotes/origin/*", "HEAD:refs/pull/merge")
    job.git("switch", "-q", "--detach", "refs/pull/merge")
    Memory(job.root).ingest()
    return job


def unfix(repo, branch="topic"):
    repo.git("switch", "-qc", branch)
    repo.commit("Simplify sending", {CLIENT: UNFIXED})


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("GITHUB_BASE_REF", "develop"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "develop"),
        ("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/develop"),
    ],
)
def test_a_default_branch_of_any_name(repo, cli, tmp_path, monkeypatch, variable, value):
    repo.git("branch", "-m", "develop")
    unfix(repo)
    job = pull_request(repo, tmp_path, "develop")
    unknown = cli(*CHECK, cwd=job.root)
    assert unknown.status == 2 and "git remote set-head origin --auto" in unknown.err
    monkeypatch.setenv(variable, value)
    assert cli(*CHECK, cwd=job.root).status == 1
    monkeypatch.setenv(variable, "unfetched")
    assert [cli(*words, cwd=job.root).status for words in (CHECK, ["gate"])] == [2, 2]


def test_and_on_a_laptop(repo, memory, cli):
    repo.git("branch", "-m", "develop")
    repo.git("branch", "other")
    memory.ingest()
    repo.write({CLIENT: UNFIXED})
    assert cli(*CHECK).status == 1  # The branch that the repository began on is its own base.
    unfix(repo)
    assert [cli(*CHECK, *range).status for range in ([], ["topic"], ["develop.."])] == [2, 2, 1]
    assert "git config init.defaultBranch" in cli(*CHECK).err
    repo.git("config", "init.defaultBranch", "develop")
    assert cli(*CHECK).status == 1


def test_a_pull_request_is_not_charged_with_its_bases_work(
    repo, memory, cli, tmp_path, monkeypatch
):
    memory.share("repo")
    repo.commit("Share")
    unfix(repo, "develop")
    decide(repo, "d.guess", "Assume euros.", silent=True)
    repo.commit("Guess")
    repo.git("switch", "-qc", "topic")
    repo.commit("Add notes", {"NOTES.txt": "Hello.\n"})
    job = pull_request(repo, tmp_path, "develop")
    for base, status in (("develop", 0), ("main", 1)):
        monkeypatch.setenv("GITHUB_BASE_REF", base)
        assert [cli(*words, cwd=job.root).status for words in (CHECK, ["gate"])] == [status] * 2


def test_a_job_that_checked_out_the_base_does_not_pass(repo, cli, tmp_path, monkeypatch):
    job = repo.clone(tmp_path / "job")
    Memory(job.root).ingest()
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    assert "not the pull request" in cli(*CHECK, cwd=job.root).err


@pytest.mark.parametrize(("asked", "status"), [("", 0), ("FAIL_UNDONE", 1), ("FAIL_FINDINGS", 1)])
@pytest.mark.parametrize("base", ["develop", ""], ids=["pull request", "push"])
def test_the_action_serves_a_team_that_shares_no_memory(repo, tmp_path, asked, status, base):
    repo.git("branch", "-m", "develop")
    unfix(repo)
    job, summary = pull_request(repo, tmp_path, "develop"), tmp_path / "summary.md"
    (event := tmp_path / "event.json").write_text('{"repository": {"default_branch": "develop"}}')
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    variables = {"CI": "true", "GITHUB_BASE_REF": base, "GITHUB_STEP_SUMMARY": str(summary)}
    variables |= {name: str(name == asked).lower() for name in ("FAIL_UNDONE", "FAIL_FINDINGS")}
    variables |= {"GITHUB_EVENT_PATH": str(event)}
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=job.root, env=os.environ | variables, capture_output=True)
    assert done.returncode == status and b"No memory is shared" in done.stdout
    assert "removes the fix" in summary.read_text()


@pytest.mark.parametrize(
    ("option", "cure"),
    [("--filter=blob:none", "--refetch --no-filter"), ("--depth=2", "--unshallow")],
)
def test_the_cure_for_a_clone_with_less_history_works(repo, cli, tmp_path, option, cure):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit("Add notes", {"NOTES.txt": "Hello.\n"})
    clone = repo.clone(tmp_path / "thin", option)
    memory = Memory(clone.root)
    memory.ingest()
    assert memory.ingest()["memory_commit"] is None
    clone.write({CLIENT: UNFIXED})
    blind = cli(*CHECK, cwd=clone.root)
    assert blind.status == 2 and f"`git fetch {cure}`" in blind.err
    clone.git("fetch", "-q", *cure.split())
    assert cli(*CHECK, cwd=clone.root).status != 0
    assert memory.ingest()["commits"] == 3 and "closed session" in str(memory.read()["claims"])
    assert cli(*CHECK, cwd=clone.root).status == 1


def test_the_pre_commit_hooks_let_a_first_commit_through(cli, tmp_path):
    new = Sandbox.create(tmp_path / "new")
    new.write({"a.py": "X = 1\n"})
    new.git("add", "a.py")
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert {hook["minimum_pre_commit_version"] for hook in hooks} == {"3.2.0"}  # For `stages`.

    def statuses():
        early = (hook for hook in hooks if hook["stages"] == ["pre-commit"])
        return [cli(*hook["entry"].split()[1:], cwd=new.root).status for hook in early]

    assert statuses() == [0, 0, 0]
    assert cli("graph", "audit", "docs", "--since", "HEAD", cwd=new.root).status == 0
    Memory(new.root).add("X is one.", anchors=["a.py#X"])
    new.write({"a.py": "X = 2\n"})
    assert statuses() == [0, 1, 1]
