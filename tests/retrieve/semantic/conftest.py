"""The real model, which is fetched once for a run."""

import os
import shutil
import subprocess
import sys

import pytest

from greplica_git.retrieve.semantic import model_files


@pytest.fixture(scope="session")
def fetched(tmp_path_factory):
    """The folder that `model install` filled."""
    home = tmp_path_factory.mktemp("model")
    done = subprocess.run(
        [sys.executable, "-m", "greplica_git", "model", "install"],
        env=os.environ | {"HOME": str(home), "XDG_DATA_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    if "cannot fetch" in done.stderr and not os.environ.get("CI"):
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    return next(home.rglob(model_files.TOKENIZER)).parent


@pytest.fixture
def installed(fetched, home):
    return shutil.copytree(fetched, model_files.folder())
