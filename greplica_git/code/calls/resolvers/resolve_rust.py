"""Name resolution for Rust: a module is a file or `mod` block, and `Cargo.toml` names crates."""

from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, dirname, join, normpath

from greplica_git.code.calls.invalidation import path_need
from greplica_git.code.calls.links import FileInterface, ReferenceSite
from greplica_git.code.calls.resolvers import resolver
from greplica_git.code.calls.resolvers.manifests import ImportSettings
from greplica_git.code.calls.resolvers.project_files import grouped, nearest
from greplica_git.code.calls.resolvers.resolver import OUT, RouteResolver, RouteValue, Values
from greplica_git.code.syntax.normal_form import node_types
from greplica_git.text.paths import upwards

_TARGET_FOLDERS = ("tests", "examples", "benches", "bin")  # Each file in one is a crate.
_TYPE_PRESERVING = node_types("as_mut as_ref borrow borrow_mut clone default to_owned")
# Every file has these. One that defines its own `write!` mostly keeps it to itself.
_PRELUDE_MACROS = node_types(
    "assert assert_eq assert_ne cfg column compile_error concat dbg debug_assert debug_assert_eq"
    " debug_assert_ne env eprint eprintln file format format_args include include_bytes"
    " include_str line matches module_path option_env panic print println stringify thread_local"
    " todo unimplemented unreachable vec write writeln"
)


class RustResolver(RouteResolver):
    TAKING = node_types(
        "borrow borrow_mut expect get_or_init into_inner unwrap unwrap_or unwrap_or_default"
        " unwrap_or_else"
    )
    KEEPING = node_types(
        "as_deref as_mut as_ref as_slice clone cloned context copied drain filter find first get"
        " get_mut into_iter iter iter_mut last lock map_err next ok ok_or ok_or_else pop read rev"
        " take values with_context write"
    )

    def keys(self, path: str, surface: FileInterface) -> Iterator[tuple[str, str]]:
        yield from resolver.receiver_keys(surface)
        for name, found in surface.defs.items():
            if found.kind == "macro":
                yield f"{name.rpartition('.')[2]}!", name

    @cached_property
    def _manifests(self) -> tuple[dict[str, list[str]], set[str]]:
        """Each library's root files by crate name, and all the roots that manifests declare."""
        crates: dict[str, list[str]] = {}
        roots = set()
        for path, manifest in self.project.manifests("Cargo.toml").items():
            if "name" in manifest:
                own = [normpath(join(dirname(path), root)) for root in manifest["roots"]]
                roots.update(own)
                crates.setdefault(manifest["name"].replace("-", "_"), []).append(own[-1])
        return crates, roots

    @cached_property
    def _declared_roots(self) -> dict[str, list[str]]:
        """The crate roots that manifests declare, by folder."""
        return grouped((dirname(root), root) for root in sorted(self._manifests[1]))

    def _manifest(self, folder: str) -> ImportSettings:
        return self.project.manifest(normpath(join(folder, "Cargo.toml")))

    def _above(self, folder: str, key: str) -> str:
        """Return the nearest folder whose manifest has this key, or else the folder itself."""
        return next((up for up in (*upwards(folder), "") if key in self._manifest(up)), folder)

    def _library(self, path: str, name: str) -> list[str]:
        """Return the root file of the crate that a file calls `name`, if in this repository."""
        home = self._above(dirname(path), "name")
        own = self._manifest(home)
        entry = own.get("dependencies", {}).get(name, {})
        top = join(home, own["member of"]) if "member of" in own else self._above(home, "workspace")
        if "workspace" in entry:
            home, entry = top, self._manifest(top).get("workspace", {}).get(name, {})
        if "package" in entry and "path" not in entry:
            # It is a registry's, often an earlier release of a crate here, unless that is patched.
            patches = self._manifest(top).get("patch", {})
            home, entry = top, patches.get(entry["package"].replace("-", "_"), {})
            if "path" not in entry:
                return []
        folder = join(home, entry.get("path", ""))
        if "path" in entry and (roots := self._manifest(folder).get("roots")):
            return [normpath(join(folder, roots[-1]))]
        return nearest(path, self._manifests[0].get(name, ()))

    def _first(self, *paths: str) -> Values:
        self.needs.update(map(path_need, paths))
        return tuple(RouteValue("module", path) for path in paths if path in self.project.files)[:1]

    def _is_root(self, path: str) -> bool:
        return basename(path) in ("lib.rs", "main.rs", "build.rs") or path in self._manifests[1]

    def _roots_in(self, folder: str) -> list[str]:
        declared = self._declared_roots.get(folder, ())
        return [join(folder, "lib.rs"), join(folder, "main.rs"), *declared]

    def module(self, path: str, spec: str) -> Values:
        how, _, name = spec.partition(":")
        folder = dirname(path)
        if how == "self":
            return (RouteValue("module", path, name),)
        if how == "path":
            return self._first(normpath(join(folder, name)))
        if how == "mod":
            homes = [path.removesuffix(".rs"), folder]
            if self._is_root(path) or basename(path) == "mod.rs":
                homes = [folder]
            return self._first(*(join(h, name + end) for h in homes for end in (".rs", "/mod.rs")))
        if name:
            return self._first(*self._library(path, name)) or OUT
        if self._is_root(path):
            return (RouteValue("module", path),)
        for around in (*upwards(folder), ""):
            if found := self._first(*self._roots_in(around)):
                return found
            if basename(around) in _TARGET_FOLDERS and around == folder and "src/tests" not in path:
                break
        return (RouteValue("module", path),)

    def in_module(self, module: RouteValue, name: str) -> Values:
        path, inner = module.path, module.name
        if name.endswith("!"):
            return self._macro(path, name)
        if name == "super":
            if inner:
                return (module._replace(name=inner.rpartition(".")[0]),)
            folder = dirname(dirname(path) if basename(path) == "mod.rs" else path)
            return self._first(f"{folder}.rs", join(folder, "mod.rs"), *self._roots_in(folder))
        full = f"{inner}.{name}".lstrip(".")
        own = self.defined(path, full)
        if own and self.read_def(own[0]).kind in ("module", "macro"):
            own = ()
        # A module and a function can have one name.
        return own + (self.exported(path, full) or ()) or self.starred(path, name, inner)

    def free(self, path: str, name: str) -> Values:
        if not name.endswith("!"):
            return self.starred(path, name) or self.module(path, f"crate:{name}")
        found = self._macro(path, name)
        return found if found[0].path == path or name[:-1] not in _PRELUDE_MACROS else OUT

    def _macro(self, path: str, name: str) -> Values:
        """Return the macros of this name that a file defines, or else the nearest ones."""
        found = self.keyed(name)
        own = tuple(each for each in found if each.path == path)
        return own or resolver.nearest_values(path, found) or OUT

    def extensions(self, owner: RouteValue, name: str) -> Values:
        return self.receiver_members(owner, name)

    def bases(self, owner: RouteValue) -> Values:
        """Return a type's supertraits and the traits that it implements."""
        traits = self.each(self.follow, self.receiver_members(owner, "impl"), "bases")
        return super().bases(owner) + traits

    def _member(self, owner: RouteValue, name: str) -> Values:
        found = super()._member(owner, name)
        if not found and owner.kind in ("instance", "def") and name in _TYPE_PRESERVING:
            return resolver.wrap_values("giving", self.step(owner, ":"))
        return found

    def is_import(self, path: str, site: ReferenceSite, target: RouteValue) -> bool:
        return site.route[0] in "@$" and " :" not in site.route and " (" not in site.route
