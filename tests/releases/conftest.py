import pytest

from tests.releases import kept


@pytest.fixture(params=sorted(kept.RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def repo(release, tmp_path, monkeypatch):
    """The release's repository, with its store."""
    monkeypatch.setenv("PATH", kept.programs(tmp_path))
    monkeypatch.setenv("COLUMNS", "200")
    return kept.restore(release, tmp_path)
