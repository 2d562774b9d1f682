"""Name resolution for Go: a package is a folder, and `go.mod` gives its import path's prefix."""

from collections.abc import Iterator
from functools import cached_property
from posixpath import dirname, join

from greplica_git.code.calls.invalidation import path_need
from greplica_git.code.calls.links import FileInterface, ReferenceSite
from greplica_git.code.calls.resolvers.project_files import grouped, nearest
from greplica_git.code.calls.resolvers.resolver import OUT, RouteResolver, RouteValue, Values
from greplica_git.code.syntax.normal_form import node_types
from greplica_git.text.paths import upwards

_PREDECLARED = node_types(
    "append bool byte cap clear close complex complex64 complex128 copy delete error float32"
    " float64 imag int int8 int16 int32 int64 len make max min new panic print println real recover"
    " rune string uint uint8 uint16 uint32 uint64 uintptr"
)


class GoResolver(RouteResolver):
    def keys(self, path: str, surface: FileInterface) -> Iterator[tuple[str, str]]:
        for name, found in surface.defs.items():
            if found.kind not in ("field", "member") and "~" not in name:
                yield f"{dirname(path)}:{name}", name
            if found.kind == "signature":
                yield f"interface {name.rpartition('.')[2]}", name

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        manifests = self.project.manifests("go.mod").items()
        return grouped((each["module"], dirname(path)) for path, each in manifests if each)

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        paths = sorted(path for path in self.project.files if path.endswith(".go"))
        return grouped((dirname(path), path) for path in paths if not path.endswith("_test.go"))

    def module(self, path: str, spec: str) -> Values:
        if start := next((each for each in upwards(spec) if each in self._modules), None):
            root = nearest(path, self._modules[start])[0]
            folders = [join(root, spec[len(start) + 1 :]).rstrip("/")]
        else:  # Before modules, a repository's import path was its address.
            is_old = not self._modules and "." in spec.partition("/")[0]
            folders = ["/".join(spec.split("/")[3:])] if is_old and spec.count("/") > 2 else []
        self.needs.update(map(path_need, folders))
        found = tuple(RouteValue("module", each) for each in folders if each in self._packages)
        return found or OUT

    def files(self, module: RouteValue) -> list[str]:
        return self._packages[module.path]

    def _in_package(self, folder: str, name: str, package: str | None) -> Values:
        """Look up a name in a folder's `package`, or with None in the one that is not `_test`."""
        found = ((each, self.package(each.path)) for each in self.keyed(f"{folder}:{name}"))
        if package is None:
            return tuple(each for each, its in found if not its.endswith("_test"))
        return tuple(each for each, its in found if its == package)

    def in_module(self, module: RouteValue, name: str) -> Values:
        return self._in_package(module.path, name, None)

    def free(self, path: str, name: str) -> Values:
        own = self._in_package(dirname(path), name, self.package(path))
        if found := own or self.starred(path, name):
            return found
        for key, route in self.project.surface(path).names.items():
            for module in self.run(path, route) if key[0] == "@" else ():
                if module.kind == "module" and self.package(self.files(module)[0]) == name:
                    return (module,)
        return OUT if name in _PREDECLARED else ()

    def extensions(self, owner: RouteValue, name: str) -> Values:
        folder, package = dirname(owner.path), self.package(owner.path)
        return self._in_package(folder, f"{owner.name}.{name}", package)

    def is_import(self, path: str, site: ReferenceSite, target: RouteValue) -> bool:
        return site.route == f"${site.name}"
