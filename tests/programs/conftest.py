"""These run only by `make test-agents`, in a network that has nothing but loopback."""

import socket
import subprocess
from pathlib import Path

import pytest

from greplica_git.agents import AGENTS
from tests.programs import story
from tests.programs.drivers import PROGRAMS
from tests.repos import Sandbox


@pytest.fixture(scope="session")
def start(request, tmp_path_factory):
    """Gives a program in a repository that is set up for these agents, by default all six."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("the programs could reach a network from here; use `make test-agents`")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    modules = Path(request.config.getoption("--programs"), "node_modules").resolve()
    cache = tmp_path_factory.mktemp("cache")

    def started(name, agents=AGENTS):
        folder = tmp_path_factory.mktemp(name)
        repo = Sandbox.create(folder / "shop")
        program = PROGRAMS[name](modules, folder, repo, cache)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HOME", str(program.home))
            program.fix = story.prepare(repo)
        program.greplica("init", *(f"--agent={agent}" for agent in agents))
        return program

    return started
