import pytest

from tests.safety.payments import start


@pytest.fixture(autouse=True)
def payments(repo):
    start(repo)


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """The commands that would have run in the background."""
    commands = []
    monkeypatch.setattr("greplica_git.background.start", lambda _, *words: commands.append(words))
    return commands
