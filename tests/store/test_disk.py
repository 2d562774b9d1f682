"""A store that cannot be written, because of its permissions or of a full disk."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress

import pytest

from greplica_git import GreplicaError, Memory
from greplica_git.frontend_memory import CommandMemory
from tests.check.program import BEFORE, FIX, FIXED
from tests.repos import claim, close_caches, proposal

pytestmark = pytest.mark.usefixtures("build_process")

# Root ignores permissions, unless it gives up the right to.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
MORE = json.dumps(proposal(claim("more", "a.py#evict")))


@pytest.fixture
def filled(repo, memory):
    repo.commit("feat(cache): evict the oldest entry", {"a.py": "def evict(c):\n    c.pop(0)\n"})
    memory.ingest()
    memory.apply(proposal(claim("mine", "a.py#evict", text="Eviction is first in, first out.")))
    return memory.read()


def run(repo, *words, before=(), **options):
    command = [*before, sys.executable, "-m", "greplica_git", *words]
    return subprocess.run(
        command, cwd=repo.root, input=MORE, capture_output=True, text=True, **options
    )


@pytest.fixture
def read_only(repo, filled):
    subprocess.run(["chmod", "-R", "a-w", repo.store], check=True)
    yield lambda *words: run(repo, *words, before=AS_A_USER if os.geteuid() == 0 else ())
    subprocess.run(["chmod", "-R", "u+w", repo.store], check=True)


def test_a_read_only_store_answers(repo, filled, read_only):
    assert json.loads(read_only("graph", "read", "--json").stdout) == filled
    assert "first in, first out" in read_only("graph", "context", "eviction").stdout
    assert read_only("proposal", "validate", "-").returncode == 0
    repo.edit("a.py", "pop(0)", "pop()")
    audit = read_only("graph", "audit", "anchors")
    assert (audit.returncode, "mine" in audit.stdout) == (1, True)


def test_a_read_only_store_answers_about_edited_code(repo, memory, filled, request):
    memory.impact("a.py")
    read_only = request.getfixturevalue("read_only")
    repo.write({"b.py": "import a\n"})
    assert "- `b.py`" in read_only("graph", "impact", "a.py").stdout
    assert "b.py" in read_only("graph", "query", "MATCH (f)-[:imports]->() RETURN f.path").stdout
    assert read_only("git", "risk").returncode == 0


@pytest.mark.parametrize("words", [("proposal", "apply", "-"), ("graph", "rebuild")])
def test_a_read_only_store_refuses_a_write_with_its_cure(repo, memory, filled, read_only, words):
    done = read_only(*words)
    assert done.returncode == 2
    assert str(repo.store) in done.stderr and "permissions" in done.stderr
    assert memory.read() == filled


@pytest.mark.parametrize("room", [100, 20_000, 100_000])
def test_running_out_of_room_loses_nothing(repo, memory, filled, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    applied = run(repo, "proposal", "apply", "-", preexec_fn=limit)
    rebuilt = run(repo, "graph", "rebuild", preexec_fn=limit)
    assert applied.returncode == (2 if room == 100 else 0)
    assert rebuilt.returncode == 2
    assert "free some space" in rebuilt.stderr and "free some space" in applied.stderr
    expected = {found["id"] for found in filled["claims"]} | ({"more"} if room > 100 else set())
    assert {found["id"] for found in memory.read()["claims"]} == expected


def test_a_read_only_store_answers_while_its_graph_is_behind(repo, memory, filled, request):
    added = memory.add("Entries never expire.")["id"]
    assert added in request.getfixturevalue("read_only")("graph", "read").stdout


@pytest.fixture
def small_disk(tmp_path):
    """A file system of its own, which can be filled."""
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", disk]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def full(disk, free=0):
    """Leave so many bytes on the disk, and no folder for temporary files."""
    close_caches()
    with (disk / "filler").open("wb", buffering=0) as filler:
        with suppress(OSError):
            while True:
                filler.write(bytes(1 << 16))
        filler.truncate(filler.tell() - free)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(disk / "missing"))
        yield
    (disk / "filler").unlink()


@pytest.fixture
def behind(repo, small_disk):
    """A project on the small disk, whose index, code graph and words all need an update."""
    project = repo.create(small_disk / "project")
    project.commit("Add a parser", {"headers.py": BEFORE, "README.md": "Call `parse`.\n"})
    project.commit(FIX, {"headers.py": FIXED})
    memory = Memory(project.root)
    memory.ingest()
    memory.share("repo")
    added = memory.add("Header names are lower case.", anchors=["headers.py#parse"])["id"]
    [written] = (project.root / ".greplica/ledger").iterdir()
    written.write_bytes(written.read_bytes() + b"\n")
    project.write({"main.py": "import headers\n\nheaders.parse('')\n", "headers.py": BEFORE})
    return project, memory, added


@pytest.mark.parametrize(("free", "lost"), [(0, ()), (32_768, ("index.stamp", "code.stamp"))])
def test_a_full_disk_answers_as_an_empty_one_does(behind, small_disk, free, lost):
    project, memory, _ = behind

    def answers():
        return [
            memory.context("parse the header names"),
            memory.why("headers.py#parse"),
            memory.impact("headers.py#parse"),
            memory.query("MATCH (f)-[:imports]->(t) RETURN f.path, t.path"),
            memory.risk(),
            memory.audit_docs(),
            CommandMemory(memory.root).view_data(),
            memory.audit(),
        ]

    for name in lost:
        (project.store / name).unlink()
    with full(small_disk, free):
        when_full = answers()
    assert when_full[3]["rows"] == [["main.py", "headers.py"]] and when_full[4]["undone"]
    assert when_full == answers()


def test_on_a_full_disk_hooks_answer_and_writes_lose_nothing(behind, small_disk, cli):
    project, memory, added = behind
    payload = json.dumps({"session_id": "one", "prompt": "Are header names lower case?"}).encode()
    project.commit("Cap the reply\n\nWe stop at 4 KB because the gateway drops larger frames.")
    with full(small_disk):
        for words in (("claim", "add", "Values are trimmed."), ("git", "ingest")):
            refused = cli(*words, cwd=project.root)
            assert refused.status == 2 and "free some space" in refused.err
        with pytest.raises(GreplicaError, match="free some space"):
            memory.retire([added])
        assert added in cli("hook", "run", "claude", "prompt", cwd=project.root, stdin=payload).out
        assert "is full" in cli("doctor", cwd=project.root).out
    assert [one["id"] for one in memory.read()["claims"] if one["origin"] != "mined"] == [added]
    assert memory.ingest()["commits"] == 1


def test_with_no_room_anywhere_only_the_graph_is_refused(repo, filled):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    repo.write({"b.py": "import a\n"})
    assert "- `b.py`" in run(repo, "graph", "impact", "a.py", preexec_fn=limit).stdout
    refused = run(repo, "graph", "query", "MATCH (f:File) RETURN f.path", preexec_fn=limit)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "free some space" in refused.stderr
