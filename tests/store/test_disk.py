"""A store that cannot be written, because of its permissions or of a full disk."""

import json
import os
import resource
import subprocess
import sys

import pytest

from tests.repos import claim, proposal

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
