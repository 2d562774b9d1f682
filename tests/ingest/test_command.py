import json
import os
import time

import pytest

from tests.ingest.histories import (
    BASE,
    CACHE,
    CACHE_MESSAGE,
    history,
    ingested,
    load,
    places,
    previewed,
    refs,
    with_retry,
)
from tests.repos import Sandbox, snapshot


def test_a_dry_run_writes_nothing_and_fits_a_screen(repo, cli):
    load(repo, "courier")
    before = snapshot(repo.root)
    status, out, _ = cli("git", "ingest", "--dry-run")
    assert (status, snapshot(repo.root)) == (0, before)
    assert "4 claims" in out and "Outbox.take" in out and len(out.splitlines()) <= 24


def test_apply_takes_a_dry_run_as_it_is_also_after_an_ingest(repo, cli):
    with_retry(repo)
    assert (
        cli(
            "proposal",
            "validate",
            "-",
            stdin=cli("git", "ingest", "--dry-run", "--json").out.encode(),
        ).status
        == 0
    )
    cli("git", "ingest")
    repo.edit("app.py", "TimeoutError", "GaveUp")
    repo.commit(CACHE_MESSAGE, {"cache.py": CACHE})
    before = snapshot(repo.root)
    proposal = cli("git", "ingest", "--dry-run", "--json").out
    assert snapshot(repo.root) == before
    created = cli("proposal", "apply", "-", "--json", stdin=proposal.encode()).json["created"]
    assert (created["claims"], created["sources"]) == (1, 1)


def test_the_bytes_depend_on_neither_the_process_nor_uncommitted_work(repo, process, tmp_path):
    load(repo, "courier")
    first = process("git", "ingest", "--dry-run", "--json", env={"PYTHONHASHSEED": "1"})
    repo.write({"src/courier/outbox.py": None, "src/courier/sending.py": "def broken(\n"})
    other = Sandbox.create(tmp_path / "other").root / ".git"
    hook = {"PYTHONHASHSEED": "2", "GIT_DIR": str(other), "GIT_INDEX_FILE": str(other / "index")}
    assert process("git", "ingest", "--dry-run", "--json", env=hook).out == first.out
    assert len(first.json["creates"]["claims"]) == 4


def test_an_empty_history_is_not_an_error(repo, cli):
    status, out, err = cli("git", "ingest", "--json")
    assert (status, json.loads(out)["created"]["sources"]) == (0, 0)
    assert "no commits" in err and not repo.store.exists()


def test_it_says_when_there_are_more_commits(repo, cli):
    load(repo, "courier")
    limited = cli("git", "ingest", "--dry-run", "--json", "--max-commits", 9)
    assert len(limited.json["creates"]["sources"]) == 9 and "--max-commits" in limited.err
    assert cli("git", "ingest", "--dry-run", "--max-commits", 10).err == ""


def test_max_age(repo):
    with_retry(repo)
    repo.clock = int(time.time()) - 3 * 86_400
    recent = repo.commit(CACHE_MESSAGE, {"cache.py": CACHE})
    assert refs(previewed(repo, max_age=4)) == [recent]
    assert refs(previewed(repo, max_age=2)) == []
    assert refs(previewed(repo, max_age=1e300)) == history(repo)


def test_a_shallow_boundary_is_not_mined_until_the_clone_is_deepened(repo, cli, tmp_path):
    with_retry(repo)
    clone = repo.clone(tmp_path / "clone", "--depth=1")
    outcome = cli("git", "ingest", "--json", cwd=clone.root)
    assert (outcome.json["created"]["sources"], outcome.json["created"]["claims"]) == (1, 0)
    assert "shallow" in outcome.err
    clone.git("fetch", "-q", "--unshallow")
    assert places(ingested(clone), "retry") == ["app.py#retry"]


@pytest.mark.parametrize(
    ("kind", "cache"), [("blob:none", ["cache.py#remember"]), ("tree:0", None)]
)
def test_a_partial_clone_is_read_as_far_as_it_goes(repo, cli, tmp_path, kind, cache):
    with_retry(repo)
    repo.commit(CACHE_MESSAGE, {"cache.py": CACHE})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", f"--filter={kind}")
    objects = snapshot(clone.root / ".git" / "objects")
    outcome = cli("git", "ingest", cwd=clone.root)
    assert outcome.status == 0 and "lacks the file contents" in outcome.err
    graph = ingested(clone)
    assert (refs(graph), places(graph, "cache")) == (history(repo), cache)
    assert snapshot(clone.root / ".git" / "objects").keys() == objects.keys()


def test_sha256_submodules_symlinks_and_binaries(tmp_path):
    repo = Sandbox.create(tmp_path / "sha256", "--object-format=sha256")
    commit = with_retry(repo)
    (tmp_path / "outside.py").write_text(CACHE)
    os.symlink(tmp_path / "outside.py", repo.root / "link.py")
    (repo.root / "module").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},module")
    repo.commit(CACHE_MESSAGE, {"blob.py": b"\0\xff" * 99})
    graph = ingested(repo)
    assert (places(graph, "retry"), places(graph, "cache")) == (["app.py#retry"], None)
    assert refs(graph) == history(repo)


def test_no_secret_reaches_the_disk(repo, memory):
    token = "ghp_" + "a1B2" * 9
    repo.commit(f'{CACHE_MESSAGE} {token}\n\nIt needs PASSWORD="two words".', {"a.py": BASE})
    assert memory.ingest()["created"]["sources"] == 1
    for path in filter(os.path.isfile, repo.store.rglob("*")):
        assert token.encode() not in path.read_bytes() and b"two words" not in path.read_bytes()
