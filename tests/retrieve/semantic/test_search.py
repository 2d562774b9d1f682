import json
import os
import sqlite3
import sys
import time
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks import graphs
from benchmarks.common import show_means
from greplica_git import Memory
from greplica_git.retrieve.semantic import encoder, model_files, nearest
from tests.repos import claim, proposal

GRAPHS = Path(__file__).parents[3] / "fixtures" / "graphs"
QUIET = "No SMS is dispatched between 21:00 and 08:00."
ASKED = "people complain about text messages waking them at night"
OTHERS = [
    claim("c.scan", text="Attachments are capped at 25 MB and scanned for viruses."),
    claim("c.lock", text="Five failed attempts lock the account."),
]


@pytest.fixture(autouse=True)
def remembered(repo, memory):
    repo.commit("Start", {"app.py": "x = 1\n"})
    memory.apply(proposal(claim("c.quiet", text=QUIET), *OTHERS))


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the model is given in this process."""
    texts, encode = [], encoder.TextEncoder.encode
    monkeypatch.setattr(
        encoder.TextEncoder, "encode", lambda self, text: texts.append(text) or encode(self, text)
    )
    return texts


def ids(memory, task=ASKED):
    return [item["object"]["id"] for item in memory.context(task)["ranked_results"]]


def recalled(memory, term=ASKED):
    return [decision["id"] for decision in memory.recall(term)["decisions"]]


def stored(repo):
    with closing(sqlite3.connect(repo.store / "vectors.sqlite")) as db:
        return db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_other_words_find_a_claim_only_while_the_model_is_installed(installed, memory, cli):
    memory.approve(["c.quiet", "c.scan"])
    assert ids(memory) == recalled(memory) == ["c.quiet"]
    cli("model", "remove")
    assert ids(memory) == recalled(memory) == []


def test_recall_keeps_to_rulings_and_context_to_active_claims(installed, memory):
    memory.approve(["c.scan"])
    assert recalled(memory) == []
    memory.reject(["c.quiet"])
    assert (recalled(memory), ids(memory)) == (["c.quiet"], [])


def test_unrelated_and_odd_queries_get_nothing(installed, memory):
    for task in (
        "How do I bake sourdough bread?",
        "ok thanks",
        "",
        " \n",
        "\0\ud800 yak",
        "z" * 9999,
    ):
        assert memory.context(task)["markdown"] == "Nothing relevant in memory.", task


def test_a_graph_asked_in_other_words(installed, memory):
    written = json.loads((GRAPHS / "tune" / "ky.proposal.json").read_bytes())
    for each in written["creates"]["claims"]:
        each.update(code_anchors=[], truth="unknown")
    memory.apply(written)
    questions = tomllib.loads((GRAPHS / "tune" / "ky.questions.toml").read_text("utf-8"))
    means = show_means("ky", list(graphs.judge(questions, lambda task: ids(memory, task))))
    assert means["nDCG@10"] > 0.6 and means["components"] > 0.7 and means["silent"] > 0.8


def test_other_words_find_a_component_and_a_flow(installed, memory):
    groups = {
        "components": [{"id": "a", "name": "Payment processing and invoices"}],
        "flows": [{"id": "b", "name": "Resetting a forgotten password"}],
    }
    memory.apply(proposal(**groups))
    assert ids(memory, "billing a customer's credit card")[0] == "a"
    assert ids(memory, "recover lost login credentials")[0] == "b"


def test_a_text_is_embedded_once(installed, memory, embedded):
    ids(memory)
    assert len(embedded) == 4
    embedded.clear()
    memory.rebuild()
    memory.apply(proposal(claim("c.new", text="Sessions expire.")))
    assert ids(memory) == ["c.quiet"]
    assert embedded == [ASKED, "Sessions expire. c new"]


def test_a_hook_leaves_a_backlog_to_another_process(installed, repo, memory, cli, embedded):
    memory.apply(proposal(*(claim(f"d{n}", text=f"Port {n} is closed.") for n in range(40))))
    payload = json.dumps({"session_id": "one", "cwd": str(repo.root), "prompt": ASKED}).encode()
    cli("hook", "run", "claude", "prompt", stdin=payload)
    assert len(embedded) == 1 + nearest.MAX_HOOK_EMBEDS
    for _ in range(600):
        if stored(repo) == 43:
            break
        time.sleep(0.1)
    assert QUIET in cli("hook", "run", "claude", "prompt", stdin=payload).out
    assert len(embedded) == 2 + nearest.MAX_HOOK_EMBEDS


@pytest.mark.parametrize("damage", ["file", "row"])
def test_damaged_vectors_are_made_again(installed, repo, memory, damage):
    ids(memory)
    if damage == "file":
        (repo.store / "vectors.sqlite").write_bytes(b"junk" * 2000)
    else:
        with closing(sqlite3.connect(repo.store / "vectors.sqlite")) as db, db:
            db.execute("UPDATE vectors SET vector = x'00'")
    assert ids(Memory(repo.root)) == ["c.quiet"]
    assert stored(repo) == 3


def test_words_still_work_when_the_model_does_not(installed, cli, process, monkeypatch):
    (installed / model_files.WEIGHTS).write_bytes(b"junk")
    outcome = process("graph", "context", "SMS")
    assert QUIET in outcome.out and "damaged; run `greplica model install`" in outcome.err
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    outcome = cli("graph", "context", "SMS")
    assert QUIET in outcome.out and "greplica-git[semantic]" in outcome.err


def test_the_runtime_keeps_no_telemetry(installed, home, process, monkeypatch):
    """Left to itself, it writes a device id and a queue of events in the home folder."""
    for name in [name for name in os.environ if name.startswith(("ORT_", "XDG_CACHE"))]:
        monkeypatch.delenv(name)
    before = set(home.rglob("*"))
    assert QUIET in process("graph", "context", ASKED).out
    assert set(home.rglob("*")) == before


def test_without_the_model_its_libraries_are_not_loaded(repo, process):
    outcome = process("graph", "context", "SMS", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert QUIET in outcome.out and "greplica_git.retrieve.semantic" in outcome.err
    assert not [name for name in ("numpy", "onnx", "tokenizers", "hugging") if name in outcome.err]
    assert not (repo.store / "vectors.sqlite").exists()
