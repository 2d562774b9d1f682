"""A repository with one fix, and what users and agents do in it."""

import asyncio
import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from mcp import Client

from greplica_git import Memory
from greplica_git.frontends.mcp_server import build
from tests.decisions.transcripts.transcripts import Claude
from tests.repos import holding

CLIENT, SEND = "app/client.py", "app/client.py#send"
GUARD = (
    "    if session.closed or session.expired():\n"
    '        raise ConnectionError("the session has ended")\n'
)
FIXED = (
    f"def send(request, session):\n{GUARD}"
    "    body = request.encode()\n    reply = session.post(body)\n    return reply.status\n"
)
UNFIXED = FIXED.replace(GUARD, "")
FIX = "Fix a crash when sending on a closed session"
NEVER = "From now on never retry payment posts in app/client.py."
PRIVATE = "Remember this: never bill Acme for work on app/client.py, because of their lawsuit."
CHOICE = "Let's use pickle for the Acme queue because it is quicker."  # It stays staged.


def start(repo, fix=FIX):
    repo.commit("Add the payment client", {CLIENT: UNFIXED})
    repo.commit(fix, {CLIENT: FIXED})


def say(where, *messages, session="s1", days_ago=0):
    """Leave a transcript where the agent would."""
    talk = Claude(where.root, session).user("Tidy the client.").edit(CLIENT)
    for message in messages:
        talk.user(message).say("Very well.")
    then = datetime.now(UTC) - timedelta(days=days_ago)
    for record in talk.records if days_ago else ():
        record["timestamp"] = then.isoformat()
    path = talk.install(Path.home())
    if days_ago:
        os.utime(path, (then.timestamp(),) * 2)
    return path


def decided(where, *messages, **options):
    """The id of the claim that each message becomes."""
    say(where, *messages, **options)
    ids = Memory(where.root).mine_sessions()["promoted"]
    assert len(ids) == len(messages)
    return ids


def approved(where, message=NEVER, **options):
    (id,) = decided(where, message)
    Memory(where.root).approve([id], **options)
    Memory(where.root).sync()
    return id


def status(where, id):
    return Memory(where.root).show(id)["status"]


def served(where):
    return [claim["text"] for claim in Memory(where.root).read()["claims"]]


def is_shared(where, words):
    return bool(holding(where.root / ".greplica", words))


def cloned_again(origin, clone, *options):
    shutil.rmtree(clone.root)
    return origin.clone(clone.root, *options)


def users_settings(text):
    file = Path.home() / ".config/greplica-git/config.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def tool(folder, name, **arguments):
    """One call of an MCP tool: whether it failed, and all that it gave."""

    async def call():
        async with Client(build(folder)) as client:
            return await client.call_tool(name, arguments)

    result = asyncio.run(call())
    return result.is_error, f"{result.content[0].text} {result.structured_content}"


def hook(cli, where, job, session="one", file=CLIENT, prompt="How are payment posts sent?"):
    """What a hook of Claude Code adds."""
    edit = {"old_string": "o", "new_string": "0", "replace_all": True} if job == "edit" else {}
    payload = {"session_id": session, "cwd": str(where.root), "prompt": prompt}
    payload["tool_input"] = {"file_path": str(where.root / file), **edit}
    outcome = cli("hook", "run", "claude", job, stdin=json.dumps(payload).encode())
    assert (outcome.status, outcome.err) == (0, "")
    return outcome.out
