"""The choice of a resolver for each language family, imported on first use."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from greplica_git.code.calls.links import IMPORTS_ONLY, RESOLVED_FAMILIES
from greplica_git.code.calls.resolvers.project_files import ProjectFiles
from greplica_git.code.calls.resolvers.resolver import RouteResolver


def resolvers(project: ProjectFiles) -> Callable[[str], RouteResolver]:
    """Return a cached lookup of each family's resolver, whose class is found by family name."""

    @cache
    def resolver(family: str) -> RouteResolver:
        if family not in (*RESOLVED_FAMILIES.values(), *IMPORTS_ONLY):
            return RouteResolver(project)
        name = "others" if family in IMPORTS_ONLY else family
        module = import_module(f"{__package__}.resolve_{name}")
        found: RouteResolver = getattr(module, f"{family.capitalize()}Resolver")(project)
        return found

    return resolver
