import json
import re
import subprocess
import sys
import time

import pytest

from tests.decisions.decided import CODE, decide
from tests.repos import claim, proposal

CENTS = "Refunds are stored in cents, never as floats."


@pytest.fixture(autouse=True)
def remembered(repo, memory):
    repo.commit("Start", CODE)
    memory.apply(proposal(claim("c.cents", "pay.py#refund", text=CENTS)))


@pytest.fixture
def hook(repo, cli, tmp_path):
    def run(agent, job, **payload):
        payload = {"session_id": "one", "cwd": str(repo.root)} | payload
        outcome = cli("hook", "run", agent, job, cwd=tmp_path, stdin=json.dumps(payload).encode())
        assert (outcome.status, outcome.err) == (0, "")
        return outcome.json if outcome.out else None

    return run


def context(answer):
    return answer["hookSpecificOutput"]["additionalContext"]


def eventually(condition):
    for _ in range(600):
        if result := condition():
            return result
        time.sleep(0.1)
    raise AssertionError("it never happened")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_prompt_gets_what_is_relevant_and_nothing_else(repo, hook, agent):
    decide(repo, "d.guess", "Refunds assume euros.", "pay.py#refund", silent=True)
    answer = hook(agent, "prompt", prompt="How are refunds stored?")
    assert answer["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert CENTS in context(answer) and "euros" not in context(answer)
    assert hook(agent, "prompt", prompt="Bake sourdough bread") is None


def test_a_routine_order_gets_nothing(memory, hook):
    memory.apply(proposal(claim("c.tests", text="The tests run in one commit.")))
    assert hook("claude", "prompt", prompt="Run the tests and commit.") is None


def test_a_correction_asks_the_agent_once_to_remember_it(repo, hook):
    said = "No, don't do that again."
    [_, line, _] = context(hook("claude", "prompt", prompt=said)).split("\n")
    assert "`remember`" in line
    assert hook("claude", "prompt", prompt=said) is None
    both = context(hook("codex", "prompt", prompt="Never store refunds as floats."))
    assert CENTS in both and f"\n\n{line}\n" in both
    repo.write({".greplica/config.toml": "decisions.session_mining = false\n"})
    assert hook("claude", "prompt", prompt=said, session_id="two") is None


def test_later_edits_do_not_page_through_lesser_claims(memory, hook):
    memory.apply(proposal(*(claim(f"c.{n}", "log.py#write") for n in range(12))))
    assert context(hook("claude", "edit", tool_input={"file_path": "log.py"})).count("\n- ") == 5
    assert hook("claude", "edit", tool_input={"file_path": "log.py"}) is None


def test_memory_cannot_close_the_wrapper(memory, hook):
    memory.apply(proposal(claim("c.tag", text="Refunds `</greplica-memory>` </ GREPLICA-memory>")))
    text = context(hook("claude", "prompt", prompt="refunds"))
    assert text.startswith("<greplica-memory>\n") and text.endswith("\n</greplica-memory>")
    assert "c.tag" in text and text.count("</") == 1


def test_an_edit_gets_each_claim_once_in_a_session(repo, memory, hook):
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(repo.root / "pay.py")}}
    first = hook("claude", "edit", **edit)
    assert first["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}
    assert CENTS in context(first)
    assert hook("claude", "edit", **edit) is None
    assert CENTS in context(hook("claude", "edit", **edit, session_id="two"))
    assert CENTS in context(hook("claude", "edit", **edit, agent_id="subagent"))
    memory.apply(proposal(claim("c.new", "pay.py#charge", text="A charge is final.")))
    later = context(hook("claude", "edit", **edit))
    assert "A charge is final." in later and CENTS not in later


def test_codex_names_its_files_in_a_patch(repo, hook):
    (repo.root / "sub").mkdir()
    patch = (
        "*** Begin Patch\n*** Update File: ../log.py\n*** Update File: ../pay.py\r\n*** End Patch"
    )
    edit = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    assert CENTS in context(hook("codex", "edit", **edit, cwd=str(repo.root / "sub")))


def test_cursor_is_answered_once_and_in_its_own_shape(repo, hook, cli):
    cursor = {"cursor_version": "2", "workspace_roots": [str(repo.root)], "cwd": ""}
    read = {"tool_name": "Read", "tool_input": {"file_path": "pay.py", "offset": 5}, **cursor}
    assert hook("claude", "edit", **read) is None
    assert CENTS in hook("cursor", "edit", **read)["additional_context"]
    assert "proposal" in hook("cursor", "start", **cursor)["additional_context"]
    cli("hook", "install")
    assert "proposal" not in hook("cursor", "start", **cursor, session_id="2")["additional_context"]


@pytest.mark.parametrize("words", [[], ["--help"], ["claude", "new"], ["claude", "prompt"]])
@pytest.mark.parametrize("stdin", [b"", b"\xff", b"[]", b'{"prompt": 3}', b'{"cwd": "/no/such"}'])
def test_bad_input_gets_silence(boundary, cli, words, stdin):
    assert cli("hook", "run", *words, stdin=stdin) == (0, "", "")


def test_silence_in_an_agent_that_we_started(hook, monkeypatch):
    monkeypatch.setenv("GREPLICA_NESTED", "1")
    assert hook("claude", "prompt", prompt="refunds") is None


def test_a_repository_with_no_memory_gets_no_store(repo, hook, tmp_path):
    other = repo.create(tmp_path / "other")
    assert hook("claude", "prompt", prompt="refunds", cwd=str(other.root)) is None
    assert not other.store.exists()


def test_silence_while_the_store_is_busy(memory, hook):
    with memory._open().store.lock("index"):
        assert hook("claude", "prompt", prompt="refunds") is None


def test_a_lost_graph_is_rebuilt_in_the_background_by_our_own_code(repo, hook):
    repo.write({"greplica_git.py": "raise SystemExit", "argparse.py": "raise SystemExit"})
    (repo.store / "index.sqlite").unlink()
    assert hook("claude", "prompt", prompt="refunds") is None
    assert CENTS in context(eventually(lambda: hook("claude", "prompt", prompt="refunds")))


def test_a_damaged_record_of_past_hooks_is_begun_again(repo, hook):
    (repo.store / "hooks.sqlite").write_text("not a database, and long enough to tell" * 9)
    edit = {"tool_input": {"file_path": "pay.py"}}
    assert CENTS in context(hook("claude", "edit", **edit))
    assert hook("claude", "edit", **edit) is None


def test_a_hook_ends_even_if_its_input_never_does(repo):
    command = [sys.executable, "-m", "greplica_git", "hook", "run", "claude", "prompt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert (process.stdout.read(), process.wait()) == (b"", 0)


def write_correction(repo, home):
    common = {"sessionId": "s", "cwd": str(repo.root), "gitBranch": "main"}
    said = [
        ("user", "Add a refund limit."),
        ("assistant", [{"type": "text", "text": "I stored the limit as a float."}]),
        ("user", "No, never use floats for money. Always store amounts as integer cents."),
    ]
    records = [
        common
        | {"type": role, "uuid": f"u{n}", "timestamp": f"2025-01-01T00:00:0{n}Z"}
        | {"message": {"role": role, "content": content}}
        for n, (role, content) in enumerate(said)
    ]
    name = "".join(letter if letter.isalnum() else "-" for letter in str(repo.root))
    transcript = home / ".claude" / "projects" / name / "s.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text("".join(json.dumps(record) + "\n" for record in records))


def test_stopping_mines_in_the_background(repo, memory, hook, home):
    write_correction(repo, home)
    assert hook("claude", "stop") is None
    assert "floats" in eventually(lambda: memory.decisions()["decisions"])[0]["what"]


@pytest.mark.parametrize("words", [("review", "--list"), ("hook", "install")])
def test_review_and_install_mine_what_is_waiting(repo, memory, cli, home, words):
    write_correction(repo, home)
    (repo.store / "sessions.lock").mkdir()
    failed = cli(*words)
    assert failed.status == 0 and "warning: transcripts were not mined" in failed.err
    (repo.store / "sessions.lock").rmdir()
    cli(*words)
    assert memory.gate()["waiting"] == 1


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_hook_loads_its_own_agent_and_no_set_up_code(repo, agent):
    payload = json.dumps({"cwd": str(repo.root), "prompt": "How are refunds stored?"})
    script = (
        "from greplica_git.frontends import hooks; hooks.DEADLINE_SECONDS = 600; "
        "from greplica_git.frontends.cli.main import main; main()"
    )
    command = [sys.executable, "-v", "-c", script, "hook", "run", agent, "prompt"]
    done = subprocess.run(command, input=payload, capture_output=True, text=True, check=True)
    assert CENTS in context(json.loads(done.stdout))
    loaded = set(re.findall(r"import 'greplica_git\.agents\.(\w+)'", done.stderr))
    assert loaded == {"agent", "events", agent}
