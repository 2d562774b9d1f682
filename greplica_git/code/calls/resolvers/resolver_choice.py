"""Each language family's rules for finding a module, and a name that a file does not bind."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from greplica_git.code.calls.links import IMPORTS_ONLY, RESOLVED_FAMILIES
from greplica_git.code.calls.resolvers.resolver import ProjectFiles, RouteResolver


def resolvers(project: ProjectFiles) -> Callable[[str], RouteResolver]:
    """Return a cached lookup of each family's resolver, whose class is found by family name."""

    @cache
    def resolver(family: str) -> RouteResolver:
        if family not in (*RESOLVED_FAMILIES.values(), *IMPORTS_ONLY):
            return RouteResolver(project)
        module = import_module(
            f"{__package__}.resolve_{'others' if family in IMPORTS_ONLY else family}"
        )
        found: RouteResolver = getattr(module, f"{family.capitalize()}Resolver")(project)
        return found

    return resolver
