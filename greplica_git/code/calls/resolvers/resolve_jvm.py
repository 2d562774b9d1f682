"""Name resolution for Java and Kotlin: a definition is found by package, not by file path."""

from collections.abc import Iterator

from greplica_git.code.calls.links import FileInterface, ReferenceSite
from greplica_git.code.calls.resolvers import resolver
from greplica_git.code.calls.resolvers.resolver import OUT, RouteResolver, RouteValue, Values
from greplica_git.code.syntax.normal_form import node_types


class JvmResolver(RouteResolver):
    TAKING = node_types("first firstOrNull get getValue last next orElse orElseThrow peek poll pop")
    KEEPING = node_types("filter findFirst iterator sorted stream toList values")

    def keys(self, path: str, surface: FileInterface) -> Iterator[tuple[str, str]]:
        for name, found in surface.defs.items():
            if "." not in name and "~" not in name:
                yield f"{surface.package}.{name}", name
                if found.receiver:
                    yield f">{name}", name

    def module(self, path: str, spec: str) -> Values:
        names = spec.replace("`", "").split(".")
        for end in range(len(names), 1, -1):
            if found := self._top_level(path, ".".join(names[: end - 1]), names[end - 1]):
                for name in names[end:]:
                    found = self.each(self.member, found, name) or found
                return found
        return OUT if spec.lower() != spec else (RouteValue("module", path, spec),)

    def _top_level(self, path: str, package: str, name: str) -> Values:
        """Return a package's top-level definitions of a name.

        Two builds may each have a Java class, so the nearest wins. All Kotlin `actual`s are kept.
        """
        found = self.keyed(f"{package}.{name}")
        near = resolver.nearest_values(path, found)
        return tuple(each for each in found if each in near or not each.path.endswith(".java"))

    def files(self, module: RouteValue) -> list[str]:
        return []

    def in_module(self, module: RouteValue, name: str) -> Values:
        """Look up a name in a package, whose `path` is that of the file that mentions it."""
        return self._top_level(module.path, module.name, name)

    def free(self, path: str, name: str) -> Values:
        found = self._top_level(path, self.package(path), name)
        found = tuple(each for each in found if not self.read_def(each).receiver)
        return found or self.starred(path, name) or (OUT if name[:1].isupper() else ())

    def _member(self, owner: RouteValue, name: str) -> Values:
        is_namesake = owner.kind in ("def", "instance") and owner.short_name == name
        if is_namesake and self.read_def(owner).kind in resolver.CLASSES:
            return (owner._replace(kind="def"),)  # And not its constructor.
        found = super()._member(owner, name)
        if found == OUT:
            # Types from outside are not told apart, so an extension of one is matched by name.
            receivers = (self.follow(each, "receiver") for each in self.keyed(f">{name}"))
            return () if any(not each or each[0].kind != "instance" for each in receivers) else OUT
        return found

    def extensions(self, owner: RouteValue, name: str) -> Values:
        if self.own_member(owner, name):
            return ()
        return self.with_receiver(owner, self.keyed(f">{name}"))

    def constructors(self, owner: RouteValue) -> Values:
        return self.own_member(owner, owner.short_name) + self.own_member(owner, "constructor")

    def is_import(self, path: str, site: ReferenceSite, target: RouteValue) -> bool:
        return "." not in target.name and (target.name == site.name or site.kind == "method")
