import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplica_git.agents import AGENTS, guide, json_text

THEIRS = {"type": "command", "command": "make lint"}
CLAUDE_SETTINGS = {"model": "café", "hooks": {"Stop": [{"hooks": [THEIRS]}]}}
ALL = [f"--agent={name}" for name in AGENTS]
REMARKS = '// Mine\n{\n  "theme": "dark", // Eyes\n  "mcp": { /* None yet */ },\n}\n'


def snapshot(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in paths}


def test_with_no_sign_of_an_agent_three_are_set_up_and_uninstall_leaves_nothing(repo, cli, home):
    first = cli("hook", "install")
    files = snapshot(repo.root)

    assert all(name in first.out for name, data in files.items() if data)
    hooks = json.loads(files[".claude/settings.json"])["hooks"]
    assert list(hooks) == ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
    assert (
        hooks["Stop"][0]["hooks"][0]["command"]
        == "greplica-git hook run claude stop 2>/dev/null; exit 0"
    )
    assert (
        json.loads(files[".codex/hooks.json"])["hooks"]["PreToolUse"][0]["matcher"] == "apply_patch"
    )
    cursor = json.loads(files[".cursor/hooks.json"])
    assert (cursor["version"], list(cursor["hooks"])) == (
        1,
        ["sessionStart", "beforeShellExecution", "postToolUse", "stop"],
    )
    assert json.loads(files[".mcp.json"])["mcpServers"]["greplica-git"]["args"] == ["mcp"]
    codex = tomllib.loads(files[".codex/config.toml"].decode())
    assert codex == {"mcp_servers": {"greplica-git": {"command": "greplica-git", "args": ["mcp"]}}}
    assert [name for name, data in files.items() if data and b"`recall`" in data] == ["AGENTS.md"]
    assert b"\n@AGENTS.md\n" in files["CLAUDE.md"]

    assert cli("hook", "install", "--json").json["changes"] == []
    assert cli("hook", "uninstall").status == 0
    assert snapshot(repo.root) == snapshot(home) == {}
    assert cli("hook", "uninstall").out == "Nothing to remove.\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", json.dumps(CLAUDE_SETTINGS, indent=4, ensure_ascii=False)),
        (".claude/settings.json", json.dumps(CLAUDE_SETTINGS)),
        (".claude/settings.json", '\ufeff{\r\n\t"limit": 1.50\r\n}\r\n'),
        (".claude/settings.json", '{"model": "x", "hooks": {"Stop": []}}'),
        (".claude/settings.json", ""),
        (".mcp.json", '{\n  "mcpServers": {}\n}\n'),
        (".mcp.json", '{"mcpServers": {"greplica": {"command": "greplica"}}}'),
        (".cursor/hooks.json", '{"version": 1, "hooks": {}}'),
        (".cursor/hooks.json", '{"version": 1, "hooks": {"postToolUse": [{"command": "x"}]}}'),
        (
            ".codex/config.toml",
            '# Mine\r\nmodel = "x"  # Too\r\n\r\n[mcp_servers.a]\r\ncommand = "a"\r\n',
        ),
        (".codex/config.toml", 'model = "x"'),
        (".codex/config.toml", 'mcp_servers = { a = { command = "a" } }\n'),
        (".codex/config.toml", 'mcp_servers.a.command = "a"\n\n[tools]\nweb = true\n'),
        (".gemini/settings.json", '{\r\n  "ui": {"theme": "a//b"} // Eyes\r\n}\r\n'),
        (".gemini/settings.json", '{\n  // "hooks": {}\n}\n'),
        ("opencode.jsonc", REMARKS),
        (".opencode/opencode.json", '{"$schema": "https://opencode.ai/config.json"}'),
        (".github/mcp.json", '{"mcpServers": {}}'),
        ("GEMINI.md", "Mine.\n"),
        ("AGENTS.md", "\ufeff# Mine\r\n\r\nNo newline at the end"),
        ("AGENTS.override.md", "Mine.\n"),
        ("CLAUDE.md", "Mine.\n\n"),
        ("CLAUDE.md", ""),
    ],
)
def test_a_users_file_keeps_its_content_and_comes_back_byte_for_byte(repo, cli, name, text):
    repo.write({name: text})
    before = snapshot(repo.root)
    assert cli("hook", "install", *ALL).status == 0

    installed = (repo.root / name).read_bytes().decode()
    assert "greplica-git" in installed
    remaining = iter(installed)
    assert all(character in remaining for character in text.replace(" ", ""))
    assert "\r" not in text or installed.count("\n") == installed.count("\r\n")
    assert cli("hook", "install", *ALL, "--json").json["changes"] == []
    assert cli("hook", "uninstall").status == 0
    assert snapshot(repo.root) == before


def test_what_the_user_adds_later_survives_an_uninstall(repo, cli):
    cli("hook", "install")
    cli("sync")
    settings = json.loads((repo.root / ".claude/settings.json").read_text())
    settings["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    config = (repo.root / ".codex/config.toml").read_text()
    mine = "# Mine\n[tools]\nweb = true\n"
    repo.write(
        {".claude/settings.json": json.dumps(settings), ".codex/config.toml": f"{config}\n{mine}"}
    )

    cli("hook", "uninstall")

    files = snapshot(repo.root)
    assert json.loads(files[".claude/settings.json"]) == {"hooks": CLAUDE_SETTINGS["hooks"]}
    assert files[".codex/config.toml"].decode() == mine
    assert files["AGENTS.md"].startswith(b"<!-- greplica-git:begin -->")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (".cursor/mcp.json", b'{"mcpServers": {},}'),
        (".cursor/hooks.json", b'{"hooks": []}'),
        (".codex/hooks.json", b'{"hooks": {"Stop": {}}}'),
        (".codex/config.toml", b"model ="),
        (".mcp.json", b"[]"),
        (".gemini/settings.json", b'{"a": 1 /* "b": 2}'),
        ("opencode.json", b'{"mcp": []}'),
        (".mcp.json", "{}".encode("utf-16")),
        (".mcp.json", b"[" * 100_000),
        ("CLAUDE.md", b"<!-- greplica-git-guide:begin -->\nMine.\n"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_unreadable_file_is_named_and_nothing_is_installed(repo, cli, name, data):
    repo.write({name: data})
    before = snapshot(repo.root)
    refused = cli("hook", "install", *ALL)
    assert refused.status == 2 and name in refused.err
    assert snapshot(repo.root) == before


def test_a_failed_write_is_rolled_back(repo, cli):
    repo.write({".cursor": "A file where a folder should be.", ".mcp.json": "{}"})
    before = snapshot(repo.root)
    assert cli("hook", "install", *ALL).status == 2
    assert snapshot(repo.root) == before


def test_a_link_out_of_the_repository_is_not_followed(repo, cli, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.root / ".claude").symlink_to(tmp_path / "outside")
    assert cli("hook", "install").status == 2
    assert snapshot(tmp_path / "outside") == {}
    assert cli("hook", "install", "--agent", "codex").status == 0


def test_a_linked_instruction_file_gets_one_guide(repo, cli):
    repo.write({"AGENTS.md": "Mine.\n"})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.root / "GEMINI.md").symlink_to("AGENTS.md")
    for agents in (ALL, ["--agent", "claude"], ["--agent", "gemini"]):
        cli("hook", "install", *agents)
        assert (repo.root / "AGENTS.md").read_text().count("`recall`") == 1
        assert cli("hook", "install", *agents, "--json").json["changes"] == []
        cli("hook", "uninstall")
        assert (repo.root / "CLAUDE.md").is_symlink()
        assert (repo.root / "AGENTS.md").read_text() == "Mine.\n"


def test_removing_one_agent_leaves_the_others_their_guide(repo, cli):
    cli("hook", "install")
    cli("hook", "uninstall", "--agent", "codex")
    guides = {name for name, data in snapshot(repo.root).items() if data and b"`recall`" in data}
    assert guides == {"CLAUDE.md", ".cursor/rules/greplica-git.mdc"}
    assert not (repo.root / ".codex").exists()


def test_the_user_level_needs_no_repository(repo, cli, home, tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    monkeypatch.setenv("CODEX_HOME", str(home / "codex"))
    (home / ".claude.json").write_text('{"numStartups": 3}')
    (home / ".claude.json").chmod(0o600)
    before = snapshot(home)

    assert cli("hook", "install", "--user", *ALL, cwd=tmp_path).status == 0

    assert "greplica-git" in json.loads((home / ".claude.json").read_text())["mcpServers"]
    assert (home / ".claude.json").stat().st_mode & 0o777 == 0o600
    assert {".claude/CLAUDE.md", "codex/hooks.json", ".cursor/mcp.json"} <= set(snapshot(home))
    others = (".copilot/mcp-config.json", ".gemini/GEMINI.md", ".config/opencode/opencode.json")
    assert all(b"greplica-git" in snapshot(home)[name] for name in others)
    assert snapshot(repo.root) == {}
    cli("hook", "uninstall", "--user", cwd=tmp_path)
    assert snapshot(home) == before


def test_the_guides_example_is_a_valid_proposal(repo, memory):
    repo.commit("Start", {"src/client.py": "class Client:\n    def send(self):\n        pass\n"})
    example = guide.text().partition("```json")[2].partition("```")[0]
    assert memory.apply(example)["created"]["claims"] == 1


values = st.recursive(
    st.none() | st.integers() | st.text('"\\{}[],: é\n', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('"}a', max_size=2), inner),
    max_leaves=6,
)


@given(values, values, st.sampled_from([None, 0, 2, "\t"]))
def test_json_edits_agree_with_the_parser(theirs, ours, indent):
    document = {"before": theirs, "list": [theirs], "after": theirs}
    text = json.dumps(document, indent=indent)
    added = json_text.add(json_text.add(text, (), "ours", ours), ("list",), None, ours)
    assert json.loads(added) == document | {"ours": ours, "list": [theirs, ours]}
    assert json_text.remove(json_text.remove(added, ("ours",)), ("list", 1)) == text
    assert json.loads(json_text.remove(text, ("before",))) == {"list": [theirs], "after": theirs}


@given(
    values,
    st.lists(st.sampled_from(["", " ", "\n", ' // "a", ]\n', "/* , } */"]), min_size=6, max_size=6),
    st.sampled_from(["", ","]),
)
def test_json_edits_keep_every_comment(value, gaps, comma):
    text = '{{{}"a": {one}{},{}"b": [{}]{}{comma}{}}}'.format(
        *gaps, one=json.dumps(value), comma=comma
    )
    added = json_text.add(json_text.add(text, (), "ours", value), ("b",), None, value)
    document = {"a": value, "b": [value], "ours": value}
    for key in ("ours", "a", "b"):
        edited = json_text.remove(added, (key,))
        assert json.loads(json_text.strict_json(edited)) == {
            k: v for k, v in document.items() if k != key
        }
        lost = gaps[3].count("/") if key == "b" else 0
        assert edited.count("/") == text.count("/") - lost
