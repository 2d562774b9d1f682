"""The runners that these tests start, and a temporary folder that must be left empty."""

import os
import sys
import tempfile
from pathlib import Path

import pytest

# Read before any test has a home of its own.
_RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


@pytest.fixture(autouse=True)
def spare(home, tmp_path_factory, monkeypatch):
    """The folder for temporary files. `python` is this one, without its slow plugins."""
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("RUSTUP_HOME", _RUSTUP_HOME)
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go"))
    return folder
