"""What cannot be read is skipped, named once and listed, and the rest is served."""

import errno
import sqlite3
from contextlib import ExitStack, contextmanager

import pytest

from greplica_git import StoreBusy, doctor
from greplica_git.audit.docs import docs_audit
from greplica_git.check.risk import health
from greplica_git.code import syntax, working_tree
from greplica_git.code.calls.resolvers import manifests
from greplica_git.code.calls.resolvers.resolver import RouteResolver
from greplica_git.code.search import file_terms as words
from greplica_git.code.syntax.grammar_file import GrammarFile
from greplica_git.code.testcases import finder, weakened
from greplica_git.frontend_memory import CommandMemory, McpMemory
from greplica_git.frontends.mcp_server import McpTools
from greplica_git.hook_memory import HookMemory
from greplica_git.retrieve.pages import view_source
from greplica_git.store import skips
from greplica_git.system import background
from tests.repos import claim, proposal

pytestmark = pytest.mark.usefixtures("boundary")


APP = "def send(x):\n    return x\n\n\ndef main():\n    return send(1)\n"
BAD = "from app import send\n\n\ndef widen(x):\n    return send(x)\n\n\ndef poison():\n    pass\n"


@pytest.fixture
def project(repo, memory):
    repo.commit("Add the sender", {"app.py": APP})
    memory.ingest()


@contextmanager
def failing(owner, name, error=None):
    """Make a reader raise for whatever has "poison" in its content or its path."""
    real = getattr(owner, name)

    def read(*arguments, **options):
        if "poison" in repr([getattr(each, "_source", each) for each in arguments]):
            raise error or RecursionError("too deep")
        return real(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, read)
        yield


def files(answer):
    return [one["file"] for one in answer["skipped"]]


def listed(memory):
    return sorted((one.kind, one.subject) for one in doctor._split_skips(memory._open())[0])


def callers(memory):
    return [site["file"] for site in memory.impact("app.py#send")["callers"]]


@pytest.mark.parametrize(
    "reader", [(syntax, "parse"), (GrammarFile, "code_tree"), (RouteResolver, "resolve")]
)
def test_the_rest_of_the_code_graph_is_served(project, repo, memory, cli, reader):
    repo.write({"bad.py": BAD, "clean.py": "import app\n\napp.send(2)\n"})
    with failing(*reader):
        first = cli("graph", "impact", "app.py#send")
    assert first.status == 0 and first.err.count("bad.py") == 1 and "too deep" in first.err
    assert "clean.py:3" in first.out and first.out.count("`bad.py` could not be read") == 1

    # These come from the stored graph.
    again = cli("graph", "impact", "app.py#send", "--json")
    assert again.err == "" and files(again.json) == ["bad.py"]
    assert "RecursionError" in again.json["skipped"][0]["reason"]
    assert files(McpTools(lambda: McpMemory(memory.root)).impact("app.py#send")) == ["bad.py"]
    assert "bad.py could not be read" in cli("git", "risk").out

    repo.write({"bad.py": BAD.replace("poison", "x")})
    assert callers(memory) == ["app.py", "bad.py", "clean.py"]
    assert memory.impact("app.py")["skipped"] == []


def test_every_answer_says_what_it_lacks(project, repo, memory, cli, tmp_path):
    repo.commit("Widen", {"bad.py": BAD})
    with failing(syntax, "parse"):
        assert cli("git", "ingest").err.count("bad.py") == 1
        for words_ in (
            ("graph", "context", "send"),
            ("graph", "why", "bad.py#widen"),
            ("graph", "query", "MATCH (s:Symbol) RETURN s.name"),
            ("git", "risk", "HEAD"),
            ("graph", "view", "--out", tmp_path / "page.html"),
        ):
            answer = cli(*words_, "--json")
            assert (files(answer.json), answer.err) == (["bad.py"], ""), words_
    assert "too deep" in (tmp_path / "page.html").read_text()


def test_no_command_stops_for_a_file_that_every_reader_fails_on(
    project, repo, memory, cli, tmp_path
):
    test = "from bad import widen\n\n\ndef test_poison():\n    assert widen(1) == 1\n"
    guide = "Call `widen` and `poison`.\n"
    repo.commit("Fix the width", {"bad.py": BAD, "tests/test_bad.py": test, "README.md": guide})
    repo.write({"guide.md": "Call `widen`.\n"})
    memory.ingest()
    memory.apply(proposal(claim("c.widen", "bad.py#widen")))
    repo.git("checkout", "-q", "-b", "side")
    edited = {"bad.py": BAD.replace("def widen", "# Was widen.\ndef grow"), "app.py": APP + "\n"}
    repo.commit("Grow", edited | {"tests/test_bad.py": test.replace("assert ", "")})
    readers = [
        (syntax, "parse"),
        (syntax, "bare_code"),
        (weakened, "scan"),
        (finder, "code_lines"),
    ]
    with ExitStack() as stack:
        for reader in (*readers, (docs_audit, "find_mentions"), (words, "document")):
            stack.enter_context(failing(*reader))
        for command in (
            *("git ingest", "git watch --once", "git risk", "git coupled bad.py", "gate"),
            *("graph context widen", "graph why bad.py:4", "graph impact bad.py", "doctor"),
            *("graph audit anchors", "graph audit docs", "claim show c.widen", "report --md"),
            *(
                "review --list",
                f"review --html {tmp_path}/a",
                f"board --no-open --out {tmp_path}/b",
            ),
            f"graph view --no-open --out {tmp_path}/c",
        ):
            outcome = cli(*command.split())
            assert outcome.status < 2, (command, outcome.err)
        assert HookMemory(memory.root).notes_on_stop() == []


def test_doctor_lists_a_file_until_it_changes_or_goes(project, repo, memory, cli):
    repo.write({"bad.py": BAD})
    with failing(GrammarFile, "code_tree"):
        callers(memory)
    report = cli("doctor")
    assert "the file bad.py (reading links: RecursionError" in report.out
    assert listed(memory) == [("file", "bad.py")]
    for content in (BAD + "# Edited.\n", None):
        repo.write({"bad.py": content})
        assert listed(memory) == []
    assert [one["subject"] for one in memory.doctor()["skipped_versions"]] == ["bad.py"]


@pytest.mark.parametrize(
    "reader", [(syntax, "parse"), (RouteResolver, "resolve"), (words, "document")]
)
def test_a_later_release_tries_again(project, repo, memory, monkeypatch, reader):
    repo.write({"bad.py": BAD})
    with failing(*reader):
        assert files(memory.impact("app.py")) or files(memory.context("widen"))
        memory.context("widen")
    monkeypatch.setattr(skips, "program_checksum", lambda: "a later one")
    assert callers(memory) == ["app.py", "bad.py"]
    found = memory.context("`widen` fails in bad.py")
    assert (found["symbols"][0]["symbol"], found["skipped"]) == ("widen", [])
    assert skips.SkipLog(memory._repo).recorded() == []


@pytest.mark.parametrize(
    ("reader", "path", "ask"),
    [
        (
            (manifests, "import_settings_json"),
            "package.json",
            lambda memory: memory.impact("app.py"),
        ),
        ((finder, "find_cases"), "tests/a.bats", lambda memory: memory.impact("app.py")),
        ((words, "document"), "bad.py", lambda memory: memory.context("send")),
        ((health, "measure"), "bad.py", lambda memory: memory.risk("HEAD")),
        ((docs_audit, "find_mentions"), "README.md", lambda memory: memory.audit_docs()),
        (
            (view_source, "redacted_lines"),
            "bad.py",
            lambda memory: CommandMemory(memory.root).view_data(),
        ),
    ],
)
def test_other_readers(project, repo, memory, reader, path, ask):
    repo.commit("Widen", {path: BAD})
    with failing(*reader):
        assert files(ask(memory)) == files(ask(memory)) == [path]


@pytest.mark.parametrize("reader", [(syntax, "parse"), (GrammarFile, "fingerprint")])
def test_a_skipped_file_makes_no_claim_stale(project, repo, memory, reader):
    memory.apply(proposal(claim("c.send", "app.py#send"), claim("c.file", "app.py")))
    repo.write({"app.py": APP.replace("return x", "return (x)  # poison")})
    with failing(*reader):
        report = memory.audit()
        assert (report["stale"], files(report)) == ([], ["app.py"])
    repo.edit("app.py", "(x)  #", "2 * x  #")
    assert len(memory.audit()["stale"]) == 2


def test_source_in_utf16_is_named_and_its_symbols_are_not_called_gone(project, repo, memory):
    memory.apply(proposal(claim("c.send", "app.py#send"), claim("c.file", "app.py")))
    repo.write({"app.py": APP.encode("utf-16")})
    for _ in "first", "from the cache":
        report = memory.audit()
        assert [each["claim_id"] for each in report["stale"]] == ["c.file"]
        assert [(s["file"], "UTF-16" in s["reason"]) for s in report["skipped"]] == [
            ("app.py", True)
        ]
        assert files(memory.check()) == ["app.py"]
    errors = memory.validate(proposal(claim("c.new", "app.py#send")))["errors"]
    assert "saved as UTF-16" in errors[0]["message"]
    assert "save it as UTF-8" in str(memory.doctor()["checks"])


def test_nor_does_a_move_into_one(project, repo, memory):
    memory.apply(proposal(claim("c.send", "app.py#send")))
    repo.write({"app.py": "x = 1\n", "new.py": APP + "# poison\n"})
    with failing(syntax, "parse"):
        assert memory.audit()["stale"] == []
        errors = memory.validate(proposal(claim("c.new", "new.py#main")))["errors"]
        assert "could not be read" in errors[0]["message"]
    assert memory.audit()["moved"][0]["now"]["file"] == "new.py"


def test_a_file_that_cannot_be_opened(project, repo, memory):
    repo.commit("Widen", {"poison.py": BAD})
    repo.write({"poison.py": BAD.replace("return", "yield"), "poison_new.py": BAD})
    memory.apply(proposal(claim("c.widen", "poison.py#widen")))
    with failing(working_tree, "_read", PermissionError(errno.EACCES, "Permission denied")):
        assert callers(memory) == ["app.py", "poison.py"]  # From git's copy.
        report = memory.audit()
        assert report["stale"] == []
        assert report["skipped"] == [{"file": "poison.py", "reason": "opening: Permission denied"}]
        assert listed(memory) == [("file", "poison.py"), ("file", "poison_new.py")]
    assert listed(memory) == []
    assert callers(memory) == ["app.py", "poison.py", "poison_new.py"]


@pytest.mark.parametrize(
    "error",
    [OSError(errno.ENOSPC, "No space"), StoreBusy("busy"), sqlite3.OperationalError("full")],
)
def test_a_fault_of_the_environment_is_no_skip(project, repo, memory, error):
    repo.write({"bad.py": BAD})
    with failing(GrammarFile, "code_tree", error), pytest.raises(type(error)):
        callers(memory)
    assert skips.SkipLog(memory._repo).recorded() == []
    assert callers(memory) == ["app.py", "bad.py"]


def test_commits_and_claims_are_listed_until_they_succeed(project, memory, cli):
    def mine(fails):
        for kind, subject in (("commit", "a" * 40), ("claim", "claim.x"), ("file", "app.py")):
            ws = memory._open()
            version = ws.tree.blob(subject) or ""
            with ws.skips.guard(subject, skips.MINING, version, kind=kind):
                if fails:
                    raise ValueError('PASSWORD="two words"')

    with background.unattended("test"):
        mine(fails=True)
    first, second = cli("graph", "why", "app.py"), cli("doctor", "--json")
    assert first.err.count("skipped the") == 3 and "`app.py` could not be read" in first.out
    assert second.err == "" and "two words" not in second.out
    assert [one["kind"] for one in second.json["skipped"]] == ["commit", "claim", "file"]
    mine(fails=False)
    assert listed(memory) == []


def test_a_damaged_record_is_started_again(project, repo, memory):
    (repo.store / "skips.sqlite").write_bytes(b"not a database" * 100)
    repo.write({"bad.py": BAD})
    with failing(GrammarFile, "code_tree"):
        assert files(memory.impact("app.py")) == ["bad.py"]
    assert listed(memory) == [("file", "bad.py")]
