"""Which agents are set up, what their hooks do without us, and upgrades."""

import json
import re
import subprocess

import pytest

from greplica_git.agents import AGENTS, load_agent
from greplica_git.agents.install import detect_agents, install, uninstall

HOOK_FILES = (".claude/settings.json", ".codex/hooks.json", ".cursor/hooks.json")


def commands(root):
    files = (*HOOK_FILES, ".gemini/settings.json", ".github/hooks/greplica-git.json")
    texts = "".join((root / name).read_text() for name in files if (root / name).exists())
    return [*map(json.loads, re.findall(r'"(?:command|bash)": ("[^"]*hook run[^"]*")', texts))]


def notes(memory):
    checks = memory.doctor()["checks"]
    return "\n".join(f"{c['status']} {c['detail']} -> {c['cure']}" for c in checks if c["cure"])


def test_agents_are_found_by_the_projects_files_the_users_folders_and_path(repo, home, programs):
    repo.write({"AGENTS.md": "Any agent's.", ".github/workflows/ci.yml": ""})
    assert detect_agents(repo.root) == []
    repo.write({".github/copilot-instructions.md": "Mine.", "opencode.jsonc": "{}"})
    (home / ".gemini").mkdir()
    (programs / "codex").touch(0o755)
    assert detect_agents(None) == ["codex", "gemini"]
    assert install(repo.root)["agents"] == ["codex", "copilot", "gemini", "opencode"]
    assert not (repo.root / ".claude").exists()


def test_without_our_program_every_hook_is_silent_and_succeeds(repo, programs):
    install(repo.root, AGENTS)
    found = commands(repo.root)
    assert len(found) == 23

    def outcomes():
        runs = (subprocess.run(["sh", "-c", one], capture_output=True, input=b"") for one in found)
        return {(done.returncode, done.stdout, done.stderr) for done in runs}

    assert outcomes() == {(0, b"", b"")}
    (programs / "greplica-git").write_text('#!/bin/sh\necho "$#"\n')
    (programs / "greplica-git").chmod(0o755)
    assert outcomes() == {(0, b"4\n", b"")}


def test_the_first_releases_hooks_are_upgraded_in_place(repo, memory):
    def group(command):
        return [{"hooks": [{"type": "command", "command": command, "timeout": 99}]}]

    for name, file in zip(("claude", "codex"), HOOK_FILES, strict=False):
        hooks = {"Stop": group(f"uvx greplica-git hook run {name} stop")}
        repo.write({file: json.dumps({"hooks": hooks})})
    assert "Claude Code has hooks that fail for anyone who lacks greplica-git" in notes(memory)

    install(repo.root)

    assert len(found := commands(repo.root)) == 10 and all(one.endswith("exit 0") for one in found)
    [stop] = json.loads((repo.root / HOOK_FILES[1]).read_text())["hooks"]["Stop"][0]["hooks"]
    assert stop["timeout"] == 99 and stop["command"].startswith("uvx ")
    assert stop["commandWindows"] == "uvx greplica-git hook run codex stop ; exit 0"
    assert install(repo.root)["changes"] == [] and "hooks that fail" not in notes(memory)


def test_an_older_plugin_is_named_and_replaced(repo, memory):
    install(repo.root, ["opencode"])
    repo.write({".opencode/plugins/greplica-git.js": "// greplica-git, as it was"})
    assert "OpenCode has a plugin that is not this release's" in notes(memory)
    assert [change["what"] for change in install(repo.root)["changes"]] == [["plugin"]]


@pytest.mark.parametrize(("goes", "stays"), [("claude", "copilot"), ("copilot", "claude")])
def test_a_server_that_two_agents_share_stays_for_the_other(repo, memory, goes, stays):
    install(repo.root, [goes, stays])
    uninstall(repo.root, [goes])
    details = "\n".join(check["detail"] for check in memory.doctor()["checks"])
    assert f"{load_agent(stays).title} has the hooks" in details and "lacks" not in details
    uninstall(repo.root, [stays])
    assert [path.name for path in repo.root.iterdir()] == [".git"]


def test_the_broken_file_of_an_agent_that_we_did_not_set_up_is_left_alone(repo, memory):
    repo.write({"opencode.json": "{", ".gemini/settings.json": "["})
    install(repo.root, ["codex"])
    assert "cannot read" not in notes(memory) and "OpenCode is here, and is not" in notes(memory)
    assert uninstall(repo.root)["changes"]


def test_our_agents_file_does_not_hide_claudes_from_opencode(repo):
    repo.write({"CLAUDE.md": "Mine.\n"})
    install(repo.root, ["opencode"])
    settings = json.loads((repo.root / "opencode.json").read_text())
    assert settings["instructions"] == ["./CLAUDE.md"]
    assert settings["mcp"] == {
        "greplica-git": {"type": "local", "command": ["greplica-git", "mcp"]}
    }
    uninstall(repo.root)
    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "CLAUDE.md"]


@pytest.mark.parametrize(
    ("names", "importer"),
    [(None, "GEMINI.md"), ("NOTES.md", "NOTES.md"), (["GEMINI.md", "AGENTS.md"], None)],
)
def test_gemini_reads_the_shared_file_once(repo, names, importer):
    repo.write({".gemini/settings.json": json.dumps({"context": {"fileName": names}})})
    install(repo.root)
    files = {path.name: path.read_text() for path in repo.root.glob("*.md")}
    assert "`recall`" in files.pop("AGENTS.md")
    assert [name for name in files if "\n@./AGENTS.md\n" in files[name]] == [importer] * len(files)
    assert bool(files) == bool(importer)


def test_doctor_says_where_an_agent_would_go_without(repo, memory):
    repo.write({"CLAUDE.md": "Mine.\n"})
    memory.sync()
    install(repo.root, ["claude", "codex"])
    found = notes(memory)
    assert (
        "Codex reads no file that has the approved rules -> greplica sync --target AGENTS.md"
        in found
    )
    assert re.findall(r"note (.*) gets none .* subfolder -> .* --user", found) == ["Claude Code"]
    install(None, ["claude"])
    assert "subfolder" not in notes(memory)
