"""The registry of supported coding agents, each defined in a module of its own."""

import os
from importlib import import_module

from greplica_git.agents.agent import PROGRAM, Agent, Hook

__all__ = ["AGENTS", "PROGRAM", "Agent", "Hook", "all_agents", "load_agent"]

# Each is a module here, with an `AGENT`. One that also runs other agents' hooks is listed with a
# field that only its payloads have, by which those hooks know to keep quiet.
AGENTS: dict[str, str | None] = {
    "claude": None,
    "codex": None,
    "cursor": "cursor_version",
    "copilot": None,
    "gemini": None,
    "opencode": None,
}


def load_agent(name: str) -> Agent:
    agent: Agent = import_module(f"{__name__}.{name}").AGENT
    return agent


def all_agents() -> list[Agent]:
    return [load_agent(name) for name in AGENTS]


def is_run_by_agent() -> bool:
    """Return whether an agent is running this command, going by its shell's environment."""
    return any(os.environ.get(agent.shell_variable) for agent in all_agents())
