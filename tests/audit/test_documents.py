"""`graph audit docs`, and the documents that a change breaks."""

import json

import pytest

from greplica_git import GreplicaError, Memory
from greplica_git.code import syntax

LOAD = "def load_rows(path):\n    with open(path) as file:\n        return parse(file)\n"
KEEP = "def keep_rows(rows):\n    return rows\n"
READ = LOAD.replace("load_rows", "read_table")


def found(report):
    return [tuple(one.values()) for one in report["broken"]]


@pytest.fixture
def renamed(repo):
    """Gives the commit that made `load_rows` into `read_table`."""
    repo.commit(
        "Start", {"src/db.py": KEEP + LOAD, "src/io/disk.py": "def sync_all():\n    go()\n"}
    )
    return repo.commit("Rename", {"src/db.py": f"# Once load_rows.\n{KEEP}{READ}"})


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_names_and_paths_that_were_there_are_found(repo, cli, renamed, start, end):
    lines = [
        "# Rows",
        "Call `load_rows()`, `keep_rows` or `never_existed`.",
        "See [it](../src/io/disk.py) in src/io/, and/or `sync_all`.",
    ]
    repo.commit("Describe", {"docs/rows.md": start + end.join(lines)})
    repo.git("mv", "src/io", "src/files")
    moved = repo.commit("Move")
    answer = cli("graph", "audit", "docs", "--json")
    assert answer.status == 1
    assert found(json.loads(answer.out)) == [
        ("docs/rows.md", 2, "load_rows", renamed, "read_table"),
        ("docs/rows.md", 3, "../src/io/disk.py", moved, "src/files/disk.py"),
        ("docs/rows.md", 3, "src/io/", moved, "src/files"),
    ]
    said = f"docs/rows.md:2: load_rows was removed in {renamed[:10]}; perhaps now read_table"
    assert said in cli("graph", "audit", "docs", "docs").out


def test_answers_follow_later_commits_and_uncommitted_work(repo, memory, renamed):
    memory.ingest()  # Now there is a cache.
    start = repo.commit("Describe", {"README.md": "`load_rows` and `sync_all`"})
    assert [one[2:4] for one in found(memory.audit_docs())] == [("load_rows", renamed)]
    repo.write({"src/io/disk.py": None})
    assert [one[2:] for one in found(memory.audit_docs(since=start))] == [("sync_all", None, None)]
    dropped = repo.commit("Drop", {"src/old.py": LOAD})
    assert [one[2:4] for one in found(memory.audit_docs())] == [("sync_all", dropped)]
    repo.git("checkout", "-q", start)
    assert [one[2:4] for one in found(memory.audit_docs())] == [("load_rows", renamed)]
    repo.edit("README.md", "and", "or")
    assert len(memory.audit_docs(since="HEAD")["broken"]) == 1


def test_a_written_claim_that_names_what_is_gone_is_found(repo, memory, renamed):
    id = memory.add("Rows come from `load_rows` unsorted.", anchors=["src/db.py#keep_rows"])["id"]
    gone = {"claim_id": id, "name": "load_rows", "commit": renamed, "now": "read_table"}
    assert memory.audit_docs()["claims"] == [gone]


def test_risk_lists_only_what_its_change_breaks(repo, memory, renamed):
    repo.commit("Describe", {"AGENTS.md": "`load_rows`\n\n`read_table`\n\n`src/io/disk.py`\n"})
    repo.edit("src/db.py", "read_table", "read_sheet")
    repo.write({"src/io/disk.py": None})
    report = memory.risk()
    expected = [("read_table", 3, "read_sheet"), ("src/io/disk.py", 5, None)]
    assert [(one["name"], one["line"], one["now"]) for one in report["broken_docs"]] == expected
    assert "`AGENTS.md:3` names `read_table`, which goes; perhaps now" in report["markdown"]
    assert memory.risk(repo.commit())["broken_docs"] == report["broken_docs"]


def test_odd_repositories_and_bad_arguments(repo, memory, tmp_path):
    repo.write({"README.md": "`load_rows`"})
    assert memory.audit_docs() == {"checked": 1, "broken": [], "claims": [], "skipped": []}
    repo.commit("Start", {"db.py": LOAD})
    repo.commit("Rename", {"db.py": READ})
    assert not repo.store.exists() and memory.audit_docs()["broken"] and not repo.store.exists()
    shallow = Memory(repo.clone(tmp_path / "shallow", "--depth=1").root)
    assert shallow.audit_docs()["broken"] == []
    with pytest.raises(GreplicaError, match="no file or folder nowhere"):
        memory.audit_docs(["nowhere"])
    with pytest.raises(GreplicaError, match="no commit --all"):
        memory.audit_docs(since="--all")


def test_a_file_is_parsed_only_when_a_name_leaves_its_code(repo, monkeypatch):
    parsed, parse = [], syntax.parse
    monkeypatch.setattr(syntax, "parse", lambda *a, **k: parsed.append(a[1]) or parse(*a, **k))
    for count in range(5):
        repo.commit("Edit", {"db.py": f"def run(row_count):\n    return row_count + {count}\n"})
    repo.commit("Drop", {"db.py": "def run():\n    pass\n", "README.md": "`row_count`"})
    assert Memory(repo.root).audit_docs()["broken"] == []
    assert parsed == [b"def run(row_count):\n    return row_count + 4\n"]


def test_a_name_that_lingers_in_a_string_was_removed_with_its_definition(repo, memory):
    repo.commit("Start", {"db.py": LOAD, "README.md": "`load_rows`"})
    removed = repo.commit("Drop", {"db.py": 'OLD = ["load_rows"]\n'})
    repo.commit("Tidy", {"db.py": KEEP})
    assert [one[2:4] for one in found(memory.audit_docs())] == [("load_rows", removed)]


def test_a_clone_without_trees_is_audited_with_a_warning(repo, renamed, tmp_path, caplog):
    repo.commit("Describe", {"README.md": "`load_rows`"})
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = Memory(repo.clone(tmp_path / "partial", "--filter=tree:0").root)
    assert partial.audit_docs()["broken"] == []
    assert "history was not searched" in caplog.text


def test_a_document_that_is_not_utf8_is_named(repo, memory, renamed, caplog):
    (repo.root / "wide.md").write_bytes("Call `load_rows`.".encode("utf-16"))
    (repo.root / "latin.md").write_bytes("Café: call `load_rows`.".encode("cp1252"))
    assert [one[0] for one in found(memory.audit_docs())] == ["latin.md"]
    assert "wide.md is not UTF-8" in caplog.text and "latin.md has letters" in caplog.text
