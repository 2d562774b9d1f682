"""What goes wrong where nobody sees it is logged, and `doctor` reports it while it lasts."""

import asyncio
import json
import subprocess
import sys

import pytest
from mcp import Client

from greplica_git import Memory, doctor
from greplica_git.frontend_memory import CommandMemory
from greplica_git.frontends.mcp_server import build
from greplica_git.ingest import pipeline
from greplica_git.retrieve import prompt_notes
from greplica_git.store import failures
from greplica_git.system import background
from tests.decisions.decided import CODE
from tests.repos import claim, proposal

pytestmark = pytest.mark.usefixtures("boundary", "started")

CENTS = "Refunds are stored in cents, never as floats."
PROMPT = "How are refunds stored, for the wombat merger?"


@pytest.fixture(autouse=True)
def remembered(repo, memory):
    repo.commit("Start", CODE)
    memory.apply(proposal(claim("c.cents", "pay.py#refund", text=CENTS)))


@pytest.fixture
def prompt(cli):
    payload = json.dumps({"prompt": PROMPT}).encode()
    return lambda **options: cli("hook", "run", "claude", "prompt", stdin=payload, **options)


def reported(memory):
    return [one for one in doctor._check_failures(memory._open()) if one.status != "ok"]


def fail(*arguments):
    raise ValueError(arguments) from OSError(28, PROMPT, PROMPT)


@pytest.mark.parametrize("content", ["<<<<<<< HEAD\n", '{"format": 99}'])
def test_hooks_serve_the_rest_of_a_damaged_ledger(repo, memory, cli, prompt, content):
    repo.write({".greplica/ledger/bad.json": content})
    assert CENTS in prompt().out
    with background.unattended("git ingest"):
        assert memory.ingest()["commits"] == 1
    for words in (("gate",), ("claim", "add", "Charges are final."), ("doctor",)):
        outcome = cli(*words)
        assert outcome.status and "bad.json" in outcome.err + outcome.out
    assert CENTS in prompt().out
    repo.write({".greplica/ledger/bad.json": None})
    assert cli("gate").status == 0


def test_a_hooks_failure_is_reported_until_it_succeeds(repo, memory, cli, prompt, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(prompt_notes, "TaskSearch", fail)
        assert prompt() == prompt() == (0, "", "")
    report = cli("doctor")
    assert report.status == 1 and "`hook run claude prompt` failed 2 times" in report.out
    assert (
        "ValueError from OSError (No space left on device) at retrieve/prompt_notes.py"
        in report.out
    )
    assert "wombat" not in (repo.store / "failures.log").read_text()
    assert CENTS in prompt().out and reported(memory) == []


def test_debugging_shows_the_traceback(prompt, monkeypatch):
    monkeypatch.setenv("GREPLICA_DEBUG", "1")
    monkeypatch.setattr(prompt_notes, "TaskSearch", fail)
    status, out, err = prompt()
    assert (status, out) == (0, "") and "Traceback" in err


def test_doctor_sees_for_itself_that_a_cause_is_gone(repo, memory, prompt):
    repo.write({".greplica/config.toml": "context ="})
    assert prompt().out == ""
    assert "config.toml" in reported(memory)[0].detail
    repo.write({".greplica/config.toml": None})
    assert reported(memory) == []


def test_a_hook_that_runs_out_of_time_says_where(repo, memory):
    program = (
        "import sys, threading; from greplica_git.frontends import hooks; "
        "hooks.DEADLINE_SECONDS = 0.5; "
        "hooks.run(['claude', 'prompt'])"
    )
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, cwd=repo.root, stdin=subprocess.PIPE) as process:
        assert process.wait() == 0
    [finding] = reported(memory)
    assert finding.status == "note" and "out of time at frontends/hooks.py" in finding.detail


@pytest.mark.parametrize("words", ["git ingest", "session mine", "git watch --once"])
def test_a_background_job_is_reported_until_its_command_succeeds(repo, memory, cli, words):
    repo.write({".greplica/config.toml": "context =", ".greplica/ledger/bad.json": "{"})
    assert cli(*words.split()).status == 2 and reported(memory) == []  # Someone saw that.
    with background.unattended("a job"):
        cli(*words.split())
    repo.write({".greplica/config.toml": None, ".greplica/ledger/bad.json": None})
    [finding] = reported(memory)
    assert finding.status == "fault" and f"`greplica {words}`" in finding.cure
    assert cli(*words.split()).status == 0 and reported(memory) == []


def test_an_ingest_that_fails_before_an_answer_does_not_cost_it(repo, memory, cli, monkeypatch):
    cli("init")
    repo.commit()
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "run", fail)
        assert CENTS in cli("graph", "why", "pay.py").out
    assert "`git ingest` failed" in reported(memory)[0].detail
    cli("graph", "why", "pay.py")
    assert reported(memory) == []


def test_a_tool_that_fails_unexpectedly(repo, memory, monkeypatch):
    async def ask():
        async with Client(build(memory.root)) as client:
            return await client.call_tool("recall", {"term": PROMPT})

    with monkeypatch.context() as patch:
        patch.setattr(Memory, "recall", fail)
        assert "greplica doctor" in asyncio.run(ask()).content[0].text
    assert "`mcp recall` failed" in reported(memory)[0].detail
    assert not asyncio.run(ask()).is_error and reported(memory) == []


def test_another_worktrees_failure_is_a_note_and_goes_with_it(repo, memory, prompt, tmp_path):
    linked = repo.worktree(tmp_path / "linked", "side")
    linked.write({".greplica/config.toml": "context ="})
    prompt(cwd=linked.root)
    prompt()
    assert [finding.status for finding in reported(memory)] == ["note"]
    repo.git("worktree", "remove", "--force", linked.root)
    assert reported(memory) == []


def test_the_log_is_bounded_and_forgets_other_releases(memory, monkeypatch):
    log = CommandMemory(memory.root).failure_log()
    log.file.write_text('{"job": 1}\n\xff')
    for number in range(failures.MAX_ENTRIES + 5):
        log.add(f"job {number}", "unexpected", "ValueError", [])
    assert len(log.unresolved()) == len(log.file.read_text().splitlines()) == failures.MAX_ENTRIES
    monkeypatch.setattr(failures, "program_checksum", lambda: "a later one")
    assert reported(memory) == []


def test_a_repository_with_no_memory_gets_no_log(repo, cli, tmp_path):
    other = repo.create(tmp_path / "other")
    assert cli("hook", "run", "claude", "prompt", cwd=other.root, stdin=b"{").status == 0
    assert not other.store.exists()
