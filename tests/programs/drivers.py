"""Running each agent's program, with a home of its own and the scripted model."""

import fcntl
import json
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

from tests.programs.model import Call, Model

PATIENCE = 120  # Seconds.
_CONTROL = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*)"
_WRAPPER = """#!/bin/sh
export PYTHONPATH='{source}'
if [ "$2" != run ]; then exec '{python}' -P -m greplica_git "$@"; fi
payload=$(cat)
printf '{{"agent": "%s", "job": "%s", "payload": %s}}\\n' "$3" "$4" "$payload" >> '{log}'
printf '%s' "$payload" | '{python}' -P -m greplica_git "$@"
"""


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))


class Program:
    """Its environment is made from nothing, so it can find no login or folder of the user's."""

    binary: str  # Under node_modules.
    transcripts: str  # Under its home.

    def __init__(self, modules, folder, repo, cache):
        self.home, self.bin, self.repo = folder / "home", folder / "bin", repo
        self.model, self.payloads = Model(), folder / "payloads.jsonl"
        self.file = str(repo.root / "headers.py")
        for made in (self.home, self.bin, folder / "tmp"):
            made.mkdir()
        self.command = self.bin / self.name
        self.command.symlink_to(next(modules.glob(self.binary)))
        (self.bin / "node").symlink_to(shutil.which("node"))
        source = Path(__file__).parents[2]
        wrapper = _WRAPPER.format(source=source, python=sys.executable, log=self.payloads)
        put(self.bin / "greplica-git", wrapper)
        (self.bin / "greplica-git").chmod(0o755)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "TMPDIR": str(folder / "tmp"),
            "XDG_CACHE_HOME": str(cache),
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
        }
        self.env |= self.configure()

    def run(self, *words, cwd=None):
        cwd = cwd or self.repo.root
        done = subprocess.run(
            words,
            cwd=cwd,
            env=self.env | {"PWD": str(cwd)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def greplica(self, *words):
        return self.run(self.bin / "greplica-git", *words)

    def talk(self, prompt, steps, *, again=False, cwd=None):
        """One prompt. Gives what the program printed."""
        self.model.steps = list(steps)
        printed = self.converse(self.arguments(prompt, again), cwd or self.repo.root)
        put(self.home.parent / "requests.json", self.model.requests)  # To read after a failure.
        assert self.model.steps == [], printed[-3000:]
        return printed

    def converse(self, words, cwd):
        return self.run(self.command, *words, cwd=cwd)


class Interactive(Program):
    """Run in a terminal, as a person does. What a script says to these is never mined."""

    def converse(self, words, cwd):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        env = self.env | {"PWD": str(cwd)}
        process = subprocess.Popen(
            [self.command, *words], cwd=cwd, env=env, start_new_session=True, **streams
        )
        printed, deadline = b"", time.monotonic() + PATIENCE
        try:
            while time.monotonic() < deadline and process.poll() is None:
                if select.select([ours], [], [], 0.2)[0]:
                    printed += (data := os.read(ours, 1 << 16))
                    if b"\x1b[6n" in data:  # It asks where the cursor is.
                        os.write(ours, b"\x1b[1;1R")
                if not self.model.steps:  # Leave time for its last hook, and its transcript.
                    deadline = min(deadline, time.monotonic() + 5)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()
            os.close(ours)
            os.close(theirs)
        return " ".join(re.sub(_CONTROL, " ", printed.decode(errors="replace")).split())


def patch(old, new, text):
    """Of whole lines, so it needs the file's text."""
    start, end = text.rfind("\n", 0, text.index(old)) + 1, text.index(old) + len(old) - 1
    before = text[start : text.index("\n", end) + 1]
    sides = (("-", before), ("+", before.replace(old, new)))
    lines = "".join(f"{sign}{line}\n" for sign, side in sides for line in side.splitlines())
    return f"*** Begin Patch\n*** Update File: headers.py\n@@\n{lines}*** End Patch\n"


class Claude(Interactive):
    name, binary = "claude", "@anthropic-ai/claude-code-linux-*/claude"
    transcripts = ".claude/projects/*/*.jsonl"

    def configure(self, **settings):
        trusted = {str(self.repo.root): {"hasTrustDialogAccepted": True}}
        put(self.home / ".claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
        allowed = {"allow": ["Read", "Edit", "Bash", "mcp__greplica-git"], "defaultMode": "default"}
        settings |= {"enableAllProjectMcpServers": True, "permissions": allowed}
        settings |= {"promptSuggestionEnabled": False}
        settings["env"] = {"ANTHROPIC_BASE_URL": self.model.url}
        put(self.home / ".claude/settings.json", settings)
        return {"ANTHROPIC_AUTH_TOKEN": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

    def arguments(self, prompt, again):
        return [*["--continue"] * again, prompt]

    def read(self):
        return Call("Read", {"file_path": self.file})

    def edit(self, old, new):
        return Call("Edit", {"file_path": self.file, "old_string": old, "new_string": new})

    def shell(self, command):
        return Call("Bash", {"command": command})

    def mcp(self, tool, given):
        return Call(f"mcp__greplica-git__{tool}", given)


class Codex(Interactive):
    """Its default model calls tools from JavaScript."""

    name, binary = "codex", "@openai/codex/bin/codex.js"
    transcripts = ".codex/sessions/*/*/*/*.jsonl"

    def configure(self, more=""):
        self.model.is_aside = lambda request: "format" in request.get("text", {})
        settings = f"""
            model_provider = "mock"
            approval_policy = "never"
            sandbox_mode = "workspace-write"
            check_for_update_on_startup = false
            mcp_optional_startup_grace_ms = 60000
            features.daemon_auto_start = false
            model_providers.mock = {{ name = "mock", base_url = "{self.model.url}/v1" }}
            projects."{self.repo.root}".trust_level = "trusted"
        """
        put(self.home / ".codex/config.toml", settings + more)
        return {}

    def arguments(self, prompt, again):
        # The flag stands for the user's answer to /hooks.
        return [*["resume", "--last"] * again, "--dangerously-bypass-hook-trust", prompt]

    def script(self, tool, given):
        return Call("exec", f"text(await tools.{tool}({json.dumps(given)}));")

    def read(self):
        return self.shell("cat headers.py")

    def edit(self, old, new):
        return self.script("apply_patch", patch(old, new, Path(self.file).read_text()))

    def shell(self, command):
        return self.script("exec_command", {"cmd": command, "login": False})

    def mcp(self, tool, given):
        call = f"await tools.mcp__greplica_git__{tool}({json.dumps(given)})"
        return Call("exec", f"text(({call}).structuredContent);")


class Copilot(Program):
    name, binary = "copilot", "@github/copilot-linux-*/copilot"
    transcripts = ".copilot/session-state/*/events.jsonl"

    def configure(self):
        provider = {"COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1", "COPILOT_MODEL": "mock"}
        return provider | {"COPILOT_OFFLINE": "true", "COPILOT_ALLOW_ALL": "true"}

    def arguments(self, prompt, again):
        return [*["--continue"] * again, "-p", prompt]

    def read(self):
        return Call("view", {"path": self.file, "view_range": [1, 8]})

    def edit(self, old, new):
        return Call("edit", {"path": self.file, "old_str": old, "new_str": new})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run"})

    def mcp(self, tool, given):
        return Call(f"greplica-git-{tool}", given)


class Gemini(Program):
    name, binary = "gemini", "@google/gemini-cli/bundle/gemini.js"
    transcripts = ".gemini/tmp/*/chats/*.jsonl"

    def configure(self):
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        settings["privacy"] = {"usageStatisticsEnabled": False}
        put(self.home / ".gemini/settings.json", settings)
        provider = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url}
        return provider | {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}

    def arguments(self, prompt, again):
        return [*["--resume", "latest"] * again, "-m", "gemini-2.5-pro", "--yolo", "-p", prompt]

    def read(self):
        return Call("read_file", {"file_path": "headers.py", "start_line": 1, "end_line": 8})

    def edit(self, old, new):
        given = {"file_path": "headers.py", "old_string": old, "new_string": new}
        return Call("replace", given | {"instruction": "Edit"})

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def mcp(self, tool, given):
        return Call(f"mcp_greplica-git_{tool}", given)


class OpenCode(Interactive):
    """`opencode run` exits before a plugin can answer the end of a turn."""

    name, binary = "opencode", "opencode-linux-*/bin/opencode"
    transcripts = ".local/share/opencode/opencode.db"

    def configure(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}
        mock = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
        settings = {"model": "mock/mock", "provider": {"mock": mock}}
        put(self.home / ".config/opencode/opencode.json", settings)
        quiet = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
        return quiet | {"npm_config_offline": "true"}  # It would wait for its plugin library.

    def arguments(self, prompt, again):
        # Its terminal sends no prompt to a session that it continues.
        return ["run", "--continue", prompt] if again else ["--prompt", prompt]

    def read(self):
        return Call("read", {"filePath": self.file, "offset": 1, "limit": 8})

    def edit(self, old, new):
        return Call("edit", {"filePath": self.file, "oldString": old, "newString": new})

    def shell(self, command):
        return Call("bash", {"command": command})

    def mcp(self, tool, given):
        return Call(f"greplica-git_{tool}", given)


PROGRAMS = {program.name: program for program in (Claude, Codex, Copilot, Gemini, OpenCode)}
