"""Running a hook as an agent would."""

import json

import pytest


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
        answer = outcome.json["hookSpecificOutput"]
        return answer["permissionDecisionReason" if job == "shell" else "additionalContext"]

    return run
