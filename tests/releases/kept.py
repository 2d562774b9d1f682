"""What is kept of a release in `fixtures/releases/`, and how a program is asked the same again.

Nothing here knows more of greplica-git than a user's program does.
"""

import asyncio
import contextlib
import inspect
import io
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

from tests.decisions.transcripts.transcripts import Claude
from tests.repos import Sandbox

RELEASES = Path(__file__).parents[2] / "fixtures" / "releases"
PROGRAM = [sys.executable, "-P", "-m", "greplica_git"]
BASE = "<base>"  # Stands for the folder that holds the repository and the transcripts.
AGENTS_FOLDER = "/projects/courier"  # Where the transcripts say that the agent worked.
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}


def restore(release, base):
    """Put a release's repository, store and transcripts under `base`."""
    repo = Sandbox.create(base / "repo")
    repo.git("fast-import", "--quiet", stdin=(release / "repo.fi").read_bytes())
    repo.git("reset", "-q", "--hard")
    repo.clock = int(repo.git("log", "-1", "--format=%ct"))
    shutil.copytree(release / "transcripts", base / "transcripts")
    shutil.copytree(release / "store", repo.store)
    for dump in repo.store.glob("*.sql"):
        with contextlib.closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as db:
            db.executescript(dump.read_text().replace(BASE, base.as_posix()))
        dump.unlink()
    return repo


def programs(base):
    """A PATH with git, this program, and stand-ins for the agents that find nothing to distill."""
    folder = base / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    scripts = dict.fromkeys(("claude", "codex"), """echo '{"decisions": []}'""")
    for name, line in (scripts | {"greplica-git": f'exec {shlex.join(PROGRAM)} "$@"'}).items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    return str(folder)


def run(repo, line, stdin=""):
    """A command line's exit status, stdout and stderr. It runs in this process, which is quick."""
    from greplica_git.frontends.cli.main import main

    out, err, before = io.StringIO(), io.StringIO(), sys.stdin
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()))
    try:
        with (
            contextlib.chdir(repo.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            status = main(shlex.split(line))
    except SystemExit as end:
        status = end.code
    finally:
        sys.stdin = before
    return status, out.getvalue(), err.getvalue()


def ask(repo, line):
    status, out, err = run(repo, f"{line} --json")
    assert status in (0, 1), err
    return json.loads(out)


def take(repo, step):
    """Do one step of a tour. Gives its exit status, and the shape of any JSON."""
    from greplica_git import Memory

    repo.write(step.get("write", {}))
    if "call" in step:
        return {"shape": shape(getattr(Memory(repo.root), step["call"])())}
    status, out, _ = run(repo, step["run"], step.get("stdin", ""))
    if "--json" not in step["run"] or status == 2:
        return {"status": status}
    return {"status": status, "shape": shape(json.loads(out), step.get("depth", 20))}


def shape(document, depth=20):
    """The JSON types at each path, such as {".stale[].now": "null object"}."""
    found = {}

    def visit(value, path, left):
        found.setdefault(path or ".", set()).add(_TYPES.get(type(value), "number"))
        if left and isinstance(value, dict):
            for key, item in value.items():
                visit(item, f"{path}.{key}", left - 1)
        elif left and isinstance(value, list):
            for item in value:
                visit(item, f"{path}[]", left - 1)

    visit(json.loads(json.dumps(document)), "", depth)
    return {path: " ".join(sorted(types)) for path, types in sorted(found.items())}


def flags(repo, command):
    """Those that a command's help lists, without any that its prose only mentions."""
    status, out, err = run(repo, f"{command} --help")
    assert status == 0, err
    listed = re.findall(r"(?m)^[ │|*]+(-.*)", re.sub(r"\x1b\[[\d;]*m", "", out))
    heads = (re.match(r"(?:--?[A-Za-z][\w-]*[, ]*)*", line)[0] for line in listed)
    return sorted({flag for head in heads for flag in re.split("[, ]+", head) if flag})


def hook(repo, command, payload):
    """The exit status of a hook's command, and the shape of its answer."""
    for attempt in range(8):  # A hook gives up after a few seconds, as on a busy machine.
        sent = payload | {"cwd": str(repo.root), "session_id": f"{command} {attempt}"}
        done = subprocess.run(
            shlex.split(command), cwd=repo.root, input=json.dumps(sent).encode(), stdout=-1
        )
        if done.stdout or done.returncode or command.endswith(" stop"):
            break
    return {"status": done.returncode, "shape": shape(json.loads(done.stdout or "null"))}


def serve(repo, calls):
    """The MCP server's tools with their parameters, and the shape of each call's answer."""
    from mcp import Client, StdioServerParameters

    for quote in filter(None, (call["arguments"].get("quote") for call in calls)):
        Claude(repo.root).user(quote).install(Path.home())

    async def talk():
        server = StdioServerParameters(
            command="greplica-git", args=["mcp"], cwd=repo.root, env=dict(os.environ)
        )
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            return tools, [await client.call_tool(c["tool"], c["arguments"]) for c in calls]

    tools, results = asyncio.run(talk())
    texts = [result.content[0].text for result in results]
    assert not any(result.is_error for result in results), texts
    shapes = [shape(json.loads(text) if text.startswith("{") else text) for text in texts]
    return {tool.name: _parameters(tool.input_schema) for tool in tools}, shapes


def _parameters(schema):
    """What each parameter accepts, and whether it may be left out."""
    found = {}
    for name, one in schema["properties"].items():
        accepted = [] if name in schema.get("required", ()) else ["absent"]
        for option in one.get("anyOf", [one]):
            accepted += option.get("enum", [option.get("type")])
        found[name] = accepted
    return found


def methods():
    """The parameters of `Memory` and of its public methods."""
    from greplica_git import Memory

    def described(parameter):
        default = {} if parameter.default is parameter.empty else {"default": parameter.default}
        return {"name": parameter.name, "kind": parameter.kind.name} | default

    names = [name for name in dir(Memory) if name == "__init__" or not name.startswith("_")]
    found = {
        name: [described(one) for one in inspect.signature(member).parameters.values()]
        for name in names
        if callable(member := getattr(Memory, name))
    }
    return json.loads(json.dumps(found))
