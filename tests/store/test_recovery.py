"""What is derived comes back by itself; what is not is named."""

import errno
import json
import os
import shutil

import pytest

from greplica_git import GreplicaError, Memory, StoreBusy
from tests.repos import claim, proposal

pytestmark = pytest.mark.usefixtures("build_process")

DAMAGE = {
    "removed": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "overwritten": lambda path: path.write_bytes(b"\x7f" * path.stat().st_size),
}


@pytest.fixture
def filled(repo, memory):
    repo.commit("feat(cache): evict the oldest entry", {"a.py": "def evict(c):\n    c.pop(0)\n"})
    memory.ingest()
    memory.apply(proposal(claim("mine", "a.py#evict")))
    return memory.read()


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize(
    "name", ["graph.kuzu", "index.sqlite", "index.stamp", "graph.stamp", "cache.sqlite"]
)
def test_a_damaged_derived_file_is_made_again(repo, memory, filled, name, how):
    DAMAGE[how](repo.store / name)
    assert memory.read() == filled
    repo.edit("a.py", "pop(0)", "pop()")
    assert "mine" in {finding["claim_id"] for finding in memory.audit()["stale"]}


def test_a_damaged_mined_file_is_mined_again(repo, memory, filled, cli):
    DAMAGE["cut short"](next((repo.store / "mined").iterdir()))
    assert cli("git", "ingest").status == 0
    assert memory.read() == filled


@pytest.mark.parametrize("how", ["emptied", "cut short", "overwritten", "edited"])
def test_a_damaged_ledger_file_is_named_until_it_is_restored(repo, memory, filled, cli, how):
    (path,) = (repo.store / "ledger").iterdir()
    whole = path.read_bytes()
    DAMAGE.get(how, lambda p: p.write_bytes(whole.replace(b"The text", b"New text")))(path)
    for words in (("graph", "read"), ("graph", "rebuild"), ("gate",)):
        outcome = cli(*words)
        assert outcome.status == 2
        assert path.name in outcome.err
        assert "restore" in outcome.err
    path.write_bytes(whole)
    assert memory.read() == filled


def test_a_newer_format_asks_for_an_upgrade(repo, memory, filled):
    (repo.store / "ledger" / "later.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(GreplicaError, match=r"later\.json.*upgrade"):
        memory.read()


def test_a_full_disk_stores_nothing_and_says_so(repo, memory, filled, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(GreplicaError, match=r"No space left.*free some space"):
            memory.apply(proposal(claim("more")))
    assert memory.read() == filled
    assert len(list((repo.store / "ledger").iterdir())) == 1


def test_a_caller_that_will_not_wait_is_spared_a_rebuild(repo, filled):
    assert Memory(repo.root, wait=0).read() == filled
    (repo.store / "index.sqlite").unlink()
    with pytest.raises(StoreBusy):
        Memory(repo.root, wait=0).read()


def test_a_worktree_shares_the_memory_and_outlives_nothing(repo, memory, filled, tmp_path):
    linked = repo.worktree(tmp_path / "linked", "side")
    Memory(linked.root).apply(proposal(claim("from-side")))
    shutil.rmtree(linked.root)
    repo.git("worktree", "prune")
    assert {"mine", "from-side"} <= {found["id"] for found in memory.read()["claims"]}
    assert repo.git("status", "--porcelain") == ""
