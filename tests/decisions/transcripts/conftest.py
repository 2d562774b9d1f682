import pytest

from tests.decisions.transcripts.transcripts import SHOP, Claude, Codex


@pytest.fixture(autouse=True)
def shop(repo):
    repo.write(SHOP)


@pytest.fixture
def claude(repo):
    return Claude(repo.root)


@pytest.fixture
def codex(repo):
    return Codex(repo.root)


@pytest.fixture
def mine(memory, tmp_path):
    """Save some transcripts, each under its session's name, and mine them."""

    def run(*transcripts, **options):
        paths = [one.save(tmp_path / "given" / f"{one.session}.jsonl") for one in transcripts]
        return memory.mine_sessions(paths, **options)

    return run


@pytest.fixture
def found(mine):
    """The candidates of some transcripts."""
    return lambda *transcripts: mine(*transcripts, dry_run=True)["candidates"]
