"""How each family of languages finds a module, and a name that a file does not bind."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from greplica_git.code.links import RESOLVED
from greplica_git.codegraph.resolver import Project, Resolver


def resolvers(project: Project) -> Callable[[str], Resolver]:
    """By family. Each has a module here of its name, with a class of its name."""

    @cache
    def resolver(family: str) -> Resolver:
        if family not in RESOLVED.values():
            return Resolver(project)
        found: Resolver = getattr(import_module(f"{__name__}.{family}"), family.capitalize())(
            project
        )
        return found

    return resolver
