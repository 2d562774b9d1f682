"""The watcher as a process of its own."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from greplica_git.frontend_memory import CommandMemory

WATCH = ("git", "watch")
QUICK = "--interval=0.1"


def until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


@pytest.fixture(autouse=True)
def start(repo, memory):
    repo.commit("Start", {"a.py": "def f():\n    return 1\n"})
    yield
    CommandMemory(memory.root).watcher().stop()


@pytest.fixture
def spawn():
    """Starts a Python process, and kills it after the test."""
    started = []

    def run(*words, cwd=None):
        started.append(subprocess.Popen([sys.executable, *words], cwd=cwd))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


def test_a_daemon_flags_a_commit_survives_a_failed_poll_and_stops(repo, memory, cli):
    memory.add("It gives 1.", anchors=["a.py#f"])
    started = cli(*WATCH, "--daemon", QUICK, "--json").json
    assert started["running"] and started["started"]
    assert cli(*WATCH, "--daemon", "--json").json["pid"] == started["pid"]
    assert f"process {started['pid']} already watches" in cli(*WATCH).err

    damaged = repo.store / "ledger" / "damaged.json"
    damaged.write_text("{")
    head = repo.commit("Change", {"a.py": "def f():\n    return 2\n"})
    log = Path(started["log"])
    until(lambda: "this poll failed" in log.read_text())
    damaged.unlink()
    until(lambda: CommandMemory(memory.root).watcher().status()["head"] == head)
    assert memory.read()["edges"][0]["metadata"]["commit"] == head

    assert cli(*WATCH, "--stop").out == "Stopped the watcher.\n"
    status = cli(*WATCH, "--status", "--json").json
    assert (status["running"], status["pid"], status["head"]) == (False, None, head)


def test_each_worktree_has_its_own_which_ends_with_it(repo, memory, cli, spawn, tmp_path):
    linked = repo.worktree(tmp_path / "linked", "topic")
    watcher = spawn("-m", "greplica_git", "-C", linked.root, *WATCH, QUICK)
    until(lambda: cli(*WATCH, "--status", "--json", cwd=linked.root).json["head"])
    assert cli(*WATCH, "--status").out == "No watcher is running.\n"
    shutil.rmtree(linked.root)
    assert watcher.wait(timeout=60) == 0


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_stop_leaves_alone_whatever_has_a_dead_watchers_pid(repo, memory, cli, spawn, ending):
    watcher = spawn("-m", "greplica_git", *WATCH, QUICK, cwd=repo.root)
    until(lambda: CommandMemory(memory.root).watcher().status()["pid"] == watcher.pid)
    getattr(watcher, ending)()
    watcher.wait(timeout=60)
    bystander = spawn("-c", "import time; time.sleep(600)")
    CommandMemory(memory.root).watcher().pid_file.write_text(str(bystander.pid))
    assert not CommandMemory(memory.root).watcher().status()["running"]
    assert cli(*WATCH, "--stop").out == "No watcher is running.\n"
    assert bystander.poll() is None
