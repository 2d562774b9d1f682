import shutil

import pytest


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """The one folder on PATH, so that no agent of this machine is found."""
    folder = tmp_path_factory.mktemp("bin")
    for name in ("git", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def started(monkeypatch):
    """The commands that would have run in the background."""
    commands = []
    monkeypatch.setattr("greplica_git.background.start", lambda _, *words: commands.append(words))
    return commands
