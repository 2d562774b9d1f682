"""Other programs, Pythons, proxies and folders."""

import ast
import os
import shutil
import socket
import sqlite3
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

import greplica_git
from greplica_git.ingest.sources.pulls.client import GitHubClient
from greplica_git.ingest.sources.pulls.remote import GitHubProject
from greplica_git.system import programs
from tests.repos import Sandbox
from tests.safety.payments import tool, users_settings

ROOT = Path(__file__).parents[2]


def program(path):
    path.write_text("#!/bin/sh\nexit 9\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("entry", [".", ""])
def test_a_cloned_git_is_never_run(repo, cli, monkeypatch, entry):
    program(repo.root / "git")
    monkeypatch.setenv("PATH", f"{entry}{os.pathsep}{os.environ['PATH']}")
    assert cli("git", "ingest").status == 0


def test_nor_on_windows(repo, tmp_path, monkeypatch):
    program(repo.root / "git.EXE")
    program(tmp_path / "git")  # A script for another shell.
    real = program(tmp_path / "git.EXE")
    with monkeypatch.context() as windows:
        windows.chdir(repo.root)
        windows.setattr(sys, "platform", "win32")
        windows.setenv("PATHEXT", ".COM;.EXE")
        windows.setenv("PATH", f'.{os.pathsep}"{tmp_path}"')
        found = [programs.find(name) for name in ("git", "git.EXE", "./git.EXE", "codex")]
    assert found == [real, real, None, None]


def test_no_process_is_started_with_a_window():
    starts = [
        (path.name, [keyword.arg for keyword in node.keywords])
        for path in Path(greplica_git.__file__).parent.rglob("*.py")
        if "subprocess" in (text := path.read_text("utf-8"))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) in ("subprocess.Popen", "subprocess.run")
    ]
    assert starts and [name for name, given in starts if "creationflags" not in given] == []


def test_only_pythons_with_wheels_are_offered():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    allowed = SpecifierSet(project["requires-python"])
    assert [f"3.{minor}.0" in allowed for minor in (10, 11, 14, 15)] == [False, True, True, False]
    assert "uv tool install --managed-python --python 3.13 ." in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("command", ["init", "doctor"])
def test_an_old_sqlite_is_named(cli, monkeypatch, command):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    outcome = cli(command)
    assert outcome.status == 2 and "SQLite 3.34.1, and 3.35 or later is needed" in outcome.err


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ALL_PROXY", "socks5://{}"),
        ("ALL_PROXY", "socks5h://{}"),
        ("ALL_PROXY", "socks://{}"),
        ("SSL_CERT_FILE", "missing.pem"),
    ],
)
def test_a_proxy_that_does_not_work_costs_only_the_pull_requests(
    repo, cli, monkeypatch, variable, value
):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*unanswered.getsockname())
        users_settings(f'github.hosts = ["http://{address}"]\n')
        repo.git("remote", "add", "origin", f"http://{address}/team/pay.git")
        monkeypatch.setenv(variable, value.format(address))
        outcome = cli("git", "ingest", "--prs", "--json")
    assert outcome.json["commits"] == 2 and "pull requests were left" in outcome.err


@pytest.mark.parametrize(
    ("host", "variables"),
    [
        ("github.com", ["GH_TOKEN", "GITHUB_TOKEN"]),
        ("team.ghe.com", ["GH_TOKEN", "GITHUB_TOKEN"]),
        ("git.example.com", ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]),
    ],
)
def test_each_host_gets_only_its_own_token(monkeypatch, host, variables):
    for name in ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"):
        monkeypatch.setenv(name, name)
    project = GitHubProject(host, "team/pay", f"https://{host}")
    assert GitHubClient(project, "given").token == "given"
    for name in variables:
        assert GitHubClient(project, None).token == name
        monkeypatch.delenv(name)
    assert GitHubClient(project, None).token is None


def test_the_mcp_server_runs_outside_a_repository_and_its_tools_explain(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    (notes := tmp_path / "notes").mkdir()
    failed, said = tool(notes, "context", query="anything")
    assert failed and "is not a git repository" in said
    Sandbox(notes).git("init", "-q")
    assert not tool(notes, "context", query="anything")[0]


def test_dubious_ownership_comes_with_a_cure_that_works(repo, cli, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    refused = cli("git", "ingest")
    assert refused.status == 2 and "another user owns it" in refused.err
    git, *cure = refused.err.split("`")[1].split()
    assert shutil.which(git)
    repo.git(*cure)
    assert cli("git", "ingest").status == 0
