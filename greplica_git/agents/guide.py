"""Placement of the usage guide in instruction files, so that each agent reads it exactly once."""

from collections.abc import Collection
from pathlib import Path

from greplica_git.agents import Agent, all_agents
from greplica_git.agents.file_edits import FileEdits
from greplica_git.text.managed_block import MarkedBlock

BLOCK = MarkedBlock("greplica-git-guide")


def text() -> str:
    return Path(__file__).with_name("guide.md").read_text(encoding="utf-8")


def place(edits: FileEdits, installed: Collection[Agent]) -> None:
    """Add or remove the guide in instruction files to suit exactly the `installed` agents."""
    files = {agent: agent.guide_files(edits) for agent in all_agents()}
    wanted = {path.resolve() for agent in installed for path in files[agent][:1]}
    for path in (path for paths in files.values() for path in paths):
        put(edits, path, text() if path.resolve() in wanted else "")
    if edits.root:
        for agent in files:
            agent.supplement_guide(edits, edits.root, agent in installed)


def is_in(edits: FileEdits, path: Path) -> bool:
    return BLOCK.span(edits.read(path), edits.name(path)) is not None


def put(edits: FileEdits, path: Path, body: str) -> None:
    """Write `body` as the guide's block in a file, or remove the block if `body` is empty."""
    data, name = edits.read(path), edits.name(path)
    edits.write(path, BLOCK.put(data, body, name) if body else BLOCK.remove(data, name), "guide")
