"""Real repositories, and a home folder that is never the user's."""

import gc
import io
import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

from greplica_git import Memory
from greplica_git.agents import AGENTS, all_agents
from greplica_git.frontends.cli.main import main
from greplica_git.git.branches import _BASE_VARIABLES
from greplica_git.store import skips
from tests.check.program import BEFORE, FIX, FIXED, TEST, TESTS
from tests.repos import Sandbox

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--soak", action="store_true", help="run the long versions of the store tests")
    parser.addoption("--ladybug", action="store_true", help="run as if Kuzu were not installed")
    parser.addoption("--firefox", help="the Firefox to run the browser tests in, not Chromium")
    parser.addoption("--programs", help="the folder where `make test-agents` installed the agents")
    parser.addoption("--record", action="store_true", help="keep their runs in fixtures/agents")


def pytest_ignore_collect(collection_path, config):
    return (
        True if collection_path.name == "programs" and not config.getoption("--programs") else None
    )


def pytest_configure(config):
    if config.getoption("--ladybug"):
        sys.path.insert(0, folder := str(config.rootpath / "fixtures" / "without-kuzu"))
        os.environ["PYTHONPATH"] = os.pathsep.join([folder, os.environ.get("PYTHONPATH", folder)])


def pytest_collection_finish():
    """Collect garbage rarely, as the program does, and never among the suite's own objects."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


def pytest_runtest_logfinish():
    """End the git processes and close the caches that a test has left to the collector."""
    gc.collect(1)


@pytest.fixture
def soak(request):
    return request.config.getoption("--soak")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "GH_", *(f"{agent.upper()}_" for agent in AGENTS))):
            monkeypatch.delenv(name)
    for name in (
        "CI",
        "PYTEST_ADDOPTS",
        *_BASE_VARIABLES,
        *(agent.shell_variable for agent in all_agents()),
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / ".config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / ".local" / "share"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / ".cache"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))
    monkeypatch.setenv("CODEX_HOME", str(folder / ".codex"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GREPLICA_DEBUG", "1")
    return folder


@pytest.fixture(autouse=True)
def no_boundary(request, monkeypatch):
    """The error boundary would hide our bugs, so it is open unless a test asks for `boundary`."""
    if "boundary" not in request.fixturenames:
        monkeypatch.setattr(skips, "ENVIRONMENT_ERRORS", (Exception,))


@pytest.fixture(autouse=True)
def no_deadline(monkeypatch):
    """A hook that runs in pytest's process would end it at its deadline, on a busy machine."""
    monkeypatch.setattr("greplica_git.frontends.hooks.DEADLINE_SECONDS", 600)


@pytest.fixture(autouse=True)
def no_build_process(request, monkeypatch):
    """Kuzu writes the graph in pytest's process, unless a test asks for `build_process`."""
    from tests import graphs  # It loads the engine, so `--ladybug` must have taken effect.

    if "build_process" not in request.fixturenames:
        monkeypatch.setattr("greplica_git.graph.builder.loader", graphs.loader)


@pytest.fixture
def build_process():
    """Write the graph in a child process, as the program does, since a full disk aborts Kuzu."""


@pytest.fixture
def started(monkeypatch):
    """The commands that would have run in the background."""
    commands = []
    monkeypatch.setattr(
        "greplica_git.system.background.start", lambda _, *words: commands.append(words)
    )
    return commands


@pytest.fixture
def boundary(home, monkeypatch):
    """Skip what cannot be read, as the program does for its users."""
    monkeypatch.delenv("GREPLICA_DEBUG")


@pytest.fixture
def repo(tmp_path):
    """An empty repository on the branch `main`."""
    return Sandbox.create(tmp_path / "repo")


@pytest.fixture
def memory(repo):
    return Memory(repo.root)


@pytest.fixture
def fix(repo, memory):
    """A small program whose history has one fix, with its test, ingested. Gives the fix's id."""
    repo.commit("Add a parser", {"headers.py": BEFORE, "tests/test_headers.py": TESTS})
    commit = repo.commit(FIX, {"headers.py": FIXED, "tests/test_headers.py": TESTS + TEST})
    memory.ingest()
    return commit


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(repo, capsys, monkeypatch):
    """Run the command line in this process, in `repo` unless `cwd` is given."""

    def run(*words, cwd=None, stdin=b""):
        capsys.readouterr()
        monkeypatch.chdir(cwd or repo.root)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def process(repo):
    """Run the command line as a process of its own."""

    def run(*words, cwd=None, stdin="", env=None):
        done = subprocess.run(
            [sys.executable, "-m", "greplica_git", *map(str, words)],
            cwd=cwd or repo.root,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run
