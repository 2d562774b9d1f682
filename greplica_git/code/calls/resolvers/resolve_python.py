"""Name resolution for Python: a module is a path without its extension, below an import root."""

import builtins
import sys
from collections import deque
from functools import cache, cached_property
from posixpath import basename, dirname, join, normpath

from greplica_git.code.calls.invalidation import path_need
from greplica_git.code.calls.links import AUTOUSE, PLUGINS, FileLinks, ReferenceSite
from greplica_git.code.calls.resolvers.project_files import ProjectFiles, grouped, nearest
from greplica_git.code.calls.resolvers.resolver import OUT, RouteResolver, RouteValue, Values
from greplica_git.code.syntax.normal_form import node_types
from greplica_git.store.call_db import ResolvedFile
from greplica_git.text.paths import upwards

_MODULE_SUFFIXES = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_SOURCE_FOLDERS = ("src", "lib", "python")
_PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


class PythonResolver(RouteResolver):
    CONSTRUCTOR = "__init__"
    TAKING = node_types("get pop popleft setdefault")
    KEEPING = node_types("copy values")

    def __init__(self, project: ProjectFiles) -> None:
        super().__init__(project)
        self._with_top = cache(self._roots_with)

    def resolve(self, path: str, links: FileLinks | None) -> ResolvedFile:
        if links and links.tests:  # They all take the automatic fixtures, so the file does.
            autouse = ReferenceSite(links.tests[0][1], 0, "use", "", "%", None, None)
            links = links._replace(sites=[*links.sites, autouse])
        return super().resolve(path, links)

    def module(self, path: str, spec: str) -> Values:
        names = [name for name in spec.split(".") if name]
        if dots := len(spec) - len(spec.lstrip(".")):
            return self._within("/".join(path.split("/")[:-dots]), names)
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
        if whole or names[0] in sys.stdlib_module_names:
            return tuple(whole[:1]) or OUT
        return tuple(found[:1]) or self._find_in_projects(path, names) or OUT

    def _is_package(self, folder: str) -> bool:
        return join(folder, "__init__.py") in self.project.files

    @cached_property
    def _roots(self) -> dict[str, list[str]]:
        """The folders that hold a top-level package, by the package's name."""
        packages = map(dirname, self.project.by_name.get("__init__.py", ()))
        tops = (package for package in packages if not self._is_package(dirname(package)))
        return grouped((basename(package), dirname(package)) for package in tops)

    @cached_property
    def _sources(self) -> list[str]:
        return [folder for folder in _SOURCE_FOLDERS if not self._is_package(folder)]

    @cached_property
    def _projects(self) -> list[str]:
        """The import roots of each project in the repository, the innermost first."""
        found: set[str] = set()
        for name in _PROJECT_FILES:
            for path, settings in self.project.manifests(name).items():
                folders = ("", *_SOURCE_FOLDERS, *settings.get("roots", ()))
                roots = (normpath(join(dirname(path), each)) for each in folders)
                found.update(root for root in roots if root in self.project.folders)
        roots = ("" if root == "." else root for root in sorted(found, reverse=True))
        return [root for root in roots if not self._is_package(root)]

    def _roots_with(self, name: str) -> list[str]:
        """Return the projects' import roots that have a module or a folder of this name."""
        return [root for root in self._projects if self._at(join(root, name))]

    def _find_in_projects(self, path: str, names: list[str]) -> Values:
        """Return a module, or part of a namespace package, from the nearest project with it."""
        self.needs.update(map(path_need, ("setup", *names)))
        found = [each for root in self._with_top(names[0]) for each in self._at(join(root, *names))]
        best = [each.path for each in found if self.files(each)] or [each.path for each in found]
        return tuple(RouteValue("module", base) for base in nearest(path, best)[:1])

    def _within(self, package: str, names: list[str]) -> Values:
        """Return a package's submodule. A namespace package can span several projects."""
        own = self._at(base := join(package, *names).rstrip("/"))
        if own or self._is_package(package) or package not in self.project.folders:
            return own
        self.needs.add(path_need("setup"))
        root = next((root for root in self._projects if not root or root in upwards(package)), None)
        if root is None or root == package:
            return ()
        return self._find_in_projects(base, base.removeprefix(join(root, "")).split("/"))

    def _at(self, base: str) -> Values:
        self.needs.add(path_need(base))
        module = RouteValue("module", base)
        return (module,) if self.files(module) or base in self.project.folders else ()

    def files(self, module: RouteValue) -> list[str]:
        paths = ((module.path + form).lstrip("/") for form in _MODULE_SUFFIXES)
        return [path for path in paths if path in self.project.files][:1]

    def in_module(self, module: RouteValue, name: str) -> Values:
        for path in self.files(module):
            found = self.defined(path, name) or self.exported(path, name)
            if found := found or self.starred(path, name):
                return found
        return self._within(module.path, [name])

    def free(self, path: str, name: str) -> Values:
        return self.starred(path, name) or (OUT if hasattr(builtins, name) else ())

    def fixture(self, path: str, name: str) -> Values:
        files = [each.path for each in self.memoized(self._fixture_files, path)]
        if not name:
            routes = ((file, route) for file in files for route in self.stars(file, AUTOUSE))
            return tuple(each for file, route in routes for each in self.run(file, route))
        files, name = (files, name[1:]) if name[0] == "^" else ([path, *files], name)
        for file in files:
            found = self.exported(file, f"%{name}")
            if file == path or basename(file) == "conftest.py":  # It may be assigned or imported.
                found = found or self.defined(file, name) or self.exported(file, name)
            if found:
                return found
        return ()

    def _fixture_files(self, path: str) -> Values:
        """Return the other files whose fixtures a file can use, the nearest first."""
        self.needs.add(path_need("conftest"))
        above = (join(folder, "conftest.py") for folder in (*upwards(dirname(path)), ""))
        found: dict[str, None] = {}
        waiting = deque(file for file in (path, *above) if file in self.project.files)
        while waiting:
            if (file := waiting.popleft()) not in found:
                found[file] = None
                waiting.extendleft(self._modules_in(file, ""))
                waiting.extend(self._modules_in(file, PLUGINS))
        return tuple(RouteValue("module", file) for file in found if file != path)

    def _modules_in(self, path: str, key: str) -> list[str]:
        found = (each for route in self.stars(path, key) for each in self.run(path, route))
        return [file for each in found if each.kind == "module" for file in self.files(each)]
