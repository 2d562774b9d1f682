import shutil

import pytest

from greplica_git import Memory
from tests.repos import Sandbox, close_caches
from tests.retrieve.past import shop

_made = []


@pytest.fixture
def past(repo, tmp_path_factory):
    """The commits of `shop.make`, ingested in `repo`. It is made once, and then copied."""
    if not _made:
        first = Sandbox.create(tmp_path_factory.mktemp("shop") / "repo")
        _made.extend([first, shop.make(first)])
        Memory(first.root).ingest()
        close_caches()
    first, commits = _made
    shutil.copytree(first.root, repo.root, dirs_exist_ok=True)
    repo.git("update-index", "-q", "--refresh")
    repo.clock = first.clock
    return commits
