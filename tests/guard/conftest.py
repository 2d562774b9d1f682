"""A small program whose history has one fix, with its test."""

import json

import pytest

from tests.guard.program import BEFORE, FIX, FIXED, TEST, TESTS


@pytest.fixture
def fix(repo, memory):
    """The id of the fix, which is ingested."""
    repo.commit("Add a parser", {"headers.py": BEFORE, "tests/test_headers.py": TESTS})
    commit = repo.commit(FIX, {"headers.py": FIXED, "tests/test_headers.py": TESTS + TEST})
    memory.ingest()
    return commit


@pytest.fixture
def hook(repo, cli, started):
    """Gives the text that the agent gets, which is empty if there is none."""

    def run(agent, job, tool=None, given=None, **payload):
        payload = {"session_id": "one", "cwd": str(repo.root)} | payload
        payload |= {"tool_name": tool, "tool_input": given} if tool else {}
        outcome = cli("hook", "run", agent, job, stdin=json.dumps(payload).encode())
        assert (outcome.status, outcome.err) == (0, "")
        if not outcome.out:
            return ""
        keys = {"stop": "reason"} if agent != "cursor" else {"stop": "followup_message"}
        if job in keys:
            return outcome.json[keys[job]]
        if agent == "cursor":
            return outcome.json["additional_context"]
        return outcome.json["hookSpecificOutput"]["additionalContext"]

    return run
