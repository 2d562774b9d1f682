"""Each case of `fixtures/messages/styles.toml`, as a commit that is mined."""

import tomllib
from pathlib import Path

import pytest

from tests.ingest.histories import BASE, RETRY, previewed

FILE = Path(__file__).parents[3] / "fixtures" / "messages" / "styles.toml"
CASES = tomllib.loads(FILE.read_text("utf-8"))["case"]
GO = "package a\n\nfunc Retry(n int) int {\n\tlimit := n * 3\n\treturn attempt(limit)\n}\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_style(repo, case):
    path = case.get("path", "app/core.py")
    repo.commit("Initial commit", {"app/start.py": BASE})
    repo.commit(case["message"], {path: GO if path.endswith(".go") else RETRY})
    claims = previewed(repo)["claims"]
    assert len(claims) == (0 if case.get("none") else 1)
    for claim in claims:
        text = claim["text"].lower()
        assert [part for part in case["has"] if part not in text] == []
        assert [part for part in case.get("lacks", []) if part in text] == []
        assert claim["kind"] == case.get("kind", claim["kind"])
