"""Import resolution for Dart, Elixir, Zig and Terraform."""

from collections.abc import Iterator
from functools import cached_property
from posixpath import dirname, join, normpath

from greplica_git.code.calls.invalidation import path_need
from greplica_git.code.calls.links import FileInterface
from greplica_git.code.calls.resolvers.project_files import grouped, nearest
from greplica_git.code.calls.resolvers.resolver import OUT, RouteResolver, RouteValue, Values


class _FilePathResolver(RouteResolver):
    def at(self, folder: str, spec: str) -> Values:
        file = normpath(join(folder, spec))
        self.needs.add(path_need(file))
        return (RouteValue("module", file),) if file in self.project.files else OUT


class DartResolver(_FilePathResolver):
    def module(self, path: str, spec: str) -> Values:
        if not spec.startswith("package:"):
            return self.at(dirname(path), spec)
        name, _, rest = spec.removeprefix("package:").partition("/")
        manifests = self.project.manifests("pubspec.yaml")
        own = [file for file, settings in manifests.items() if settings.get("name") == name]
        return self.at(dirname(nearest(path, own)[0]), f"lib/{rest}") if own else OUT


class ZigResolver(_FilePathResolver):
    def module(self, path: str, spec: str) -> Values:
        """Resolve a `.zig` path. Any other name comes from `build.zig`, and counts as external."""
        return self.at(dirname(path), spec) if spec.endswith(".zig") else OUT


class ElixirResolver(RouteResolver):
    def keys(self, path: str, surface: FileInterface) -> Iterator[tuple[str, str]]:
        # A `defimpl` has its protocol's name, but is no place to import that from.
        return ((name, name) for name, found in surface.defs.items() if found.kind == "module")

    def module(self, path: str, spec: str) -> Values:
        files = [each.path for each in self.keyed(spec)]
        return tuple(RouteValue("module", file) for file in nearest(path, files)) or OUT


class TerraformResolver(RouteResolver):
    """The import resolver for Terraform, where a module is a folder."""

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        paths = sorted(path for path in self.project.files if path.endswith((".tf", ".tofu")))
        return grouped((dirname(path) or ".", path) for path in paths)

    def module(self, path: str, spec: str) -> Values:
        folder = normpath(join(dirname(path), spec))
        self.needs.add(path_need("" if folder == "." else folder))
        is_local = spec[:1] == "." and folder in self._folders
        return (RouteValue("module", folder),) if is_local else OUT

    def files(self, module: RouteValue) -> list[str]:
        return self._folders[module.path]
