"""How each family of languages finds a module, and a name that a file does not bind."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from greplica_git.code.links import IMPORTING, RESOLVED
from greplica_git.codegraph.resolver import Project, Resolver


def resolvers(project: Project) -> Callable[[str], Resolver]:
    """By family. Each has a class of its name, in a module of its name or in `others`."""

    @cache
    def resolver(family: str) -> Resolver:
        if family not in (*RESOLVED.values(), *IMPORTING):
            return Resolver(project)
        module = import_module(f"{__name__}.{'others' if family in IMPORTING else family}")
        found: Resolver = getattr(module, family.capitalize())(project)
        return found

    return resolver
