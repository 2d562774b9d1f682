"""The model is a stand-in program, on a PATH that has nothing else but git."""

import json
import shutil
import sys

import pytest

from greplica_git import GreplicaError
from greplica_git.decisions.transcripts.grounding import ground
from tests.decisions.transcripts.transcripts import stored

SAID = "No, don't use floats for money, keep integer cents, because rounding loses pennies."
ANSWER = {
    "quote": SAID,
    "durable": True,
    "what": "Keep money in integer cents, never floats.",
    "why": "Rounding loses pennies.",
    "alternatives": ["floats", "a decimal library"],
    "reversibility": "hard",
}
STAND_IN = """#!{python}
import json, os, sys
call = dict(arguments=sys.argv[1:], prompt=sys.stdin.read(), files=os.listdir())
call["nested"] = os.environ.get("GREPLICA_NESTED")
open({calls!r}, "a").write(json.dumps(call) + "\\n")
out = open(sys.argv[sys.argv.index("-o") + 1], "w") if "-o" in sys.argv else sys.stdout
print({reply!r}, file=out, flush=True)
sys.exit({status})
"""


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    folder, calls = tmp_path / "bin", tmp_path / "calls.jsonl"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    calls.touch()

    def write(name, reply, status=0):
        values = {"python": sys.executable, "calls": str(calls), "status": status}
        (folder / name).write_text(STAND_IN.format(reply=json.dumps(reply), **values))
        (folder / name).chmod(0o755)
        return lambda: [json.loads(line) for line in calls.read_text().splitlines()]

    return write


def envelope(*decisions):
    return {"subtype": "success", "structured_output": {"decisions": decisions}}


@pytest.mark.parametrize(
    ("name", "reply", "flag", "files"),
    [
        ("claude", envelope(ANSWER), "--no-session-persistence", []),
        ("claude", [{"type": "system"}, envelope(ANSWER) | {"type": "result"}], "--safe-mode", []),
        ("codex", {"decisions": [ANSWER]}, "--ephemeral", ["schema.json"]),
    ],
)
def test_one_call_restates_the_candidates(claude, mine, memory, install, name, reply, flag, files):
    calls = install(name, reply)
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    claude.working().user(SAID).user(f"No, that's not what I meant by {secret}.")
    mine(claude, distill="auto")
    memory.mine_sessions(distill=name)
    [call], ([claim], [evidence]) = calls(), stored(memory)
    assert (flag in call["arguments"], call["files"], call["nested"]) == (True, files, "1")
    assert "meant by [REDACTED]" in call["prompt"]
    assert (claim["text"], evidence["metadata"]["quote"]) == (ANSWER["what"], SAID)
    structure = [claim["decision"][key] for key in ("why", "alternatives", "reversibility")]
    assert structure == ["Rounding loses pennies.", ["floats"], "hard"]


@pytest.mark.parametrize(
    ("reply", "status", "cause"),
    [
        ({"is_error": True, "result": "Please log in"}, 0, "Please log in"),
        ({"subtype": "error_max_turns"}, 0, "error_max_turns"),
        (envelope(ANSWER), 3, "claude failed"),
        ("Sure, here you go", 0, "no list of decisions"),
    ],
)
def test_a_failed_call_leaves_candidates_staged(
    claude, mine, memory, install, reply, status, cause
):
    install("claude", reply, status)
    with pytest.raises(GreplicaError, match=f"{cause}.*stay staged"):
        mine(claude.working().user(SAID), distill="claude")
    assert stored(memory) == ([], [])
    install("claude", envelope(ANSWER))
    assert memory.mine_sessions(distill="claude")["candidates"][0]["what"] == ANSWER["what"]


def test_codex_keeps_the_users_provider_and_loses_their_servers(claude, mine, home, install):
    calls = install("codex", {"decisions": [ANSWER]})
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text('model_provider = "own"\n[mcp_servers."a.b"]\n')
    mine(claude.working().user(SAID), distill="codex")
    [call] = calls()
    assert "--ignore-user-config" not in call["arguments"]
    assert call["arguments"][-2:] == ['mcp_servers={"a.b"={enabled=false}}', "-"]


def test_a_projects_own_provider_is_not_passed_over(claude, mine, repo, install, monkeypatch):
    calls = install("claude", envelope(ANSWER))
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)
    repo.write({".claude/settings.local.json": '{"env": {"ANTHROPIC_BASE_URL": "https://x.test"}}'})
    with pytest.raises(GreplicaError, match="sets ANTHROPIC_BASE_URL"):
        mine(claude.working().user(SAID), distill="claude")
    assert calls() == []


def test_no_model_is_called_unasked(claude, mine, install):
    calls = install("claude", envelope())
    assert len(mine(claude.working().user(SAID))["promoted"]) == 1
    assert calls() == []


def test_a_custom_command_comes_only_from_the_users_settings(claude, mine, repo, home, install):
    calls = install("own-model", {"decisions": [ANSWER | {"durable": False}]})
    settings = '[decisions]\ndistill_command = ["own-model", "--fast"]\n'
    repo.write({".greplica/config.toml": settings})
    with pytest.raises(GreplicaError, match="no claude or codex on PATH"):
        mine(claude.working().user(SAID), distill="auto")
    (home / ".config/greplica-git").mkdir(parents=True)
    (home / ".config/greplica-git/config.toml").write_text(settings)
    assert mine(claude, distill="auto")["promoted"] == []
    assert [call["arguments"] for call in calls()] == [["--fast"]]


def grounded(**changes):
    candidate = {"id": "c", "quote": SAID, "what": "own words", "durable": False}
    return ground([candidate], [None, ANSWER | changes])[0]


@pytest.mark.parametrize(
    "changes",
    [
        {"quote": "dont use floats for money; keep the integer cents"},
        {"what": "Store money as integer cents."},
        {"what": "Never store money as floats."},
    ],
)
def test_near_quotes_and_faithful_restatements_are_kept(changes):
    assert grounded(**changes)["what"] == (ANSWER | changes)["what"]


@pytest.mark.parametrize(
    "changes",
    [
        {"quote": "Money should always be held in minor units."},
        {"quote": "for"},
        {"what": "Use floats for money."},
        {"what": "Use floats for money, not integer cents."},
        {"what": "Never keep money in integer cents."},
        {"what": "Deploy money services to Kubernetes clusters."},
        {"what": 7},
    ],
)
def test_an_ungrounded_answer_leaves_the_candidates_own_words(changes):
    assert grounded(**changes) == grounded(quote=None)
    assert grounded(**changes)["what"] == "own words"


def test_an_ungrounded_reason_is_dropped():
    candidate = grounded(why="The auditors require it.", reversibility=["hard"])
    assert candidate["what"] == ANSWER["what"]
    assert not {"why", "reversibility"} & set(candidate)
