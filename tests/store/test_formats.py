"""Every released ledger format opens whole. The fixtures must never be edited."""

import json
import shutil
from pathlib import Path

import pytest

from tests.decisions.transcripts.transcripts import SHOP

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "ledgers" / "format-1"


@pytest.mark.parametrize("folder", [".git/greplica/ledger", ".greplica/ledger"])
def test_format_1(repo, memory, folder):
    repo.commit("Start", SHOP)
    shutil.copytree(FORMAT_1 / "ledger", repo.root / folder)
    graph = memory.read()
    for name, expected in json.loads((FORMAT_1 / "graph.json").read_text()).items():
        # A later release may add keys.
        pairs = zip(graph[name], expected, strict=True)
        assert [{key: now[key] for key in then} for now, then in pairs] == expected

    rulings = {found["status"] for found in memory.recall("cents card")["decisions"]}
    assert rulings == {"approved", "rejected"}
    assert not memory.gate()["passed"]

    def stale():
        return {finding["claim_id"] for finding in memory.audit()["stale"]}

    assert stale() == {"d-41b618cd"}
    repo.edit("shop/billing.py", "in prices)", "in prices if price)")  # `sum` has both baselines.
    assert stale() == set()
    repo.edit("shop/billing.py", "if price", "if price > 1")
    assert stale() == {"sum", "d-41b618cd"}
