"""Keep a release's store and public surface as fixtures, which are then never edited.

    RELEASE_VENV/bin/python tests/releases/record.py VERSION

The interpreter's own greplica-git does all the work. First add what is new in the release to
`fill`, `tour`, `CALLS` and `SETTINGS`: a command, flag, tool or setting that they lack stops this.
"""

import json
import os
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))  # Last, so that the installed release is found.

from tests.decisions.transcripts.transcripts import Claude, Codex
from tests.releases import kept
from tests.releases.kept import ask
from tests.repos import Sandbox, claim, proposal

OUTBOX, SENDING = "src/courier/outbox.py", "src/courier/sending.py"
LABELS, ROUTES = "src/courier/labels.py", "src/courier/routes.py"
STAMP = "def stamp(message):\n    return message.id.hex()\n"
ROUTE = "def route(message):\n    return message.to.lower()\n"
STORED = ("ledger", "mined", "audits", "sync-targets")
SAID = {
    "approved": "No, don't log message bodies, log only their ids, because bodies are private.",
    "rejected": "No, always deliver through threads instead of a loop.",
    "retired": "No, never use floats for the pause, keep whole seconds.",
    "unreviewed": "No, never reorder the outbox by priority.",
    "reworded": "No, never retry a bounced message.",
    "withdrawn": "No, always flush after each message.",
    "undone": "No, never batch deliveries by host.",
    "replaced": "No, always send the oldest message first.",
}
STAGED = {
    "held": "Let's use UTC for the stamps because hosts differ.",
    "dismissed": "Let's use tabs for the labels because they are narrower.",
}
SETTINGS = {
    "share.mode": "local",
    "ingest.max_commits": 50,
    "ingest.exclude": ["/legacy/"],
    "ingest.follow": False,
    "context.budget": 900,
    "guard.on_stop": False,
    "decisions.session_mining": True,
    "decisions.distill_command": ["claude"],
    "github.hosts": ["git.example.com"],
}
EDIT = {"tool_name": "Edit", "tool_input": {"file_path": OUTBOX}}
EDIT["tool_input"] |= {"old_string": "pop(0)", "new_string": "pop()"}
READ = {"tool_name": "Read", "tool_input": {"file_path": OUTBOX}}
PROMPT = {"prompt": "Which message does the outbox take first?"}
PAYLOADS = {"prompt": PROMPT, "read": READ, "edit": EDIT}
NEW = proposal(claim("c.new", f"{OUTBOX}#Outbox.put"))
CALLS = [
    ("context", {"query": "take a message from the outbox", "budget": 500}),
    ("why", {"target": f"{OUTBOX}#take", "budget": 500}),
    ("impact", {"target": f"{OUTBOX}#take", "depth": 2}),
    ("query", {"cypher": "MATCH (c:Claim) RETURN c.id"}),
    ("coupled", {"files": [OUTBOX]}),
    ("recall", {"term": "bodies"}),
    ("risk", {"range": "HEAD~2..HEAD"}),
    ("audit", {"authored": True, "since": "HEAD~2"}),
    ("validate", {"proposal": NEW}),
    ("apply", {"proposal": NEW}),
    ("repair", {"action": "confirm", "id": "c.stale", "note": "Still so."}),
    ("repair", {"action": "reanchor", "id": "c.new", "anchors": [OUTBOX]}),
    ("repair", {"action": "retire", "id": "c.new"}),
    ("remember", {"rule": "Drain the outbox.", "quote": "drain it at exit", "anchors": [OUTBOX]}),
]


def fill(base):
    """A repository whose memory has one of everything. Gives it, and the ids of some claims."""
    repo = Sandbox.create(base / "repo")
    repo.git("fast-import", stdin=(kept.RELEASES.parent / "repos/courier.fi").read_bytes())
    repo.git("reset", "-q", "--hard")
    repo.clock += 36_000
    repo.commit("Add labels and routes", {LABELS: STAMP, ROUTES: ROUTE})
    for size in range(10):
        repo.edit(OUTBOX, "class Outbox:\n", f"class Outbox:\n    SIZE_{size} = {size}\n")
        repo.commit(f"Size {size}", {"src/courier/sizes.py": f"LARGEST = {size}\n"})
    ask(repo, "git ingest")
    ids = {"mined": next(c["id"] for c in ask(repo, "graph read")["claims"] if "dou" in c["text"])}
    ask(repo, f"claim retire {ids['mined']} --note 'The transport does this now.'")

    _apply(repo, claim("c.old", f"{OUTBOX}#take"), claim("c.confirmed", f"{SENDING}#deliver"))
    _apply(
        repo,
        claim("c.superseding", f"{OUTBOX}#take", supersedes="c.old", about=["box", "sending"]),
        claim("c.reanchored", f"{ROUTES}#route"),
        claim("c.stale", f"{OUTBOX}#Outbox.__init__"),
        claim("c.moved", f"{LABELS}#stamp"),
        claim("c.folder", "src/courier"),
        components=[{"id": "box", "name": "Outbox", "code_anchor": OUTBOX}],
        flows=[{"id": "sending", "name": "Sending", "touches": "box"}],
    )
    ask(repo, "share repo")
    for name, words in SAID.items():
        talk = Claude(kept.AGENTS_FOLDER, name).user("Send faster.").edit(SENDING).user(words)
        [ids[name]] = _mine(repo, talk.run("pytest -q", 1))
    talk = Codex(kept.AGENTS_FOLDER, "guess", git={"branch": "main"}).user("Add a timeout.")
    [ids["pending"]] = _mine(repo, talk.say("I'll assume the timeout is in seconds.").edit(SENDING))
    talk = Claude(kept.AGENTS_FOLDER, "choice").user("Keep the outbox.").edit(OUTBOX)
    assert not _mine(repo, talk.user("Let's use SQLite for the outbox because it needs no server."))
    for name, words in STAGED.items():
        assert not _mine(repo, Claude(kept.AGENTS_FOLDER, name).edit(SENDING).user(words))
        [one] = ask(repo, f"review --list --staged --search '{words[6:20]}'")["decisions"]
        ruled = ask(repo, f"review {'approve' if name == 'held' else 'reject'} {one['id']}")
        ids |= {name: ruled["decisions"][0]["id"]} if name == "held" else {}

    repo.edit(SENDING, "message.body)", "message.body, flush=True)")
    repo.edit(ROUTES, "def route", "def address")
    repo.commit("Tidy", {LABELS: None, "src/courier/stamps.py": STAMP})
    ask(repo, "claim confirm c.confirmed --note 'Flushing changes nothing.'")
    ask(repo, f"claim reanchor c.reanchored '{ROUTES}#address'")
    ask(repo, f"review approve {ids['approved']} --note Agreed.")
    ask(repo, f"review reject {ids['rejected']} --note 'One loop is enough.'")
    ask(repo, f"claim retire {ids['retired']}")
    ask(repo, f"review approve {ids['reworded']} --text 'Drop what bounces.' --anchor {SENDING}")
    ask(repo, f"review approve {ids['withdrawn']} {ids['undone']} {ids['replaced']} --everywhere")
    ask(repo, f"review withdraw {ids['withdrawn']} --note 'The transport flushes.'")
    ask(repo, f"review undo {ids['undone']}")
    ask(repo, f"claim add 'The newest message goes first.' --supersedes {ids['replaced']}")
    ask(repo, "sync --target AGENTS.md")
    ask(repo, "sync --target docs/rules.md")
    ask(repo, "hook install --agent claude --agent codex --agent cursor")
    repo.commit("Share")
    # A teammate's claim is in the shared files alone.
    teammate = repo.clone(base / "teammate")
    _apply(teammate, claim("c.teammates", f"{OUTBOX}#put"))
    shutil.copytree(teammate.root / ".greplica", repo.root / ".greplica", dirs_exist_ok=True)
    repo.edit(OUTBOX, "self.waiting = []", "self.waiting = deque()")
    repo.commit("Tidy")
    ask(repo, "git ingest")
    ask(repo, "graph audit anchors")
    return repo, ids


def _apply(repo, *claims, **others):
    document = json.dumps(proposal(*claims, **others))
    status, *said = kept.run(repo, "proposal apply -", document)
    assert status == 0, said


def _mine(repo, talk):
    path = talk.save(repo.root.parent / "transcripts" / f"{talk.session}.jsonl")
    return ask(repo, f"session mine --from {path}")["promoted"]


def questions(ids):
    """Commands whose answers are what is stored."""
    shown = [*ids.values(), "c.old", "c.confirmed", "c.reanchored", "c.stale", "c.teammates"]
    return [
        *("graph read", "graph log", "review --list --ruled", "recall bodies", "recall threads"),
        "review --list --staged --ruled",
        *(f"claim show {id}" for id in shown),
        *("gate", "graph audit anchors", "sync"),
    ]


def tour(ids):
    """Steps that use every command and flag, in an order that gives each something to say."""
    good, bad = json.dumps(NEW), json.dumps(proposal(claim("c.bad", "nowhere.py")))
    kinds = ("fact", "requirement", "decision", "task", "question", "risk", "insight")
    tangled = "def take(n):\n" + "".join(f"    if n == {n}:\n        go()\n" for n in range(30))
    mine = "session mine --from ../transcripts/choice.jsonl"
    again = Claude(kept.AGENTS_FOLDER, "again").edit(OUTBOX).user("No, never drop a message.")
    steps = [
        *("--version", "--help", "-h", "graph", "graph --help", "graph read -h", "nonsense"),
        *("graph read --nonsense", "graph why", "claim show c.nothing", "git ingest --max-age x"),
        *("--json -C src graph log", "graph -C src log --json", "graph log --json -Csrc"),
        *("graph read --json", "graph rebuild --json", "graph export ../pages --json"),
        "graph context oldest message first --limit 20 --budget 3000 --json",
        f"graph why {OUTBOX} --limit=20 --budget 3000 --json",
        f"graph why '{OUTBOX}#Outbox.take' --json",
        f"graph why {OUTBOX}:1-20 --json",
        f"graph impact '{OUTBOX}#Outbox.take' --depth 2 --limit 5 --json",
        "graph query 'MATCH (c:Claim) RETURN c.id' --json",
        "graph audit docs . --since HEAD~3 --json",
        "graph audit anchors --json",
        "graph audit anchors --authored --since HEAD~3 --diff --all --json",
        "graph audit anchors --since HEAD",
        "graph view --out ../view.html --no-open --json",
        "board . .. --out ../board.html --no-open --json",
        f"git coupled {OUTBOX} {SENDING} --limit 3 --json",
        *("git risk HEAD~3..HEAD --json", "git risk HEAD~12..HEAD --md --fail-above 0"),
        "git risk HEAD~3..HEAD --fail-undone",
        *("git risk --json", "git watch --status --json", "git watch --stop --json"),
        "git watch --once --ingest --interval 1 --anchor-threshold 0 --json",
        *("git watch --daemon --json", "git watch --status --json", "git watch --stop --json"),
        "git ingest --full --dry-run --json",
        "git ingest --full --max-commits 100 --max-age 90000 --json",
        "git ingest --prs --github-token none",  # There is no remote to call.
        *("claim show c.stale --json", "claim show c.old --json"),
        *(f"claim show {ids[name]} --json" for name in ("approved", "mined")),
        *("gate --json", "gate --branch main", "report --json", "report --md"),
        *("review --list --json", "review --ruled --branch main --limit 20 --json"),
        *("review --html ../review.html --no-open --json", "review --term"),
        f"review approve {ids['pending']} {ids['unreviewed']} --note Fine. --json",
        f"review reject {ids['pending']} {ids['unreviewed']} --note No. --json",
        "review --list --staged --search SQLite --json",
        f"review approve {ids['undone']} --text 'Send one by one.' --anchor {SENDING} --json",
        f"review approve {ids['undone']} --everywhere --json",
        f"review withdraw {ids['undone']} --note Over. --json",
        f"review undo {ids['undone']} --json",
        *("gate --json", "recall message bodies --json", "sync --target RULES.md --json"),
        {"run": "session mine --from ../again.jsonl --dry-run --json"}
        | {"write": {"../again.jsonl": again.data().decode()}},
        f"{mine} --from ../again.jsonl --json",
        *(f"{mine} --distill {agent}" for agent in ("claude", "codex", "auto")),
        {"run": "proposal schema --json", "depth": 1},
        {"run": "proposal validate ../good.json --json", "write": {"../good.json": good}},
        {"run": "proposal validate - --json", "stdin": bad},
        {"run": "proposal apply - --json", "stdin": bad},
        "proposal apply ../good.json --json",
        *(f"claim add 'One {kind} of note.' --kind {kind}" for kind in kinds),
        f"claim add 'It is full.' --anchor {OUTBOX} --anchor {SENDING} --supersedes c.new --json",
        "claim confirm c.stale c.confirmed --note Yes. --json",
        f"claim reanchor c.folder '{OUTBOX}#put' {SENDING} --note Here. --json",
        "claim retire c.folder c.moved --note Gone. --json",
        *("share local --json", "share repo --json", "doctor --json", "hook uninstall --json"),
        "hook install --agent claude --agent codex --agent cursor --json",
        *("hook install --agent codex --user --json", "hook uninstall --agent codex --user --json"),
        *("init --agent gemini --json", "model install --help", "model remove --json"),
        *({"call": name} for name in ("summary", "poll", "sessions_waiting")),
        {"run": "git risk --json", "write": {OUTBOX: tangled}},
    ]
    return [{"run": step} if isinstance(step, str) else step for step in steps]


def keep_store(repo, ids, release):
    base = repo.root.parent
    shutil.copytree(base / "transcripts", release / "transcripts")
    (release / "store").mkdir()
    for name in STORED:
        copy = shutil.copytree if (repo.store / name).is_dir() else shutil.copy
        copy(repo.store / name, release / "store" / name)
    with closing(sqlite3.connect(repo.store / "sessions.sqlite")) as db:
        pragmas = [
            f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};\n"
            for name in ("user_version", "application_id", "journal_mode")
        ]
        dump = "".join([*(f"{line}\n" for line in db.iterdump()), *pragmas])
    (release / "store/sessions.sql").write_text(dump.replace(str(base), kept.BASE))
    (release / "repo.fi").write_text(repo.git("fast-export", "--all") + "\n")
    answers = {line: ask(repo, line) for line in questions(ids)}
    _save(release / "answers.json", {"ids": ids, "answers": answers})


def keep_surface(ids, release, base):
    import greplica_git

    repo = kept.restore(release, base / "tour")
    steps = [step | kept.take(repo, step) for step in tour(ids)]
    overview = kept.run(repo, "--help")[1]
    commands = {}
    for name in re.findall(r"(?m)^  (\w+(?: \w+)*)  ", overview):
        commands[name] = kept.flags(repo, name)
        lines = " ".join(step["run"] for step in steps if step.get("run", "").startswith(name))
        unused = set(commands[name]) - {*re.split("[ =]", lines), "-h", "--help", "-C", "--json"}
        assert (lines or name == "mcp") and not unused, f"the tour lacks {name} {unused}"
    assert commands, "the help lists its commands in a new way"

    repo = kept.restore(release, base / "agents")
    ask(repo, "graph context outbox")
    written = repo.git("grep", "-hoE", "greplica-git hook run [a-z]+ [a-z]+").splitlines()
    written = list(dict.fromkeys(written))
    hooks = [{"command": one, "payload": PAYLOADS.get(one.split()[-1], {})} for one in written]
    hooks = [one | kept.hook(repo, **one) for one in hooks]
    calls = [{"tool": tool, "arguments": arguments} for tool, arguments in CALLS]
    tools, shapes = kept.serve(repo, calls)
    assert set(tools) == {tool for tool, _ in CALLS}
    repo.write({".greplica/config.toml": "unknown = 1\n"})
    listed = kept.run(repo, "graph context outbox")[2].partition("the settings are ")[2]
    assert set(listed.strip().split(", ")) == set(SETTINGS)
    surface = {
        "commands": commands,
        "tour": steps,
        "hooks": hooks,
        "tools": tools,
        "calls": [call | {"shape": shape} for call, shape in zip(calls, shapes, strict=True)],
        "settings": SETTINGS,
        "exports": greplica_git.__all__,
        "methods": kept.methods(),
    }
    _save(release / "surface.json", surface)


def _save(path, document):
    path.write_text(json.dumps(document, indent=1) + "\n")


def main(version):
    release = kept.RELEASES / version
    release.mkdir(parents=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        base = Path(folder).resolve()
        path = kept.programs(base)
        os.environ.clear()  # The agents' own folders and the user's settings stay out of reach.
        os.environ.update(PATH=path, HOME=str(base / "home"), GIT_CONFIG_NOSYSTEM="1")
        os.environ.update(
            CLAUDE_CONFIG_DIR=f"{base}/home/.claude", CODEX_HOME=f"{base}/home/.codex"
        )
        repo, ids = fill(base)
        keep_store(repo, ids, release)
        keep_surface(ids, release, base)
    for file in filter(Path.is_file, release.rglob("*")):
        assert str(base) not in file.read_text(), f"{file} holds a path of this machine"


if __name__ == "__main__":
    main(*sys.argv[1:])
