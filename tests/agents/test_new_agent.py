"""An agent is one file and the line that lists it."""

import json
import sys

import pytest

from greplica_git import agents
from greplica_git.agents.install import install, uninstall
from tests.decisions.decided import CODE
from tests.repos import claim, proposal

PEBBLE = """
from greplica_git.agents import events
from greplica_git.agents.agent import Agent, Hook


class Chat(events.Adapter):
    CWD = rb'"in": "([^"]+)"'

    @staticmethod
    def recognises(record):
        return "chat" in record

    def read(self, record):
        self.session, self.cwd = record["chat"], record["in"]
        if "wrote" in record:
            yield events.EditAttempt(record["wrote"], [])
        else:
            yield events.Prompt(record["heard"])


class Pebble(Agent):
    name, title, folder, next_step = "pebble", "Pebble", ".pebble", "restart it"
    hooks = (Hook("onAsk", "prompt"),)
    adapter = Chat
    injected = ("Pebble reminds you:",)

    def entries(self, root):
        from greplica_git.agents.settings_files import JsonHooks, JsonServer

        file = self.settings_folder(root) / "pebble.json"
        return [JsonHooks(file, self), JsonServer(file)]

    def guide_files(self, edits):
        return [(edits.root or self.home()) / "AGENTS.md"]

    def prompt(self, payload):
        return payload["ask"]

    def answer(self, hook, context):
        return {"whisper": context}

    def transcript_folders(self, roots):
        return [self.home() / "chats"]


AGENT = Pebble()
"""
CENTS = "Refunds are stored in cents, never as floats."


@pytest.fixture(autouse=True)
def pebble(repo, tmp_path, monkeypatch):
    (tmp_path / "pebble.py").write_text(PEBBLE)
    monkeypatch.setattr(agents, "__path__", [*agents.__path__, str(tmp_path)])
    monkeypatch.setitem(agents.AGENTS, "pebble", "pebble_version")
    repo.commit("Start", CODE)
    yield
    sys.modules.pop("greplica_git.agents.pebble", None)


def test_it_is_installed_examined_and_uninstalled(repo, memory):
    changes = install(repo.root, ["pebble"])["changes"]
    assert [change["file"] for change in changes] == [".pebble/pebble.json", "AGENTS.md"]
    settings = json.loads((repo.root / ".pebble/pebble.json").read_text())
    [handler] = settings["hooks"]["onAsk"][0]["hooks"]
    assert handler["command"].startswith("greplica-git hook run pebble prompt ")
    assert settings["mcpServers"]["greplica-git"]["args"] == ["mcp"]
    details = [check["detail"] for check in memory.doctor()["checks"]]
    assert "Pebble has the hooks and the MCP server" in details
    uninstall(repo.root, ["pebble"])
    assert not (repo.root / ".pebble").exists()
    assert not (repo.root / "AGENTS.md").exists()


def test_a_shared_guide_stays_until_its_last_reader_goes(repo):
    install(repo.root, ["codex", "pebble"])
    guide = (repo.root / "AGENTS.md").read_bytes()
    uninstall(repo.root, ["codex"])
    assert (repo.root / "AGENTS.md").read_bytes() == guide


def test_its_hook_answers_and_the_others_keep_quiet(repo, memory, cli):
    memory.apply(proposal(claim("c.cents", "pay.py#refund", text=CENTS)))
    asked = "How are refunds stored?"
    payload = json.dumps({"pebble_version": 1, "ask": asked, "prompt": asked}).encode()
    assert CENTS in cli("hook", "run", "pebble", "prompt", stdin=payload).json["whisper"]
    assert cli("hook", "run", "claude", "prompt", stdin=payload).out == ""


def test_its_transcripts_are_found_and_mined(repo, home, memory):
    said = "No, never log the card number."
    turns = [{"wrote": "pay.py"}, {"heard": "Pebble reminds you: no, never use tabs in scripts."}]
    chats = home / ".pebble" / "chats"
    chats.mkdir(parents=True)
    for name, folder in (("ours", repo.root), ("theirs", home)):
        records = ({"chat": name, "in": str(folder), **turn} for turn in (*turns, {"heard": said}))
        (chats / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    [candidate] = memory.mine_sessions()["candidates"]
    assert (candidate["quote"], candidate["files"]) == (said, ["pay.py"])
    assert [source["title"] for source in memory.read()["sources"]] == ["Pebble session ours"]
