"""Eight writers, readers, the MCP server and the watcher share one store."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from mcp import Client, StdioServerParameters

from tests.repos import claim, proposal

READS = [("graph", "context", "text of claims"), ("graph", "read"), ("graph", "audit", "anchors")]


def test_no_lock_error_reaches_anyone(repo, memory, process, soak):
    rounds = range(12 if soak else 2)
    repo.commit("Start", {"a.py": "def f():\n    return 1\n"})
    # An audit may come before any writer, and it warns of a memory that is empty.
    memory.apply(proposal(claim("first", "a.py#f")))

    def write(name):
        documents = [json.dumps(proposal(claim(f"{name}.{n}", "a.py#f"))) for n in rounds]
        return [process("proposal", "apply", "-", stdin=text) for text in documents]

    def read(words):
        return [process(*words) for _ in rounds]

    def commit():
        for n in rounds:
            repo.commit(f"Add note {n}", {f"notes/{n}.md": "# Note\n"})
            yield process("git", "ingest", "--json")

    async def agent():
        server = StdioServerParameters(
            command=sys.executable,
            args=["-m", "greplica_git", "mcp"],
            cwd=repo.root,
            env=os.environ,
        )
        async with Client(server) as client:
            calls = [("apply", {"proposal": proposal(claim(f"mcp.{n}"))}) for n in rounds]
            calls += [("context", {"query": "text of claims"}) for _ in rounds]
            return await asyncio.gather(*(client.call_tool(*call) for call in calls))

    log = process("git", "watch", "--daemon", "--ingest", "--interval", "0.1", "--json").json["log"]
    try:
        with ThreadPoolExecutor(13) as pool:
            runs = [pool.submit(write, f"w{k}") for k in range(8)]
            runs += [*(pool.submit(read, words) for words in READS), pool.submit(list, commit())]
            answers = asyncio.run(agent())
    finally:
        assert process("git", "watch", "--stop").status == 0
    outcomes = [outcome for run in runs for outcome in run.result()]
    assert {(outcome.status, outcome.err) for outcome in outcomes} == {(0, "")}
    assert not any(answer.is_error for answer in answers)
    with open(log) as lines:
        assert "failed" not in lines.read()
    writers = [*(f"w{k}" for k in range(8)), "mcp"]
    stored = {found["id"] for found in memory.read()["claims"]}
    assert stored == {"first"} | {f"{name}.{n}" for name in writers for n in rounds}
