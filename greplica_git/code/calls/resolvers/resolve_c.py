"""Name resolution for C and C++: declarations in included headers, and their definitions."""

from collections.abc import Iterator
from functools import cache
from posixpath import basename, dirname, join, normpath

from greplica_git.code.calls.invalidation import path_need, stars_need
from greplica_git.code.calls.links import FileInterface, ReferenceSite
from greplica_git.code.calls.resolvers import resolver
from greplica_git.code.calls.resolvers.project_files import ProjectFiles, nearest
from greplica_git.code.calls.resolvers.resolver import OUT, RouteResolver, RouteValue, Values
from greplica_git.code.syntax.normal_form import node_types
from greplica_git.text.paths import stem

_HEADERS = (".h", ".hpp", ".hh", ".hxx")


class CResolver(RouteResolver):
    TAKING = node_types("at back front top")
    KEEPING = node_types("begin")

    def __init__(self, project: ProjectFiles) -> None:
        super().__init__(project)
        self._includes = cache(self._direct_includes)

    def keys(self, path: str, surface: FileInterface) -> Iterator[tuple[str, str]]:
        yield from resolver.receiver_keys(surface)
        for name, found in surface.defs.items():
            if found.kind not in ("field", "member", "namespace") and "~" not in name:
                # The members of an enum, and a struct's tag inside a typedef, are not qualified.
                owner = surface.defs.get(name.rpartition(".")[0])
                is_loose = owner and (found.kind == "enumerator" or owner.kind == "alias")
                yield "::" + (_without_owner(name) if is_loose else name), name
            elif found.kind == "namespace" and path.endswith(_HEADERS):
                yield f"{name}::", name

    def module(self, path: str, spec: str) -> Values:
        self.needs.add(path_need(spec))
        return tuple(RouteValue("module", each) for each in self._header(path, spec)) or OUT

    def _header(self, path: str, spec: str) -> list[str]:
        """Find a header beside the file, or else the nearest that an include folder could give."""
        if (beside := normpath(join(dirname(path), spec))) in self.project.files:
            return [beside]
        ending = "/" + normpath(spec).replace("../", "")
        namesakes = self.project.by_name.get(basename(spec), ())
        return nearest(path, (each for each in namesakes if f"/{each}".endswith(ending)))[:1]

    def _direct_includes(self, path: str) -> tuple[list[str], set[str]]:
        """Return the headers that a file includes directly, and the needs of finding them."""
        specs = [route[1:] for route in self.project.surface(path).stars.get("#", ())]
        headers = [header for spec in specs for header in self._header(path, spec)]
        return headers, {stars_need(path, "#"), *map(path_need, specs)}

    def _closure(self, path: str) -> Values:
        """Return one value that wraps the set of a file and all its transitive includes."""
        seen, waiting = {path}, [path]
        while waiting:
            headers, needs = self._includes(waiting.pop())
            self.needs |= needs
            waiting += (header for header in headers if header not in seen)
            seen.update(headers)
        return (RouteValue("many", inside=(frozenset(seen),)),)

    def _visible_files(self, path: str) -> frozenset[str]:
        found = self.memoized(self._closure, path)
        return found[0].inside[0] if found else frozenset([path])

    def _named(self, path: str, name: str) -> Values:
        """Return what a qualified name means in a file."""
        found = self.keyed(f"::{name}")
        if not found:
            space = self.keyed(f"{name}::") or self.defined(path, name)
            is_space = space and self.read_def(space[0]).kind == "namespace"
            return (RouteValue("module", path, name),) if is_space else ()
        seen = self._visible_files(path)
        kinds = {each: self.read_def(each).kind for each in found if each.path in seen}
        own = [each for each, kind in kinds.items() if each.path == path and kind != "prototype"]
        if any(kinds[each] in ("static", *resolver.CLASSES) for each in own):
            return tuple(own)
        if not kinds:  # A class may be only declared here, as in `class Cache;`.
            classes = [each for each in found if self.read_def(each).kind in resolver.CLASSES]
            return tuple(classes) if len(classes) == 1 else ()
        headers = [each.path for each, kind in kinds.items() if kind == "prototype"]
        return (*kinds, *(self._linked(found, headers) if headers and not own else ()))

    def _linked(self, found: Values, headers: list[str]) -> Values:
        """Return a prototype's definition, or `UNSURE`: several programs may each have one."""
        bodies = tuple(each for each in found if self.read_def(each).kind == "function")
        if len(bodies) > 1:
            near = resolver.nearest_values(headers[0], bodies)
            bodies = tuple(each for each in near if stem(each.path) in map(stem, headers)) or near
        return bodies if len(bodies) == 1 else (resolver.UNSURE,)

    def free(self, path: str, name: str) -> Values:
        if name == "std":
            return OUT
        return self._named(path, name) or self.starred(path, name)

    def in_module(self, module: RouteValue, name: str) -> Values:
        """Look up a name in a namespace, whose `path` is that of the file that mentions it."""
        return self._named(module.path, f"{module.name}.{name}")

    def _member(self, owner: RouteValue, name: str) -> Values:
        kind = self.read_def(owner).kind if owner.kind in ("def", "instance") else ""
        if kind == "namespace":
            return self._named(owner.path, f"{owner.name}.{name}")
        if kind in resolver.CLASSES and owner.short_name == name:
            return (owner._replace(kind="def"),)  # And not its constructor.
        found = super()._member(owner, name)
        if not found and name == "get" and owner.kind == "instance":  # Of a smart pointer.
            return resolver.wrap_values("giving", (owner,))
        return found

    def is_import(self, path: str, site: ReferenceSite, target: RouteValue) -> bool:
        """Return whether both files are source files, which are linked rather than included."""
        return not (path.endswith(_HEADERS) or target.path.endswith(_HEADERS))

    def extensions(self, owner: RouteValue, name: str) -> Values:
        return self.receiver_members(owner, name)

    def constructors(self, owner: RouteValue) -> Values:
        name = owner.short_name
        return self.own_member(owner, name) + self.receiver_members(owner, name)


def _without_owner(name: str) -> str:
    """Return a qualified name without its innermost owner: `a.c` for `a.b.c`."""
    *outer, _, own = name.split(".")
    return ".".join([*outer, own])
