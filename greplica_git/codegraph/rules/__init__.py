"""Each language family's rules for finding a module, and a name that a file does not bind."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from greplica_git.code.links import IMPORTING, RESOLVED
from greplica_git.codegraph.resolver import Project, Resolver


def resolvers(project: Project) -> Callable[[str], Resolver]:
    """Return a cached lookup of each family's resolver, whose class is found by family name."""

    @cache
    def resolver(family: str) -> Resolver:
        if family not in (*RESOLVED.values(), *IMPORTING):
            return Resolver(project)
        module = import_module(f"{__name__}.{'others' if family in IMPORTING else family}")
        found: Resolver = getattr(module, family.capitalize())(project)
        return found

    return resolver
