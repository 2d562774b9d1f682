"""The files that a team commits to share its memory are not taken for its code."""

import pytest

from greplica_git.ingest.history_walk import BULK_COMMIT_FILES
from tests.repos import claim, proposal
from tests.teams.conftest import CLIENT, MONEY, add, retries

pytestmark = pytest.mark.usefixtures("shared")


def test_they_are_no_partners_and_no_files_to_open(repo, memory):
    for times in range(4, 8):
        repo.write(retries(times))
        add(repo, f"The gateway allows {times} retries.")
        repo.commit(f"Let the gateway retry {times} times")
    memory.ingest()
    assert [one["file"] for one in memory.coupled([CLIENT])["partners"]] == [MONEY]
    assert memory.context("gateway retry")["files"] == [CLIENT]


def test_many_of_them_do_not_make_a_commit_a_sweep(repo, memory):
    for number in range(BULK_COMMIT_FILES):
        memory.apply(proposal(claim(f"c{number}")))
    repo.commit("Total with retries", retries(4) | {MONEY: "def total(items):\n    return 0\n"})
    memory.ingest()
    assert memory.coupled([CLIENT])["partners"][0]["support"] == 2
