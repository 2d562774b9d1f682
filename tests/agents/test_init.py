"""`init`, and following new commits afterwards."""

import asyncio
import json
import os

import pytest
from mcp import Client

from greplica_git.frontend_memory import CommandMemory
from greplica_git.frontends.mcp_server import build
from greplica_git.ingest import catch_up
from tests.check.program import BEFORE, FIX, FIXED, GUARD, ITS_TEST, TEST, TESTS

REASON = "Cap the size of a reply\n\nWe stop at 4 KB because the gateway drops larger frames."
CAP = {"reply.py": "def cap(reply):\n    return reply[:4096]\n"}


@pytest.fixture(autouse=True)
def parser(repo, started):
    repo.commit("Add a parser", {"headers.py": BEFORE, "tests/test_headers.py": TESTS})


def test_it_ingests_sets_up_and_shows_three_things(repo, cli):
    fix = repo.commit(FIX, {"headers.py": FIXED, "tests/test_headers.py": TESTS + TEST})
    reason = repo.commit(REASON, CAP)
    for n in range(5):
        repo.commit(f"Version {n}", {"wire.py": f"V = {n}\n", "peer.py": f"W = {n}\n"})
    repo.write({"GEMINI.md": "Mine.\n"})

    first = cli("init", "--json").json

    assert (first["agents"], first["commits"], first["follows"]) == (["gemini"], 8, True)
    assert [(one["kind"], one["commit"], one["lines"]) for one in first["learned"]] == [
        *(("fix", fix, [4, 5]), ("reason", reason, [1, 2]), ("coupling", None, None))
    ]
    assert first["learned"][0]["tests"] == [ITS_TEST]
    again = cli("init").out
    assert f"headers.py:4-5, from {fix[:10]}" in again and "gateway drops larger" in again
    assert "5 of the 5 commits to wire.py also changed peer.py." in again
    assert "Already set up: Gemini CLI." in again


def test_with_no_commits_and_no_agent_it_writes_no_file(repo, cli, tmp_path):
    empty = repo.create(tmp_path / "empty")
    outcome = cli("init", cwd=empty.root)
    assert outcome.status == 0 and "Found no agent" in outcome.out
    assert empty.git("status", "--porcelain") == ""
    empty.commit(REASON, CAP)
    assert "gateway" in cli("graph", "why", "reply.py", cwd=empty.root).out


def test_a_command_and_a_tool_answer_with_the_new_commit(repo, memory, cli, started):
    cli("init")
    repo.commit(REASON, CAP)
    assert "gateway" in cli("graph", "context", "cap the reply").out
    repo.commit(
        FIX.replace("Some proxies", "They crash it, because proxies"), {"headers.py": FIXED}
    )

    async def ask():
        async with Client(build(memory.root)) as client:
            return await client.call_tool("context", {"query": "lines that have no colon"})

    assert "Skip lines" in asyncio.run(ask()).structured_content["markdown"] and started == []


def test_a_hook_leaves_it_to_one_other_process(repo, cli, started):
    def prompt():
        cli("hook", "run", "claude", "prompt", stdin=json.dumps({"prompt": "ok"}).encode())

    cli("init")
    prompt()
    assert started == []
    repo.commit(REASON, CAP)
    prompt()
    prompt()
    assert started == [("git", "ingest")]


@pytest.mark.parametrize(("job", "tool"), [("read", "Read"), ("edit", "Edit")])
@pytest.mark.parametrize("is_packed", [False, True])
def test_so_does_a_read_or_an_edit_after_a_pull(repo, cli, started, job, tool, is_packed):
    cut = {"file_path": "headers.py", "old_string": GUARD, "new_string": ""}

    def use():
        payload = json.dumps({"tool_name": tool, "tool_input": cut})
        return cli("hook", "run", "claude", job, stdin=payload.encode()).out

    cli("init")
    use()
    assert started == []
    fix = repo.commit(FIX, {"headers.py": FIXED})
    if is_packed:
        repo.git("pack-refs", "--all")
    use()
    use()
    assert started == [("git", "ingest")]
    cli(*started[0])
    assert fix[:10] in use()


@pytest.mark.parametrize("checkout", ["main", "--detach"])
def test_seeing_that_nothing_is_new_starts_no_git(repo, memory, cli, monkeypatch, checkout):
    cli("init")
    repo.git("checkout", "-q", checkout)
    opened = CommandMemory(memory.root)
    monkeypatch.setenv("PATH", "")
    assert opened.head_to_ingest() is None


def test_a_new_worktree_is_not_taken_to_be_all_new(repo, cli, started, monkeypatch, tmp_path):
    repo.commit()
    cli("init")
    monkeypatch.setattr(catch_up, "MAX_INLINE_COMMITS", 1)
    linked = repo.worktree(tmp_path / "linked", "side")
    linked.commit(REASON, CAP)
    assert "gateway" in cli("graph", "why", "reply.py", cwd=linked.root).out and started == []


def test_many_commits_are_not_waited_for(repo, cli, started, monkeypatch):
    cli("init")
    monkeypatch.setattr(catch_up, "MAX_INLINE_COMMITS", 1)
    repo.commit(REASON, CAP)
    repo.commit()
    outcome = cli("graph", "context", "cap the reply")
    assert "gateway" not in outcome.out and "in the background" in outcome.err
    assert started == [("git", "ingest")]


@pytest.mark.parametrize(
    ("start", "files"),
    [
        (("git", "ingest"), {}),
        (("init",), {".greplica/config.toml": "ingest.follow = false"}),
        (("init",), {".git/rebase-merge/onto": ""}),
    ],
)
def test_when_it_does_not_follow(repo, cli, start, files):
    cli(*start)
    repo.commit(REASON, CAP)
    repo.write(files)
    outcome = cli("graph", "context", "cap the reply")
    assert outcome.status == 0 and "gateway" not in outcome.out


def test_in_a_sandbox_a_write_points_to_the_tool(repo, cli, monkeypatch):
    cli("init")
    repo.commit(REASON, CAP)
    (repo.store / "ledger").write_text("")  # Root can write anywhere, but not under a file.
    assert "MCP" not in cli("claim", "add", "Replies are capped.").err
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    refused = cli("claim", "add", "Replies are capped.")
    assert refused.status == 2 and "use the MCP tool `apply`" in refused.err
