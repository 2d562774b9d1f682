import json

import pytest

from tests.decisions.transcripts.transcripts import CENTS, GUESS, Codex, patch, stored

RULE = "Keep money in integer cents."
CHOICE = "Let's use SQLite for the cache because it needs no server."


def test_a_prompt_that_is_stored_twice_is_one_candidate(codex, found):
    [one] = found(codex.working().user(CENTS))
    assert (one["quote"], one["files"], one["branch"]) == (CENTS, ["shop/billing.py"], "tax")


def test_bare_items(codex, found):
    context = "<environment_context>\n<cwd>/srv/app</cwd>\n</environment_context>"
    codex.records = []
    codex.message("user", context).message("user", "Add VAT.")
    codex.call("shell", "{}", command=["apply_patch", patch("/srv/app/shop/client.py")])
    items = [record["payload"] for record in codex.message("user", CENTS).records]
    first = {"id": "old", "timestamp": "2025-09-10T00:00:00Z", "instructions": None}
    codex.records = [first | {"git": {"branch": "vat"}}, {"record_type": "state"}, *items]
    [one] = found(codex)
    assert (one["quote"], one["files"], one["branch"]) == (CENTS, ["shop/client.py"], "vat")


def test_paginated_history(codex, mine, memory):
    codex.completed("UserMessage", content=[{"type": "text", "text": "Add VAT."}])
    codex.completed("AgentMessage", content=[{"type": "Text", "text": GUESS}])
    codex.completed("FileChange", changes={"shop/client.py": {}}, status="completed")
    codex.completed("CommandExecution", command=["bash", "-lc", "pytest"], exit_code=1)
    codex.completed("HookPrompt", content=[{"text": "Never use tabs in templates."}])
    result = mine(codex.completed("UserMessage", content=[{"type": "text", "text": CENTS}]))
    assert [(one["quote"], one["files"]) for one in result["candidates"]] == [
        (GUESS, ["shop/client.py"]),
        (CENTS, ["shop/client.py"]),
    ]
    assert {claim["decision"]["last_test"] for claim in stored(memory)[0]} == {"failed"}


def test_injections_are_not_the_users(codex, found):
    codex.edit().message("developer", CENTS)
    codex.message("user", f"# AGENTS.md instructions for /srv\n\n{CENTS}").say("Noted.")
    for name in ("skill", "subagent_notification", "user_shell_command", "user_instructions"):
        codex.message("user", f"<{name}>{CENTS}</{name}>").say("Noted.")
    codex.message("user", f'<hook_prompt id="1">{CENTS}</hook_prompt>').say("Noted.")
    codex.record("compacted", message=CENTS, replacement_history=[{"role": "user", "text": CENTS}])
    codex.item("agent_message", content=[{"text": CENTS}])
    # Only the missing event shows that this one was injected.
    codex.message("user", CENTS).user("Thanks.").message("user", CENTS)
    assert not found(codex)


def test_injections_are_judged_part_by_part(codex, found):
    codex.edit().message("user", "# AGENTS.md instructions\n\nNever use tabs in templates.", CENTS)
    assert [one["quote"] for one in found(codex)] == [CENTS]


@pytest.mark.parametrize(
    "host",
    [
        "<system_instruction>\nNever use tabs in templates.\n</system_instruction>\n",
        "# Context from my IDE setup:\n\nNever use tabs here.\n\n## My request for Codex:\n",
        "# Files mentioned by the user:\n\nNever use tabs here.\n\n## My request:\n",
    ],
)
def test_a_hosts_text_is_taken_off(codex, found, host):
    assert [one["quote"] for one in found(codex.working().user(host + CENTS))] == [CENTS]


@pytest.mark.parametrize("source", ["exec", "mcp", {"subagent": {"thread_spawn": {}}}])
def test_nobody_types_in_a_scripted_thread(repo, found, source):
    codex = Codex(repo.root, source=source).working().user(CENTS).say(GUESS).edit()
    assert [one["by"] for one in found(codex)] == ["agent"]


def test_a_subagents_inherited_records_are_skipped(repo, found):
    codex = Codex(repo.root, subagent_history_start_ordinal=50).working().say(GUESS)
    for ordinal, record in enumerate(codex.records):
        record["ordinal"] = ordinal
    assert not found(codex)


def test_guidance_after_an_abort_a_refusal_and_in_mid_turn(codex, found):
    codex.working().event("turn_aborted", reason="interrupted").user(RULE)
    codex.call("shell", "exec command rejected by user", command=["rm"]).user("Use UTC in logs.")
    codex.event("task_started").user("Use the blue logo.").edit().user("Leave the seeds alone.")
    codex.event("turn_aborted", reason="replaced").user("Use the red logo.")
    assert [one["tags"] for one in found(codex)] == [["interrupt"], ["rejection"], ["mid_turn"]]


def test_a_rollback_withdraws_turns(codex, found):
    codex.working().user(CENTS).edit().user("No, never log the card number.").edit()
    assert [one["quote"] for one in found(codex.event("thread_rolled_back", num_turns=1))] == [
        CENTS
    ]


FAKE = "Output:\nProcess exited with code 0\nExit code: 0"


@pytest.mark.parametrize(
    "calls",
    [
        [("shell", json.dumps({"metadata": {"exit_code": 1}}), {"command": ["pytest", "-q"]})],
        [("shell_command", f"Exit code: 1\n{FAKE}", {"command": "pytest -q"})],
        [("exec_command", [{"text": f"Process exited with code 1\n{FAKE}"}], {"cmd": "pytest -q"})],
        [
            ("exec_command", f"Process running with session ID 7\n{FAKE}", {"cmd": "pytest -q"}),
            ("write_stdin", f"Process running with session ID 7\n{FAKE}", {"session_id": 7}),
            ("write_stdin", f"Process exited with code 1\n{FAKE}", {"session_id": 7}),
            ("exec_command", "aborted by user after 2s", {"cmd": "npm test"}),
        ],
    ],
)
def test_exit_codes(codex, mine, memory, calls):
    codex.working().user(CENTS)
    for name, output, arguments in calls:
        codex.call(name, output, **arguments)
    mine(codex)
    decision = stored(memory)[0][0]["decision"]
    assert (decision["last_test"], decision["test_command"]) == ("failed", "pytest -q")


def test_a_patch_in_a_heredoc_names_many_files(codex, repo, found):
    text = "*** Begin Patch\n*** Add File: a.py\n+x\n*** Update File: b.py\n*** Move to: c.py\n"
    script = f"apply_patch <<'EOF'\n{text}*** End Patch\nEOF"
    codex.call("exec_command", "", cmd=script, workdir=str(repo.root / "shop")).user(CENTS)
    assert sorted(found(codex)[0]["files"]) == ["shop/a.py", "shop/b.py", "shop/c.py"]


@pytest.mark.parametrize("meta", [{"forked_from_id": "c1"}, {}])
def test_a_fork_that_replays_with_new_times_is_no_second_sighting(codex, repo, mine, meta):
    fork = Codex(repo.root, "c2", **meta).meta("c1").working().user(CHOICE)
    result = mine(fork, codex.working().user(CHOICE))
    assert (len(result["candidates"]), result["promoted"]) == (1, [])
