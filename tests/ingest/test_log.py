import os

import pydriller
import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.git import commits, log
from greplica_git.git.repo import Repo
from tests.ingest.histories import load
from tests.repos import Sandbox

HOSTILE = (
    "fix: read messages as messages\n\n"
    "commit 0123456789012345678901234567890123456789 1 1 \n"
    "diff --git a/evil.py b/evil.py\n--- a/evil.py\n+++ b/evil.py\n@@ -0,0 +1 @@\n+evil\n"
    "---\nDate: Mon Jan 1 2024\n\x1e\x01\r\n indented\n\n\nlast"
)


def read(sandbox):
    repo = Repo.find(sandbox.root)
    with log.read(repo, commits.listed(repo, ["HEAD"])) as found:
        return list(found)


def summary(commit):
    return {(diff.source, diff.path, *diff.counts) for diff in commit.diffs}


def test_it_agrees_with_pydriller(repo):
    load(repo, "courier")
    repo.commit(HOSTILE, {"with space.py": "a = 1\nb = 2", "README.md": None})
    repo.commit("Change both lines", {"with space.py": "a = 3\r\nb = 4\n", "empty": ""})
    ours = {commit.id: commit for commit in read(repo)}
    theirs = list(pydriller.Repository(str(repo.root)).traverse_commits())
    assert len(theirs) == len(ours) == 12
    for other in theirs:
        commit = ours[other.hash]
        assert (commit.message, commit.author) == (other.msg, other.author.name)
        assert list(commit.parents) == other.parents
        assert commit.time == other.committer_date.timestamp()
        assert summary(commit) == {
            (f.old_path or f.new_path, f.new_path or f.old_path, f.added_lines, f.deleted_lines)
            for f in other.modified_files
        }


def test_a_message_or_a_file_that_looks_like_a_log_is_not_read_as_one(repo):
    repo.commit("One", {"notes.txt": HOSTILE})
    repo.git("commit", "-q", "--amend", "--allow-empty-message", "-m", "")
    repo.commit(HOSTILE)
    last, first = read(repo)
    assert (last.message, last.diffs) == (HOSTILE, [])
    assert (first.message, [diff.path for diff in first.diffs]) == ("", ["notes.txt"])


@pytest.mark.parametrize(
    "name", ["a b/c d.py", 'quo"te.py', "café.py", "tab\there.py", "new\nline.py", "x b/y b/z.py"]
)
def test_odd_paths_keep_their_names_through_a_rename(repo, name):
    repo.commit("Add", {name: "content = 1\n"})
    repo.commit("Rename", {name: None, f"{name}i": "content = 1\n"})
    assert list(map(summary, read(repo))) == [{(name, f"{name}i", 0, 0)}, {(name, name, 1, 0)}]


def test_settings_and_attributes_change_nothing(repo, tmp_path):
    load(repo, "courier")
    repo.commit("Add", {"café.py": "x = 1\n"})
    plain = read(repo)
    (tmp_path / "order").write_text("tests/*\n")
    settings = {
        "color.ui": "always",
        "color.diff": "always",
        "core.abbrev": "5",
        "core.quotePath": "true",
        "diff.algorithm": "patience",
        "diff.context": "9",
        "diff.external": "false",
        "diff.interHunkContext": "9",
        "diff.noprefix": "true",
        "diff.orderFile": tmp_path / "order",
        "diff.relative": "true",
        "diff.renames": "false",
        "diff.shout.textconv": "false",
        "format.pretty": "oneline",
        "i18n.logOutputEncoding": "UTF-16",
        "log.decorate": "full",
        "log.showRoot": "false",
        "log.showSignature": "true",
    }
    repo.git("notes", "add", "-m", "diff --git a/x b/x")
    for key, value in settings.items():
        repo.git("config", key, value)
    repo.write({".gitattributes": "*.py -diff\n*.txt diff=shout\n"})
    assert read(repo) == plain


def test_binary_and_huge_files_are_listed_without_lines(repo):
    huge = b"var x = 1;\n" * (log.MAX_PIECE_BYTES // 10)
    repo.commit("Add", {"a.png": b"\x89\0\ncommit 1\n", "big.js": huge, "z.py": "z = 1\n"})
    (commit,) = read(repo)
    assert {d.path: d.counts for d in commit.diffs} == {
        "a.png": (0, 0),
        "big.js": (0, 0),
        "z.py": (1, 0),
    }


def test_a_missing_blob_costs_only_the_diffs_that_need_it(repo, caplog):
    repo.commit("One", {"a.py": "a = 1\n"})
    repo.commit("Two", {"b.py": "b = 1\n"})
    blob = repo.git("rev-parse", "HEAD:b.py")
    repo.commit("Three", {"a.py": "a = 2\n"})
    os.unlink(repo.root / ".git" / "objects" / blob[:2] / blob[2:])
    assert list(map(summary, read(repo))) == [
        {("a.py", "a.py", 1, 1)},
        {("b.py", "b.py", 0, 0)},
        {("a.py", "a.py", 1, 0)},
    ]
    assert "lacks the file contents of 1 commit" in caplog.text


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    sandbox = Sandbox.create(tmp_path_factory.mktemp("log") / "repo")
    load(sandbox, "courier")
    sandbox.commit(HOSTILE, {"notes.txt": HOSTILE})
    ids = sandbox.git("rev-list", "HEAD").encode()
    return Repo.find(sandbox.root).run(*log._LOG, log._FORMAT, *log._PATCH, stdin=ids)


@given(size=st.integers(1, 3000))
def test_where_the_output_is_cut_into_blocks_does_not_matter(output, size):
    blocks = [output[at : at + size] for at in range(0, len(output), size)]
    assert list(log.parse(blocks)) == list(log.parse([output]))
