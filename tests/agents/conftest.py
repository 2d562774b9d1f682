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
