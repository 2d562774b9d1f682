import copy

import pytest

from tests.decisions.transcripts.transcripts import CENTS, GUESS, REJECTED, Claude, stored

RULE = "Keep money in integer cents."


def test_a_correction_has_its_files_branch_and_line(claude, found):
    claude.records.append({"type": "file-history-snapshot", "snapshot": {}})
    claude.working().branch = "tax"
    [one] = found(claude.user([{"type": "image"}, {"type": "text", "text": CENTS}]))
    assert (one["gate"], one["by"], one["aware"], one["quote"]) == (
        "correction",
        "user",
        True,
        CENTS,
    )
    assert (one["files"], one["branch"]) == (["shop/billing.py"], "tax")
    assert one["ref"].endswith("s1.jsonl:5")


@pytest.mark.parametrize("branch", ["HEAD", "", None])
def test_no_branch(claude, found, branch):
    claude.working().branch = branch
    assert found(claude.user(CENTS))[0]["branch"] is None


def test_a_line_separator_does_not_end_a_record(claude, memory, tmp_path):
    path = claude.working().user(f"Hm.\u2028{CENTS}").save(tmp_path / "a.jsonl")
    path.write_bytes(path.read_bytes().replace(b"\\u2028", "\u2028".encode()))
    assert CENTS in memory.mine_sessions([path], dry_run=True)["candidates"][0]["quote"]


@pytest.mark.parametrize(
    "fields",
    [
        *({flag: True} for flag in ("isMeta", "isSidechain", "isCompactSummary")),
        {"isVisibleInTranscriptOnly": True},
        {"origin": {"kind": "task-notification"}},
        {"origin": {"kind": "peer"}},
        {"planContent": "a plan"},
        {"entrypoint": "sdk-cli"},
    ],
)
def test_flagged_records_are_not_the_users(claude, found, fields):
    assert not found(claude.working().user(CENTS, **fields))


def test_unflagged_machine_text_is_not_the_users(claude, found):
    claude.working()
    starts = ("Implement the following plan:", "Operation stopped by hook:", "Stop hook feedback:")
    for start in (*starts, "This session is being continued from before."):
        claude.user(f"{start}\n\n{CENTS}")
    names = """command-name command-message local-command-stdout local-command-caveat bash-input
        bash-stdout task-notification system-reminder ide_opened_file ide_selection tick goal
        session-start-hook teammate-message greplica-memory some-future-wrapper"""
    for name in names.split():
        claude.user(f'<{name} id="1">\n{CENTS}\n</{name}>')
    claude.user(f"<system-reminder>\n{CENTS}")
    claude.user(f"<!-- greplica-git:begin -->\n- {CENTS}\n<!-- greplica-git:end -->")
    claude.queue(
        "enqueue",
        content="<task-notification>x</task-notification>\n"
        "Full transcript available at: /tmp/task.output",
    ).queue("remove")
    claude.call("Read", file_path="a").result(f"{CENTS}\n{REJECTED} the user said:\n{CENTS}")
    claude.call("Bash", command="cat a").result(f"a: {REJECTED} the user said:\n{CENTS}", True)
    claude.call("ExitPlanMode").result(CENTS, toolUseResult={"plan": CENTS})
    claude.record("attachment", attachment={"type": "hook_additional_context", "prompt": CENTS})
    assert not found(claude)


@pytest.mark.parametrize(
    "text",
    [
        f"<system-reminder>Never use tabs.</system-reminder>{CENTS}",
        f"{CENTS} <greplica-memory>Never use tabs.</greplica-memory>",
        f"<command-name>/fix</command-name>\n<command-args>{CENTS}</command-args>",
    ],
)
def test_a_wrapper_can_share_a_record_with_real_text(claude, found, text):
    assert [one["quote"] for one in found(claude.working().user(text))] == [CENTS]


def test_guidance_in_a_rejection(claude, found):
    [one] = found(claude.reject(f"{RULE}\n\nNote: The user's next message may correct you."))
    assert (one["quote"], one["tags"], one["files"]) == (RULE, ["rejection"], ["shop/billing.py"])


def test_the_clarifying_boilerplate_is_no_guidance(claude, found):
    assert not found(claude.reject(f"The user wants to clarify these questions.\n{CENTS}"))


def test_guidance_follows_an_interrupt_or_a_bare_rejection(claude, found):
    claude.working().user([{"type": "text", "text": "[Request interrupted by user]"}])
    claude.user("<command-name>/model</command-name>").user(RULE)
    claude.reject().user("[Request interrupted by user for tool use]").user("Use UTC in logs.")
    claude.say("Done.").user("Use the blue logo.")
    assert [one["tags"] for one in found(claude)] == [["interrupt"], ["rejection"]]


def test_messages_typed_while_the_agent_works(claude, found):
    claude.working().queue("enqueue", content=RULE).queue("remove")
    queued = {"type": "queued_command", "commandMode": "prompt"}
    claude.record("attachment", attachment=queued | {"prompt": RULE})
    claude.record("attachment", attachment=queued | {"prompt": [{"text": "Use UTC in logs."}]})
    claude.record("attachment", attachment=queued | {"prompt": CENTS, "commandMode": "task"})
    claude.record("attachment", attachment=queued | {"prompt": CENTS, "origin": {"kind": "peer"}})
    claude.queue("enqueue", content="Never use tabs in templates.").queue("popAll").queue("remove")
    claude.queue("enqueue", content="Use the blue logo.").queue("dequeue")
    assert [(one["quote"], one["tags"]) for one in found(claude)] == [
        (RULE, ["mid_turn"]),
        ("Use UTC in logs.", ["mid_turn"]),
    ]


def test_only_a_typed_answer_is_the_users(claude, found):
    questions = [{"options": [{"label": "Never round the totals"}]}]
    answers = {"Round?": "Never round the totals", "Type?": CENTS}
    claude.working().call("AskUserQuestion")
    claude.result(toolUseResult={"questions": questions, "answers": answers})
    assert [one["quote"] for one in found(claude)] == [CENTS]


def test_text_that_the_cli_wrote_is_not_the_agents(claude, found):
    claude.working().say(GUESS, model="<synthetic>").say(GUESS, isApiErrorMessage=True)
    assert not found(claude.blocks({"type": "thinking", "thinking": GUESS}))


def test_results_pair_by_id_and_a_cancelled_sibling_is_no_failure(claude, mine, memory):
    claude.working().user(CENTS).call("Bash", id="a", command="pytest -q")
    claude.call("Bash", id="b", command="make docs").call("Bash", id="c", command="npm test")
    claude.result("Exit code 2", True, id="b").result("3 passed", id="a")
    mine(claude.result("<tool_use_error>Sibling tool call errored</tool_use_error>", True, id="c"))
    decision = stored(memory)[0][0]["decision"]
    assert (decision["last_test"], decision["test_command"]) == ("passed", "pytest -q")


@pytest.mark.parametrize("kind", ["same uuid", "same time", "forked from"])
def test_a_copy_is_no_second_sighting(claude, repo, mine, kind):
    claude.working().user("Let's use SQLite for the cache because it needs no server.")
    fork = Claude(repo.root, "s2")
    fork.records = copy.deepcopy(claude.records)
    for record in fork.records:
        record["sessionId"] = "s2"
        if kind == "forked from":
            record["forkedFrom"] = {"sessionId": "s1", "messageUuid": record["uuid"]}
        if kind != "same uuid":
            record["uuid"] += "-new"
        if kind != "same time":
            record["timestamp"] = "2026-04-01T00:00:00Z"
    result = mine(fork, claude)
    assert (len(result["candidates"]), result["promoted"]) == (1, [])


def test_a_rewind_withdraws_the_abandoned_branch(claude, found):
    claude.working().user("No, never log the card number.").edit()
    fork = claude.parent
    claude.user("No, don't use decimals for money.").edit().user("Never use tabs here.")
    claude.parent = fork
    kept = [one["quote"] for one in found(claude.user(CENTS))]
    assert kept == ["No, never log the card number.", CENTS]
