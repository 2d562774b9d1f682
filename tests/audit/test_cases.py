"""The cases in fixtures/anchors, each through a real apply, commit and audit."""

import shutil
import tomllib
from pathlib import Path

import pytest

from greplica_git import Memory
from greplica_git.schema.objects import parse_anchor
from tests.repos import Sandbox, claim, close_caches, proposal

FOLDER = Path(__file__).parents[2] / "fixtures" / "anchors"
BOOKS = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in sorted(FOLDER.iterdir())}
CASES = [
    pytest.param(name, number, id=case["name"])
    for name, book in BOOKS.items()
    for number, case in enumerate(book["case"])
]


@pytest.fixture
def prepared(tmp_path_factory, tmp_path):
    """A copy of a repository that has a book's files, and a claim for each of its cases."""

    def copy(name):
        original = tmp_path_factory.getbasetemp() / f"anchor-cases-{name}"
        if not original.exists():
            draft = Sandbox.create(tmp_path / "draft")
            draft.commit("Add the files", BOOKS[name]["files"])
            cases = enumerate(BOOKS[name]["case"])
            Memory(draft.root).apply(proposal(*(claim(f"c{n}", c["anchor"]) for n, c in cases)))
            close_caches()
            draft.root.rename(original)
        return Sandbox(shutil.copytree(original, tmp_path / "copy"))

    return copy


def change(repo, case):
    file = parse_anchor(case["anchor"])["file"]
    for old, new in case.get("edit", ()):
        repo.edit(file, old, new)
    if "move" in case:
        repo.write({case["move"]: (repo.root / file).read_bytes(), file: None})
    if case.get("delete"):
        repo.git("rm", "-qr", file)
    return repo.commit("Make the change", case.get("write"))


@pytest.mark.parametrize(("book", "number"), CASES)
def test_case(prepared, book, number):
    repo, case = prepared(book), BOOKS[book]["case"][number]
    commit = change(repo, case)
    report = Memory(repo.root).audit()
    assert report["checked"] == len(BOOKS[book]["case"])
    found = [e for e in report["stale"] + report["moved"] if e["claim_id"] == f"c{number}"]
    verdicts = [entry.get("reason", "moved") for entry in found] or ["fresh"]
    assert verdicts == [case["expect"]]
    for entry in found:
        assert entry["now"] == (parse_anchor(case["now"]) if "now" in case else None)
        assert entry.get("commit", commit) == commit
