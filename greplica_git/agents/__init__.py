"""Coding agents: a module for each, and the code that sets them up."""

from greplica_git.agents.products import PRODUCTS as AGENTS
from greplica_git.agents.products import PROGRAM, Product

__all__ = ["AGENTS", "PROGRAM", "load"]


def load(name: str) -> Product:
    return AGENTS[name]
