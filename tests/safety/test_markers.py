"""A marker in an ignored file, in an unshared transcript and in a forgotten claim stays put.

Every command, hook and MCP tool is run, in an order that a seed chooses.
"""

import json
import random
import shlex
import tempfile
from pathlib import Path

from greplica_git import Memory
from greplica_git.frontends.cli.app import COMMANDS
from greplica_git.frontends.mcp_server import McpTools
from tests.decisions.transcripts.transcripts import Claude
from tests.repos import claim, holding, proposal
from tests.safety.payments import CHOICE, CLIENT, NEVER, SEND, UNFIXED, decided, hook, say, tool

IGNORED = ("local.env", "app/local.py")
# They wait for a client, download, or would end the test's own memory.
NOT_IN_THE_TOUR = {"mcp", "model install", "reset"}
# The user's own view of what was mined. Nobody else gets these.
OWN = ("review --list", "session mine")


def commands(ids, pages):
    on_env, on_code, rule = ids
    places = [*IGNORED, "app/local.py#connect", "app/local.py:1-2", SEND, "app"]
    new = shlex.quote(str(pages.parent / "proposal.json"))
    return [
        *("git ingest", "git ingest --full --dry-run", "git watch --once", "git coupled local.env"),
        *("check", "check --md", "check --run", "graph audit fixes --run"),
        *("git risk", "git risk --md", "report", "report --md", "gate", "doctor", "sync"),
        *(f"graph {ask} {place}" for ask in ("why", "impact") for place in places),
        *("graph context 'mail host connect bill queue local.env'", "recall bill mail retry"),
        *("git search 'mail host bill' --diff", "git search 'mail host connect' --suspects"),
        "graph query 'MATCH (n) RETURN n'",
        *("graph read", "graph log", "graph rebuild", f"graph export {pages}/export"),
        *(f"graph view --no-open --out {pages}/view.html", "graph view --no-open"),
        *(f"board --no-open --out {pages}/board.html", f"review --html {pages}/review.html"),
        *(f"proposal validate {new}", f"proposal apply {new}", "proposal schema"),
        *("graph audit anchors --diff --all", "graph audit docs", "graph audit docs local.env"),
        "claim add 'Mail has a host.' --anchor local.env --anchor app/local.py#connect",
        *(f"claim show {on_env}", f"claim show {on_code}", f"claim confirm {on_env}"),
        *(f"claim reanchor {on_code} app/local.py", "claim retire c.new", "claim forget c.new"),
        *("session mine", "session mine --dry-run", "review --list --ruled"),
        *("review --list --staged", f"review approve {on_env} --anchor local.env"),
        *(f"review {ruling} {rule}" for ruling in ("approve", "reject", "withdraw", "undo")),
        *("init --agent claude", "hook install --agent codex", "hook uninstall --agent codex"),
        *("share repo", "share local", "model remove"),
    ]


def calls(ids):
    anchored = proposal(claim("c.agents", *IGNORED))
    return [
        ("context", {"query": "mail host connect bill queue local.env"}),
        *((name, {"target": file}) for name in ("why", "impact") for file in IGNORED),
        ("query", {"cypher": "MATCH (n) RETURN n"}),
        ("search", {"query": "mail host connect bill", "suspects": True, "diff": True}),
        ("coupled", {"files": [*IGNORED]}),
        ("recall", {"term": "bill mail"}),
        *((name, {}) for name in ("check", "risk", "audit")),
        *((name, {"proposal": anchored}) for name in ("validate", "apply")),
        ("repair", {"action": "confirm", "id": ids[1]}),
        ("remember", {"rule": "Post once.", "quote": "never retry payment posts"}),
    ]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(1, 15 if metafunc.config.getoption("--soak") else 2))


def test_no_marker_is_where_it_does_not_belong(repo, cli, home, tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    # Like words, so that redaction does not take them for secrets.
    in_file, in_talk, forgotten = (
        "".join(chance.choice("bdgklmnprst") + chance.choice("aeiou") for _ in range(5))
        for _ in range(3)
    )
    pages, memory = tmp_path / "pages", Memory(repo.root)
    monkeypatch.setattr(tempfile, "tempdir", str(pages))
    pages.mkdir()
    (tmp_path / "proposal.json").write_text(json.dumps(proposal(claim("c.new", *IGNORED))))

    def edit_ignored(n):
        code = f'{in_file} = "{in_file}.{n}"  # Always {in_file}, because no other works.\n'
        code += f"def connect():\n    return dial({in_file})\n"
        repo.write({"local.env": f"MAIL_HOST={in_file}.{n}\n", "app/local.py": code})

    repo.commit("Ignore local settings", {".gitignore": "local.*\n"})
    edit_ignored(0)
    memory.share("repo")
    talk = Claude(repo.root, "mail").user("Set up mail.").edit("local.env", in_file)
    talk.user("No, never edit local.env, because it holds the logins.")
    talk.edit("local.env", f"MAIL_HOST={in_file}").install(home)
    ids = [*memory.mine_sessions()["promoted"]]
    ids.append(memory.add("It dials.", anchors=["app/local.py#connect"])["id"])
    secret = f"Remember this: never bill {forgotten} for work on {CLIENT}, because it is free."
    gone, rule = decided(repo, secret, NEVER)
    memory.approve([gone])
    memory.sync()
    memory.read()
    say(repo, CHOICE.replace("Acme", in_talk), session="staged")
    earlier = f"Remember this: always copy {in_talk} on each invoice, because they audit us."
    decided(repo, earlier, session="earlier", days_ago=9)
    assert holding(repo.root / ".greplica", forgotten) and holding(repo.store, in_talk)
    assert cli("claim", "forget", gone).status == 0
    repo.write({CLIENT: UNFIXED})

    lines, tools = commands([*ids, rule], pages), calls(ids)
    untried = {name for name in COMMANDS if not any(line.startswith(name) for line in lines)}
    assert untried == NOT_IN_THE_TOUR
    assert {name for name, _ in tools} == {name for name in dir(McpTools) if name[0] != "_"}
    hooks = [
        (job, file) for job in ("prompt", "read", "edit", "stop") for file in (*IGNORED, CLIENT)
    ]
    steps = [*lines, *(f"{line} --json" for line in lines), *map(list, tools), *hooks]
    chance.shuffle(steps)
    seen_by_user, failed = "", []
    for number, step in enumerate(steps, 1):
        edit_ignored(number)
        if isinstance(step, str):
            outcome = cli(*shlex.split(step))
            said = outcome.out + outcome.err
            failed += [step] * (outcome.status == 2)
        elif isinstance(step, list):
            said = tool(repo.root, step[0], **step[1])[1]
        else:
            said = hook(
                cli, repo, step[0], str(number), step[1], "Which host does mail connect to?"
            )
        if isinstance(step, str) and step.startswith(OWN):
            seen_by_user, said = seen_by_user + said, said.replace(in_talk, "")
        assert [marker for marker in (in_file, in_talk, forgotten) if marker in said] == [], step
        assert holding(repo.root / ".greplica", in_talk) == set(), step
        for marker in (in_file, forgotten):
            assert holding(repo.store, marker) | holding(repo.root / ".greplica", marker) == set()
    assert in_talk in seen_by_user and len(failed) < len(lines) // 3, failed

    own = holding(home, in_file) | holding(home, forgotten)
    assert own == {".claude"} and holding(Path(repo.root), in_file) == {"app", "local.env"}
    assert holding(repo.root, in_talk) == {".git"} and holding(repo.root, forgotten) == set()
    assert not any(holding(pages, marker) for marker in (in_file, in_talk, forgotten))
    assert "view.html" not in holding(repo.store, in_talk)
