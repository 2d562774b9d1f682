"""What the real programs wrote in `make test-agents`, played again."""

import json
import sqlite3
from contextlib import closing

import pytest

from greplica_git.agents import events, load_agent
from tests.programs import story
from tests.programs.recording import FIXTURES, ROOT

PLACES = {
    "claude": ".claude/projects/any/s.jsonl",
    "codex": ".codex/sessions/2026/01/01/rollout.jsonl",
    "copilot": ".copilot/session-state/s/events.jsonl",
    "gemini": ".gemini/tmp/shop/chats/session.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
}


def recorded(agent, name, root):
    text = (FIXTURES / agent / f"{name}.jsonl").read_text("utf-8")
    return [json.loads(line) for line in text.replace(ROOT, root.as_posix()).split("\n") if line]


def store(file, rows):
    with closing(sqlite3.connect(file)) as db, db:
        for row in rows:
            row = {key: json.dumps(one) if key == "data" else one for key, one in row.items()}
            table = row.pop("table")
            db.execute(f"CREATE TABLE IF NOT EXISTS {table}({', '.join(row)}, PRIMARY KEY (id))")
            db.execute(
                f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", [*row.values()]
            )


def leave(agent, home, root, until=None):
    """Put the transcript where its program does, perhaps only up to some words."""
    records = recorded(agent, "rows" if agent == "opencode" else "transcript", root)
    if until:
        records = records[: next(n for n, one in enumerate(records) if until in json.dumps(one))]
    (file := home / PLACES[agent]).parent.mkdir(parents=True, exist_ok=True)
    if agent == "opencode":
        store(file, [one | {"time_updated": len(records)} for one in records])
    else:
        file.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    if agent == "gemini":
        (file.parents[1] / ".project_root").write_text(str(root))
    return file


@pytest.mark.parametrize(
    ("agent", "hooks"),
    [*((name, None) for name in PLACES), ("copilot", "claude"), ("copilot", "copilot")],
)
def test_each_message_is_given_once(repo, cli, started, agent, hooks):
    """Copilot runs the hooks for Claude Code beside its own, and either set is enough."""
    fix, answers = story.prepare(repo), []
    for call in recorded(agent, "payloads", repo.root):
        payload = json.dumps(call["payload"])
        if story.CORRECTION in payload:
            break
        if call["job"] == "stop" or "originalContent" in payload:
            (repo.root / "headers.py").write_text(story.BEFORE)
        if hooks in (None, call["agent"]):
            answers.append(
                cli("hook", "run", call["agent"], call["job"], stdin=payload.encode()).out
            )
    prompt, read, edit, stop = (json.loads(answer) for answer in answers if answer)
    assert story.CLAIM in str(prompt) and f"fix {fix[:10]}" in str(read)
    assert all(f"removes the fix {fix[:10]}" in str(answer) for answer in (edit, stop))
    key = {"copilot": "additionalContext", "opencode": "context"}.get(agent, "hookSpecificOutput")
    assert all(key in answer for answer in (prompt, read, edit))
    assert ("session", "mine") in started


@pytest.mark.parametrize("agent", PLACES)
def test_a_transcript_is_found_and_followed(repo, memory, home, agent):
    repo.commit("Start", {"headers.py": story.FIXED})
    leave(agent, home, repo.root, until=story.CORRECTION)
    assert memory.sessions_waiting() == 1 and memory.mine_sessions()["candidates"] == []
    assert memory.sessions_waiting() == 0
    leave(agent, home, repo.root)
    [found] = memory.mine_sessions()["candidates"]
    assert (found["quote"], found["files"]) == (story.CORRECTION, ["headers.py"])
    assert memory.decisions()["last_test"] == {"result": "failed", "command": story.TEST_RUN}


def test_another_projects_transcripts_are_left_alone(memory, home, tmp_path):
    for agent in PLACES:
        leave(agent, home, tmp_path / "other")
    assert memory.sessions_waiting() == 0


def test_of_a_database_that_is_named_only_this_projects_sessions_are_read(repo, memory, home):
    file = leave("opencode", home, repo.root, until=story.CORRECTION)
    theirs = json.dumps(recorded("opencode", "rows", home / "other"))
    for start in ("ses_", "msg_", "prt_"):
        theirs = theirs.replace(start, f"{start}x")
    store(file, json.loads(theirs))
    mined = memory.mine_sessions([file])
    assert (mined["sessions"], mined["candidates"]) == (1, [])


def test_a_damaged_database_is_named_and_the_rest_is_mined(repo, cli, home):
    leave("copilot", home, repo.root)
    file = leave("opencode", home, repo.root)
    file.write_bytes(file.read_bytes()[:150])
    mined = cli("session", "mine", "--json", "--dry-run")
    assert "cannot read" in mined.err and "opencode.db" in mined.err
    assert len(mined.json["candidates"]) == 1


def test_whole_documents_are_read_too(repo, memory, tmp_path):
    """Older versions of Gemini CLI write them, and so does `opencode export`."""
    header, *rest = recorded("gemini", "transcript", repo.root)
    chat = header | {"messages": [*{one["id"]: one for one in rest if "id" in one}.values()]}
    session, *rows = recorded("opencode", "rows", repo.root)
    messages = [
        {
            "info": row["data"],
            "parts": [p["data"] for p in rows if p.get("message_id") == row["id"]],
        }
        for row in rows
        if row["table"] == "message"
    ]
    export = {"info": {key: session[key] for key in ("id", "directory")}, "messages": messages}
    for name, document in (("chat.json", chat), ("export.json", export)):
        (tmp_path / name).write_text(json.dumps(document, indent=2), encoding="utf-8-sig")
        [found] = memory.mine_sessions([tmp_path / name], dry_run=True)["candidates"]
        assert (found["quote"], found["files"]) == (story.CORRECTION, ["headers.py"])


def read(agent, records):
    adapter = load_agent(agent).adapter()
    return [event for record in records for event in adapter.read(record)]


def test_codexs_scripts_alone_give_its_edits_and_commands(tmp_path):
    """As in a rollout whose history is not paginated."""
    items = [
        one for one in recorded("codex", "transcript", tmp_path) if one["type"] == "response_item"
    ]
    found = read("codex", [{"type": one["type"], "payload": one["payload"]} for one in items])
    assert [one.path for one in found if isinstance(one, events.EditAttempt)] == ["headers.py"] * 2
    assert story.TEST_RUN in [one.text for one in found if isinstance(one, events.ShellCommand)]
    assert {one.outcome for one in found if isinstance(one, events.ToolResult)} == {"ok"}


@pytest.mark.parametrize(
    "script",
    [
        r'const p = "*** Begin Patch\n*** Update File: tax.py\n@@ def vat():'
        r'\n-\"a\"\n*** End Patch"',
        "// It's a patch.\n"
        "tools.apply_patch(`*** Begin Patch\n*** Update File: tax.py\n@@ def vat():`)",
        "tools.apply_patch(['*** Begin Patch', '*** Update File: tax.py', '@@ def vat():']"
        ".join('\\n'))",
    ],
)
def test_a_patch_is_found_however_a_script_spells_it(script):
    call = {"type": "custom_tool_call", "name": "exec", "call_id": "c", "input": script}
    [edit] = read("codex", [{"type": "response_item", "payload": call}])
    assert (edit.path, edit.hints[0]) == ("tax.py", "vat")


def said(id, **more):
    return {"type": "user.message", "id": id, "data": {"content": id, **more}}


def test_what_copilot_says_of_the_user():
    refusal = {"result": {"kind": "denied-interactively-by-user", "feedback": "Not that."}}
    records = [
        *(said("a"), said("b"), said("c", delivery="steering"), said("x", source="skill-pdf")),
        *(said("x", isAutopilotContinuation=True), said("x") | {"agentId": "helper"}),
        {"type": "permission.completed", "data": refusal},
        {"type": "abort", "data": {"reason": "user_initiated"}},
        {"type": "session.snapshot_rewind", "data": {"upToEventId": "a"}},
    ]
    assert read("copilot", records) == [
        *(events.Prompt("a"), events.Prompt("b"), events.Prompt("c", "mid_turn")),
        *(events.Prompt("Not that.", "rejection"), events.Interrupt(), events.Rollback(2)),
    ]


def test_what_gemini_says_of_the_user():
    typed = {"id": "a", "type": "user", "content": [{"text": "Expanded"}], "displayContent": "/go"}
    refused = {"id": "b", "type": "gemini", "toolCalls": [{"id": "c", "status": "cancelled"}]}
    assert read("gemini", [typed, typed, refused, refused, {"$rewindTo": "a"}]) == [
        *(events.Prompt("/go"), events.Interrupt("rejection"), events.Rollback(1))
    ]
    assert read("gemini", [{"sessionId": "s", "projectHash": "", "kind": "subagent"}, typed]) == []


def test_what_opencode_says_of_the_user():
    error = "The user rejected permission to use this tool with the following feedback: Not that."
    refused = {"part": {"type": "tool", "tool": "edit", "state": {"error": error}}}
    typed = {"role": "user", "part": {"type": "text", "text": "Go."}}
    assert read("opencode", [typed, refused, {"error": "MessageAbortedError"}]) == [
        *(events.Prompt("Go."), events.Prompt("Not that.", "rejection"), events.Interrupt())
    ]
    assert read("opencode", [{"opencode": "s", "parent": "p"}, typed]) == []


@pytest.mark.parametrize("agent", ["copilot", "gemini", "codex"])
@pytest.mark.parametrize("wrong", [None, 7, "text", [[]], {"a": {}}])
def test_a_field_of_the_wrong_type_is_passed_over(tmp_path, agent, wrong):
    def spoiled(value):
        items = value.items() if isinstance(value, dict) else ()
        for key, inner in items:
            yield value | {key: wrong}
            yield from (value | {key: each} for each in spoiled(inner))
        if isinstance(value, list) and value:
            yield from ([each] for each in (wrong, *spoiled(value[0])))

    records = recorded(agent, "transcript", tmp_path)
    found = read(agent, [each for record in records for each in spoiled(record)])
    assert events.Reply(story.REPLIES[0]) in found


@pytest.mark.parametrize("agent", PLACES)
def test_a_forbidden_command_is_refused(repo, memory, cli, agent):
    repo.commit("Start", {"headers.py": story.FIXED})
    rule = memory.add("Run no tests.", kind="decision")["id"]
    memory.approve([rule], check={"forbid_command": [story.TEST_RUN]})
    calls = [c for c in recorded(agent, "payloads", repo.root) if c["job"] == "shell"]
    payloads = [(c["agent"], json.dumps(c["payload"])) for c in calls]
    told = [cli("hook", "run", name, "shell", stdin=text.encode()).out for name, text in payloads]
    assert [rule in answer for answer in told] == [story.TEST_RUN in text for _, text in payloads]
    assert any(told)
