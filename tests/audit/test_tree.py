import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from greplica_git.code import tree as trees
from greplica_git.code.tree import CommitTree, UnresolvedAnchor
from greplica_git.git.blobs import BlobReader
from greplica_git.git.repo import Repo
from tests.repos import Sandbox

SOURCE = """\
class Reader:
    def close(self):
        return 1


class Writer:
    def close(self):
        return 2

    def flush(self):
        return 3
"""


@pytest.fixture(autouse=True)
def head(repo):
    return repo.commit("Start", {"src/io.py": SOURCE})


def test_a_working_baseline_stands_alone(repo, take, head):
    baseline = take("src/io.py#flush")
    assert baseline["symbol"] == "Writer.flush"
    assert baseline["blob"] == repo.git("rev-parse", "HEAD:src/io.py")
    assert (baseline["commit"], baseline["branch"]) == (head, "main")
    assert "return 3" in baseline["text"] and "return 2" not in baseline["text"]


def test_a_commits_baseline_is_light_and_ignores_uncommitted_work(repo, head):
    repo.write({"src/io.py": None})
    tree = CommitTree(Repo.find(repo.root), None, head)
    baseline = tree.baseline({"file": "src/io.py", "symbol": "flush"})
    assert sorted(baseline) == ["blob", "branch", "commit", "file", "symbol"]
    assert tree.read("src/io.py") == SOURCE.encode()
    assert tree.is_dir("src") and not tree.is_dir("sr")


def test_a_baselines_text_is_redacted_and_bounded(repo, take):
    secret = "ghp" + "_" + "a1B2c3D4e5" * 4
    repo.write({"big.py": f'TOKEN = "{secret}"\n' + "x = 1\n" * 10_000})
    text = take("big.py")["text"]
    assert secret not in text and "[REDACTED]" in text
    assert len(text) == trees.MAX_TEXT_CHARS


@pytest.mark.parametrize(
    ("anchor", "message"),
    [
        ("src/io.py#close", "choose from Reader.close, Writer.close"),
        ("src/io.py#flsh", "did you mean Writer.flush"),
        ("src/io.py#zzz", "it has Reader, "),
        ("io.py", "did you mean src/io.py"),
        ("src/ioo.py", "did you mean src/io.py"),
        ("src#flush", "is a directory"),
        (".git/config", "no file or directory"),
        ("../repo/.git/HEAD", "no file or directory"),
        ("src/\0.py", "no file or directory"),
    ],
)
def test_an_anchor_that_does_not_resolve_names_its_cure(take, anchor, message):
    with pytest.raises(UnresolvedAnchor, match=message):
        take(anchor)


def test_links_are_followed_only_inside_the_working_tree(repo, tree, tmp_path):
    (tmp_path / "repo-private").mkdir()
    (tmp_path / "repo-private" / "key.py").write_text("KEY = 1\n")
    links = {"in.py": "src/io.py", "out.py": "../repo-private/key.py", "loop.py": "loop.py"}
    links |= {"outside": "../repo-private", "git": ".git"}
    for name, target in links.items():
        (repo.root / name).symlink_to(target)
    working = tree()
    assert working.read("in.py") == SOURCE.encode()
    for path in ("out.py", "outside/key.py", "git/config", "loop.py"):
        assert working.read(path) is None
    assert not working.is_dir("outside")


def test_a_pipe_is_not_opened(repo, tree):
    os.mkfifo(repo.root / "pipe.py")
    assert tree().blob("pipe.py") is None


def test_an_oversized_file_is_not_read(repo, take, verdict):
    baseline = take("src/io.py")
    os.truncate(repo.root / "src/io.py", trees.MAX_BLOB_BYTES + 1)
    assert verdict(baseline) == "file_content_changed"
    with pytest.raises(UnresolvedAnchor, match="over 64 MB"):
        take("src/io.py")


def test_a_binary_is_compared_by_content(repo, take, verdict):
    repo.commit("Add a logo", {"logo.png": b"\x89PNG\0\1\2"})
    baseline = take("logo.png")
    repo.write({"logo.png": b"\x89PNG\0\1\3"})
    assert verdict(baseline) == "file_content_changed"


def test_a_submodule_is_a_directory(repo, take, verdict, head):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{head},lib")
    (repo.root / "lib").mkdir()
    committed = CommitTree(Repo.find(repo.root), None, repo.commit("Add a submodule"))
    assert verdict(take("lib")) == "fresh"
    assert committed.is_dir("lib") and committed.files() == ["src/io.py"]


def test_a_directory_with_only_ignored_leftovers_is_gone(repo, take, verdict):
    baseline = take("src")
    repo.write({".gitignore": "__pycache__\n", "src/__pycache__/io.pyc": "x", "src/io.py": None})
    assert verdict(baseline) == "file_deleted"


def test_sha256_blob_ids_are_gits(tmp_path, tree):
    other = Sandbox.create(tmp_path / "other", "--object-format=sha256")
    other.commit("Start", {"a.py": SOURCE})
    assert tree(other).blob("a.py") == other.git("rev-parse", "HEAD:a.py")


def test_a_file_saved_in_mid_read_does_not_poison_the_cache(repo, tree, tmp_path):
    cache = tmp_path / "cache.sqlite"
    working = tree(cache=cache)
    working.blob("src/io.py")
    repo.write({"src/io.py": "def other(): pass\n"})
    assert "other" not in working.symbols("src/io.py")
    repo.write({"src/io.py": SOURCE})
    assert "Reader" in tree(cache=cache).symbols("src/io.py")


def test_a_cached_file_is_not_parsed_again(tree, tmp_path):
    first, second = (tree(cache=tmp_path / "cache.sqlite") for _ in range(2))
    assert first.symbols("src/io.py") == second.symbols("src/io.py")
    assert first.library.bytes_parsed and not second.library.bytes_parsed


def test_a_damaged_cache_is_replaced(tree, tmp_path):
    cache = tmp_path / "cache.sqlite"
    cache.write_bytes(b"SQLite format 3\0 and then nonsense" * 50)
    views = [tree(cache=cache) for _ in range(3)]
    assert all("Reader" in view.symbols("src/io.py") for view in views)
    assert not views[2].library.bytes_parsed


def test_a_locked_or_unreachable_cache_is_passed_over(tree, tmp_path):
    with closing(sqlite3.connect(tmp_path / "locked.sqlite")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        for cache in (tmp_path / "locked.sqlite", tmp_path / "absent" / "c.sqlite", tmp_path):
            assert "Reader" in tree(cache=cache).symbols("src/io.py")


def test_blobs_go_on_after_one_that_a_partial_clone_lacks(repo, tmp_path):
    old = repo.git("rev-parse", "HEAD:src/io.py")
    repo.commit("Replace it", {"src/io.py": "new\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = repo.clone(tmp_path / "partial", "--filter=blob:none")
    blobs = BlobReader(Repo.find(partial.root))
    for unreadable in (old, "HEAD:src/io.py", partial.git("rev-parse", "HEAD")):
        assert blobs.read(unreadable) is None
        assert blobs.read(partial.git("rev-parse", "HEAD:src/io.py")) == b"new\n"


def test_auditing_unchanged_code_loads_no_parser(repo, memory):
    memory.add("Flushing gives 3.", anchors=["src/io.py#flush"])
    script = (
        "import sys, greplica_git; assert greplica_git.Memory().audit()['checked'] == 1; "
        "assert not {'tree_sitter', 'pydantic'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=repo.root).returncode == 0
