import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from greplica_git.agents import guide
from greplica_git.frontends.mcp_server import MAX_LIST_ITEMS, build
from tests.decisions.decided import CODE, decide
from tests.decisions.transcripts.transcripts import Claude
from tests.repos import claim, proposal

CENTS = claim("c.cents", "pay.py#refund", text="Refunds are stored in cents.")


@pytest.fixture(autouse=True)
def code(repo):
    repo.commit("Start", CODE)


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


def test_an_agents_task_beside_a_watcher_and_the_command_line(repo, memory, cli, process, tmp_path):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "greplica_git", "mcp"],
        cwd=tmp_path,
        env=os.environ | {"CLAUDE_PROJECT_DIR": str(repo.root)},
    )

    async def work():
        async with Client(server) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names == {
                *("context", "why", "coupled", "recall", "check", "risk", "impact", "query"),
                *("audit", "validate", "apply", "repair", "remember", "search"),
            }
            assert json.loads(await call(client, "validate", proposal=proposal(CENTS)))["valid"]
            await asyncio.gather(
                asyncio.to_thread(process, "claim", "add", "Logs go to stdout."),
                call(client, "apply", proposal=proposal(CENTS)),
                *(call(client, "apply", proposal=proposal(claim(f"c.{n}"))) for n in range(3)),
                *(call(client, "context", query="refunds") for _ in range(3)),
            )
            assert "Logs go to stdout." in await call(client, "context", query="logs stdout")
            assert CENTS["text"] in await call(client, "why", target="pay.py#refund")
            assert json.loads(await call(client, "coupled", files=["pay.py"]))["partners"] == []

            repo.edit("pay.py", "-cents", "0 - cents")
            assert "c.cents" in await call(client, "risk")
            assert "c.cents" in await call(client, "check")
            repo.commit()
            (finding,) = json.loads(await call(client, "audit"))["stale"]
            assert finding["claim_id"] == "c.cents" and "0 - cents" in finding["diff"]
            await call(client, "repair", action="confirm", id="c.cents")

    assert cli("git", "watch", "--daemon", "--interval", 0.1).status == 0
    try:
        asyncio.run(work())
        assert cli("git", "watch", "--status", "--json").json["running"]
    finally:
        cli("git", "watch", "--stop")
    assert len(memory.read()["claims"]) == 5 and memory.audit()["stale"] == []
    assert memory.show("c.cents")["history"][-1]["by"] == "agent"


def test_an_agent_cannot_rule_or_pass_for_a_person(repo, memory):
    decide(repo, "d.guess", "Assume euros.", silent=True)
    decide(repo, "d.floats", "Use floats for refunds.")
    memory.reject(["d.floats"], note="They round.")

    async def work():
        async with Client(build(memory.root)) as client:
            for origin in ("person", "session", "mined"):
                posing = proposal(claim("d.mine", kind="decision", origin=origin))
                assert "origin" in await call(client, "apply", proposal=posing, fails=True)
            await call(client, "repair", action="approve", id="d.guess", fails=True)
            assert "person" in await call(
                client, "repair", action="retire", id="d.guess", fails=True
            )
            await call(client, "repair", action="confirm", id="d.guess")
            (ruled,) = json.loads(await call(client, "recall", term="refunds"))["decisions"]
            assert (ruled["status"], ruled["ruling"]["note"]) == ("rejected", "They round.")

    asyncio.run(work())
    assert not memory.gate()["passed"] and memory.read()["claims"] == []


def test_errors_reach_the_agent_and_long_lists_are_cut(memory):
    broken = proposal(*(claim(f"c.{n}", "pay.py#refnud") for n in range(MAX_LIST_ITEMS + 2)))

    async def work():
        async with Client(build(memory.root)) as client:
            report = json.loads(await call(client, "validate", proposal=broken))
            assert (len(report["errors"]), report["errors_left_out"]) == (MAX_LIST_ITEMS, 2)
            assert "did you mean refund" in await call(client, "apply", proposal=broken, fails=True)
            assert "no claim" in await call(client, "repair", action="retire", id="x", fails=True)

    asyncio.run(work())


def test_remember_needs_the_users_words_and_then_a_person(repo, memory, home):
    Claude(repo.root).user("ugh, stop flipping the sign there").install(home)
    rule = {"rule": "A refund is a positive amount.", "anchors": ["pay.py#refund"]}

    async def work():
        async with Client(build(memory.root)) as client:
            refused = await call(client, "remember", fails=True, quote="keep it positive", **rule)
            assert "did not type" in refused
            return json.loads(
                await call(client, "remember", quote="stop flipping the sign", **rule)
            )

    assert asyncio.run(work())["status"] == "pending"
    assert [one["what"] for one in memory.decisions()["decisions"]] == [rule["rule"]]


def test_tools_are_typed_and_say_whether_they_write(memory):
    async def work():
        async with Client(build(memory.root)) as client:
            assert client.instructions == guide.text()
            assert len(guide.text()) <= 2048  # Claude Code cuts instructions there.
            tools = (await client.list_tools()).tools
            assert all(tool.output_schema["required"] and tool.description for tool in tools)
            assert all("served_in" not in tool.input_schema["properties"] for tool in tools)
            writers = {tool.name for tool in tools if not tool.annotations.read_only_hint}
            assert {"apply", "repair"} <= writers and writers.isdisjoint({"context", "why", "risk"})
            stored = await client.call_tool("apply", {"proposal": proposal(CENTS)})
            assert stored.structured_content == json.loads(stored.content[0].text)
            told = await client.call_tool("why", {"target": "pay.py"})
            assert told.structured_content == {"markdown": told.content[0].text}
        copilot = Implementation(name="copilot-cli", version="1")
        async with Client(build(memory.root), client_info=copilot) as client:
            once = await client.call_tool("why", {"target": "pay.py"})
            assert (once.content, once.structured_content) == ([], told.structured_content)

    asyncio.run(work())
