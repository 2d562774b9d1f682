"""Windows refuses to replace or delete a file that another process has open."""

import os
from pathlib import Path

import pytest

from greplica_git import GreplicaError
from greplica_git.system import files
from tests.decisions.decided import CODE, decide


@pytest.fixture
def hold(monkeypatch):
    """Keep files of a name open, through so many tries at them."""
    held = {}

    def guarded(change):
        def call(*paths, **options):
            for name in held:
                if held[name] and any(Path(path).match(name) for path in paths):
                    held[name] -= 1
                    raise PermissionError(13, "Access is denied", str(paths[0]))
            return change(*paths, **options)

        return call

    for name in ("replace", "rename", "unlink", "remove"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    return held.__setitem__


@pytest.fixture
def rules(repo, memory):
    repo.commit("Start", CODE | {"AGENTS.md": "# Mine\n"})
    decide(repo, "d.cents", "Keep money in cents.", "pay.py#refund")
    memory.approve(["d.cents"])
    return repo.root / "AGENTS.md"


@pytest.mark.parametrize("name", ["AGENTS.md", "*.tmp"])
def test_a_write_waits_for_a_reader_or_a_scanner(rules, cli, hold, name):
    hold(name, 3)
    assert cli("sync").status == 0
    assert "Keep money in cents." in rules.read_text()


@pytest.mark.parametrize("name", ["AGENTS.md", "*.tmp"])
def test_a_file_that_stays_open_is_named_and_kept(rules, cli, hold, name):
    hold(name, 1000)
    status, _, err = cli("sync")
    assert status == 2 and "another program has it open" in err
    assert rules.read_text() == "# Mine\n"
    hold(name, 0)
    assert cli("sync").status == 0


def test_a_refused_rename_keeps_both_files(tmp_path, hold):
    old, new = tmp_path / "old", tmp_path / "new"
    old.write_text("old")
    new.write_text("new")
    hold("old", 1000)
    with pytest.raises(GreplicaError, match="old: another program has it open"):
        files.replace(new, old)
    assert (old.read_text(), new.read_text()) == ("old", "new")


def test_a_removal_waits_too(tmp_path, hold):
    (path := tmp_path / "file").touch()
    hold("file", 3)
    files.remove(path)
    assert not path.exists()
    files.remove(path)
