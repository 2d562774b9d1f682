"""Incremental updating of the code graph, with the same result as a full rebuild."""

import json
from contextlib import AbstractContextManager

from greplica_git.code import syntax
from greplica_git.code.calls import links
from greplica_git.code.calls.file_kinds import family_of, is_wanted, manifest_kind
from greplica_git.code.calls.invalidation import broken_by_edit, broken_by_moves, path_need
from greplica_git.code.calls.links import EMPTY_INTERFACE, FileLinks, parse_interface, parse_links
from greplica_git.code.calls.resolvers import manifests
from greplica_git.code.calls.resolvers.project_files import ProjectFiles
from greplica_git.code.calls.resolvers.resolver_choice import resolvers
from greplica_git.code.file_version import PARSING, FileVersion
from greplica_git.code.tree import Tree
from greplica_git.store.call_db import CodeGraphDb, ResolvedFile
from greplica_git.store.parse_cache import ParseCache
from greplica_git.store.skips import GuardOutcome
from greplica_git.text.paths import is_test

MAX_SITES_PER_FILE = 10_000  # Past this, only a function's first call of each target is kept.
_MAX_SITES_IN_MEMORY = 150_000
_LINKING, _RESOLVING, _DESCRIBING = "reading links", "resolving links", "reading definitions"


class CodeGraphUpdate:
    """One update of the code graph to a tree. `listed` maps the tree's paths to blob ids."""

    def __init__(
        self, graph: CodeGraphDb, cache: ParseCache, tree: Tree, listed: dict[str, str]
    ) -> None:
        self._graph, self._cache, self._tree = graph, cache, tree
        self._before = before = graph.blobs() | graph.file.to_retry()
        self._now = {p: blob for p, blob in listed.items() if p in before or is_wanted(p)}
        self._project = ProjectFiles(graph, self._now)
        self._resolver = resolvers(self._project)
        self._held: dict[str, FileLinks] = {}  # From reading them until resolving them.
        self._room = _MAX_SITES_IN_MEMORY  # How many more sites `_held` may take.
        self._broken_needs: set[str] = set()
        self._stale_families: set[str] = set()  # In these, any import may mean something else.

    def run(self) -> None:
        before, now = self._before, self._now
        changed = sorted(path for path, blob in now.items() if before.get(path) != blob)
        with self._cache.batch():
            for path in (*before.keys() - now.keys(), *changed):
                self._replace(path)
        self._broken_needs.update(broken_by_moves(before, now) if before else ())
        if path_need("__init__") in self._broken_needs:
            self._stale_families.add("python")
        again = set(changed)
        if self._broken_needs:
            again.update(self._graph.files_needing(self._broken_needs))
        if self._stale_families:
            again.update(path for path in now if family_of(path) in self._stale_families)
        for path in sorted(again):
            if family := family_of(path):
                self._resolve(path, family)

    def _resolve(self, path: str, family: str) -> None:
        found, resolver = self._held.pop(path, None) or self._links(path), self._resolver(family)
        with self._guard(path, _RESOLVING) as attempt:
            self._graph.put_links(path, resolver.resolve(path, found))
        if attempt.failed:
            # It is tried again when a name that it had looked up changes.
            self._graph.put_links(path, ResolvedFile([], set(), resolver.needs))
            self._resolver = resolvers(self._project)  # The failed one stopped halfway.
        self._keep_skips(path, _RESOLVING)

    def _replace(self, path: str) -> None:
        """Store one file's own definitions, and record the needs that the change invalidates."""
        graph, family = self._graph, family_of(path) or ""
        old = graph.surface(path) if path in self._before else None
        found = None
        if path in self._now:
            graph.put(path, self._now[path], family)
            with self._guard(path, _DESCRIBING) as attempt:
                found = self._describe(path, family)
            if attempt.failed:
                graph.put(path, self._now[path], family)  # Clears what was half written.
        else:
            graph.drop(path)
        self._keep_skips(path, PARSING, _LINKING, _DESCRIBING, _RESOLVING)
        if kind := manifest_kind(path):
            if graph.surface(path) != old:
                self._stale_families.add(manifests.READERS[kind][0])
        elif self._before and family:
            surfaces = parse_interface(old), found.surface if found else EMPTY_INTERFACE
            self._broken_needs.update(broken_by_edit(path, *surfaces, self._resolver(family).keys))

    def _describe(self, path: str, family: str) -> FileLinks | None:
        """Store a file's import settings, test cases or definitions. Return its links, if any."""
        graph = self._graph
        if kind := manifest_kind(path):
            settings = manifests.import_settings_json(path, kind, self._version(path).read() or b"")
            graph.put_definitions(path, settings)
        elif not family:
            from greplica_git.code.testcases.finder import find_cases

            cases = find_cases(path, self._version(path).read() or b"")
            graph.put_definitions(path, "", tests=[case[:3] for case in cases])
        elif found := self._links(path):
            keys = self._resolver(family).keys(path, found.surface)
            graph.put_definitions(path, json.dumps(found.surface), found.symbols, found.tests, keys)
            if (room := self._room - len(found.sites)) >= 0:
                self._held[path], self._room = found, room
            return found
        return None

    def _guard(self, path: str, step: str) -> AbstractContextManager[GuardOutcome]:
        return self._tree.skips.guard(path, step, self._now[path])

    def _keep_skips(self, path: str, *steps: str) -> None:
        """Store a file's skips with the graph, so that later answers from it can name them."""
        has_any = path in self._now and self._tree.skips.of_file(path)
        ids = self._version(path).ids if has_any else ()
        skips = (skip for skip in self._tree.skips.of_file(path) if skip.version in ids)
        self._graph.file.set_skips(path, steps, skips)

    def _version(self, path: str) -> FileVersion:
        # A sparse checkout has files that are only in git, and any has some that are only on disk.
        return self._tree.version(path) or self._tree.library.version(path, self._now[path])

    def _links(self, path: str) -> FileLinks | None:
        """Return a file's links, cached by blob so that a branch switch parses nothing twice."""
        language, method = syntax.language_of(path), self._tree.library.method(path)
        how = f"{language} {method} {links.LINKS_VERSION} {is_test(path)}"
        if (text := self._cache.get(f"{self._now[path]} {how}")) is not None:
            return parse_links(text) if text else None
        version = self._version(path)
        if version.has_failed(_LINKING) or not (parsed := self._tree.library.parse(version)):
            return None
        from greplica_git.code.calls.readers.reader_choice import read_links

        with self._guard(path, _LINKING) as attempt:
            found = read_links(path, parsed)
        if attempt.failed:
            return None
        if found and len(found.sites) > MAX_SITES_PER_FILE:
            firsts = {site[2:]: site for site in reversed(found.sites)}
            found = found._replace(sites=sorted(firsts.values(), key=lambda site: site[:2]))
        text = json.dumps(found, separators=(",", ":")) if found else ""
        self._cache.put(f"{version.blob} {how}", text)
        return found
