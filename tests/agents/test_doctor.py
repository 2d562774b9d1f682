import os
import sys
from pathlib import Path

import pytest

from greplica_git.code.syntax.languages import LANGUAGES
from tests.repos import claim, proposal


@pytest.fixture(autouse=True)
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def faults(cli):
    outcome = cli("doctor", "--json")
    found = [check for check in outcome.json["checks"] if check["status"] == "fault"]
    assert outcome.status == bool(found)
    return {check["name"]: f"{check['detail']} -> {check['cure']}" for check in found}


def test_a_new_repository_is_healthy_and_is_told_what_comes_next(cli):
    outcome = cli("doctor")
    assert outcome.status == 0
    assert "greplica git ingest" in outcome.out and "greplica hook install" in outcome.out
    cli("hook", "install")
    assert faults(cli) == {} and "Codex has the hooks" in cli("doctor").out


def test_every_fault_is_found_in_one_run_with_its_cure(repo, memory, cli, monkeypatch):
    memory.apply(proposal(claim("c.one")))
    cli("hook", "install")
    (ledger_file,) = (repo.store / "ledger").iterdir()
    ledger_file.write_text("{")
    repo.write(
        {
            ".greplica/config.toml": "share =",
            ".codex/config.toml": None,
            "CLAUDE.md": "<!-- greplica-git:begin -->\n",
            f".git/greplica/watch/{memory._open().store.worktree}.pid": "1",
        }
    )
    monkeypatch.setitem(LANGUAGES, "go", LANGUAGES["go"]._replace(grammar="not_installed"))

    found = faults(cli)

    assert found.keys() == {"settings", "store", "grammars", "watcher", "hooks", "rules"}
    assert ledger_file.name in found["store"]
    assert found["hooks"] == "Codex lacks the MCP server -> greplica hook install --agent codex"
    assert "go does not load" in found["grammars"] and "--daemon" in found["watcher"]


def test_hooks_that_cannot_run_are_a_fault(repo, cli):
    cli("hook", "install", "--agent", "claude")
    repo.edit(".claude/settings.json", "{", '{"disableAllHooks": true,')
    assert "remove disableAllHooks" in faults(cli)["hooks"]
    repo.edit(".claude/settings.json", "true,", "true")
    assert "cannot read .claude/settings.json" in faults(cli)["hooks"]


def test_it_names_the_source_files_that_parse_badly(repo, cli):
    repo.commit("Start", {"a.py": "def f():\n    return 1\n", "tests/test_a.py": "def (:\n"})
    assert "none of the 1 source files parses badly" in cli("doctor").out
    repo.commit("Break it", {"b.py": "def g():\n    return 1\n\ndef (:\n"})
    assert "these parse badly, with the share of lines: b.py:4 (20%)" in cli("doctor").out
    assert faults(cli) == {}


def test_a_rules_file_that_is_behind_the_rulings_is_a_fault(repo, memory, cli):
    repo.commit("Start", {"pay.py": "def charge():\n    return 1\n"})
    memory.apply(proposal(claim("claim.cents", "pay.py#charge", kind="decision")))
    cli("review", "approve", "claim.cents")
    cli("sync")
    repo.edit("pay.py", "return 1", "return 2")  # This changes a line's marks, and not its rule.
    assert faults(cli) == {}

    with_the_rule = (repo.root / "AGENTS.md").read_text()
    cli("review", "withdraw", "claim.cents")
    repo.write({"AGENTS.md": with_the_rule})
    behind = "AGENTS.md does not have the rules as they were last ruled on -> greplica sync"
    assert faults(cli) == {"rules": behind}
    cli("sync")
    assert faults(cli) == {}
