"""Python: a module is a path without its ending, below a folder that is no package."""

import builtins
import sys
from functools import cached_property
from posixpath import dirname, join

from greplica_git.code.syntax.language import types
from greplica_git.codegraph.resolver import OUT, Resolver, Value, Values, nearest, path_need
from greplica_git.text.paths import upwards

_FORMS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_SOURCE_FOLDERS = ("src", "lib", "python")


class Python(Resolver):
    CONSTRUCTOR = "__init__"
    TAKING = types("get pop popleft setdefault")
    KEEPING = types("copy values")

    def module(self, path: str, spec: str) -> Values:
        names = [name for name in spec.split(".") if name]
        if dots := len(spec) - len(spec.lstrip(".")):
            return self._at(join("/".join(path.split("/")[:-dots]), *names).rstrip("/"))
        if not names:
            return ()
        self.needs.update(map(path_need, names))
        around = [*upwards(dirname(path)), ""]
        roots = [folder for folder in around if not self._is_package(folder)]
        if names[0] not in sys.stdlib_module_names:
            # A script finds its neighbours even inside a package.
            roots += [*nearest(path, self._roots.get(names[0], ())), *self._sources, dirname(path)]
        found = [module for root in roots for module in self._at(join(root, *names))]
        # A folder with no `__init__.py` is the last resort, as it is for Python.
        whole = [module for module in found if self.files(module)]
        return tuple((whole or found * (names[0] not in sys.stdlib_module_names))[:1]) or OUT

    def _is_package(self, folder: str) -> bool:
        return join(folder, "__init__.py") in self.project.files

    @cached_property
    def _roots(self) -> dict[str, list[str]]:
        """By the name of a top package, the folders that hold one."""
        found: dict[str, list[str]] = {}
        for package in map(dirname, self.project.by_name.get("__init__.py", ())):
            root, _, name = package.rpartition("/")
            if not self._is_package(root):
                found.setdefault(name, []).append(root)
        return found

    @cached_property
    def _sources(self) -> list[str]:
        return [folder for folder in _SOURCE_FOLDERS if not self._is_package(folder)]

    def _at(self, base: str) -> Values:
        self.needs.add(path_need(base))
        module = Value("module", base)
        return (module,) if self.files(module) or base in self.project.folders else ()

    def files(self, module: Value) -> list[str]:
        paths = ((module.path + form).lstrip("/") for form in _FORMS)
        return [path for path in paths if path in self.project.files][:1]

    def in_module(self, module: Value, name: str) -> Values:
        for path in self.files(module):
            found = self.defined(path, name) or self.offered(path, name)
            if found := found or self.starred(path, name):
                return found
        return self._at(join(module.path, name))

    def free(self, path: str, name: str) -> Values:
        return self.starred(path, name) or (OUT if hasattr(builtins, name) else ())

    def fixture(self, path: str, name: str) -> Values:
        self.needs.add(path_need("conftest"))
        above = (join(folder, "conftest.py") for folder in (*upwards(dirname(path)), ""))
        for file in (path, *above):
            if file in self.project.files and (
                found := self.defined(file, name) or self.offered(file, name)
            ):
                return found
        return ()
