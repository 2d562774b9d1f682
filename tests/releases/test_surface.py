"""A program that was written against a release keeps working."""

import json

import pytest

import greplica_git
from tests.releases import kept


@pytest.fixture
def surface(release):
    return json.loads((release / "surface.json").read_text())


def broken(then, now):
    """How an outcome differs from the release's, but for new keys, filled nulls, fewer types."""
    faults = [f"exit {now['status']}"] if now.get("status") != then.get("status") else []
    for path, types in then.get("shape", {}).items():
        found = now.get("shape", {}).get(path, "gone")
        if found == "gone" or not (types == "null" or {*found.split()} <= {*types.split()}):
            faults.append(f"{path} was {types}, and is {found}")
    return faults


def test_commands_give_the_same_exit_statuses_and_json(repo, surface):
    try:
        faults = [
            (step.get("run") or step["call"], fault)
            for step in surface["tour"]
            for fault in broken(step, kept.take(repo, step))
        ]
    finally:
        kept.run(repo, "git watch --stop")
    assert faults == []


def test_every_flag_is_still_offered(repo, surface):
    """The tour cannot tell a flag that is gone from one that exits 2 there, as `--term` does."""
    for command, flags in surface["commands"].items():
        assert set(flags) - {"-h"} <= set(kept.flags(repo, command)), command


def test_the_hooks_in_users_settings_still_answer(repo, surface):
    kept.ask(repo, "graph context outbox")  # A hook never waits for a rebuild.
    for then in surface["hooks"]:
        payload = then["payload"]
        if payload.get("tool_name") == "Read":  # With no task, a whole file brings only rules.
            payload = payload | {"tool_input": payload["tool_input"] | {"limit": 100}}
        assert broken(then, kept.hook(repo, then["command"], payload)) == [], then


def test_those_hooks_are_known_as_ours(repo):
    kept.ask(repo, "hook uninstall")
    assert "hook run" not in "".join(path.read_text() for path in repo.root.glob(".c*/*.json"))


def test_mcp_tools(repo, surface):
    tools, shapes = kept.serve(repo, surface["calls"])
    for tool, parameters in surface["tools"].items():
        for name in {*parameters, *tools[tool]}:
            assert set(parameters.get(name, ["absent"])) <= set(tools[tool][name]), (tool, name)
    for then, shape in zip(surface["calls"], shapes, strict=True):
        assert broken(then, {"shape": shape}) == [], then["tool"]


def test_settings(repo, surface, home):
    repo.write({".greplica/config.toml": None})
    file = home / ".config/greplica-git/config.toml"
    file.parent.mkdir(parents=True)
    for key, value in surface["settings"].items():
        file.write_text(f"{key} = 0.5\n")
        status, _, err = kept.run(repo, "graph context outbox")
        assert status == 2 and key in err  # So it is read, not passed over.
        file.write_text(f"{key} = {json.dumps(value)}\n")
        status, _, err = kept.run(repo, "graph context outbox")
        assert status == 0 and key not in err


def test_the_python_api(surface):
    assert set(surface["exports"]) <= set(greplica_git.__all__) <= set(dir(greplica_git))
    methods = kept.methods()
    for name, then in surface["methods"].items():
        now = methods[name]
        positional = [one for one in then if one["kind"] != "KEYWORD_ONLY"]
        assert now[: len(positional)] == positional, name
        assert [one for one in then if one not in now] == [], name
        assert all("default" in one for one in now if one not in then), name
