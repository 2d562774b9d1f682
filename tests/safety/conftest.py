import pytest

from tests.safety.payments import start


@pytest.fixture(autouse=True)
def payments(repo, started):
    start(repo)
