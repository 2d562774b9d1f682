"""The definitions, exports and modules that a change takes away, and the code that still uses them."""

import re
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from greplica_git.code.calls.file_kinds import family_of, is_wanted
from greplica_git.code.calls.invalidation import broken_by_edit, broken_by_moves
from greplica_git.code.calls.link_cache import LinkCache
from greplica_git.code.calls.links import (
    EMPTY_INTERFACE,
    RESOLVED_FAMILIES,
    FileInterface,
    FileLinks,
    ReferenceSite,
)
from greplica_git.code.calls.resolvers.project_files import ProjectFiles
from greplica_git.code.calls.resolvers.resolver import (
    CLASSES,
    OUT,
    UNSURE,
    RouteResolver,
    RouteValue,
    Values,
)
from greplica_git.code.calls.resolvers.resolver_choice import resolvers
from greplica_git.code.logic.units import FileUnits
from greplica_git.history.change_set import ChangeSet
from greplica_git.store.call_db import CodeGraphDb
from greplica_git.text.layout import is_code
from greplica_git.text.paths import role
from greplica_git.code.calls.callers import unqualified

# Code that expects a name to be missing.
_PROBING = re.compile(r"\b(?:ImportError|ModuleNotFoundError|AttributeError|hasattr|typeof)\b|@ts-")
# Methods that every object has, or that Rust derives.
_INHERITED = r"__\w+__|toString|valueOf|equals|hashCode|clone|default|fmt|eq|from|into|to_string"


class BrokenUse(NamedTuple):
    file: str
    line: int
    name: str
    message: str  # With code between backticks.


class _EditedInterface(NamedTuple):
    old: FileLinks
    new: FileInterface

    @property
    def lost(self) -> set[str]:
        """The qualified names of the definitions that go, and the exports that do."""
        old, new = self.old.surface, self.new
        defined = {n for n in old.defs.keys() - new.defs.keys() if old.defs[n].kind != "member"}
        return {
            name for name in (*defined, *old.names.keys() - new.names.keys()) if "~" not in name
        }


class _UnchangedProject(ProjectFiles):
    """The files after a change, but with all that it took away put back."""

    def __init__(self, graph: CodeGraphDb, edited: dict[str, _EditedInterface]) -> None:
        super().__init__(graph, {*graph.blobs(), *edited})
        self.resolver, surface, keyed = resolvers(self), self.surface, self.keyed
        keys: dict[str, list[tuple[str, str]]] = {}
        for path, (old, _) in edited.items():
            for key, name in self.resolver(family_of(path) or "").keys(path, old.surface):
                keys.setdefault(key, []).append((path, name))

        def restored(path: str) -> FileInterface:
            if path not in edited:
                return surface(path)
            old, new = edited[path].old.surface, edited[path].new
            stars = new.stars | {
                key: [*new.stars.get(key, ()), *routes] for key, routes in old.stars.items()
            }
            return FileInterface(
                new.package or old.package, old.defs | new.defs, old.names | new.names, stars
            )

        self.surface = cache(restored)
        self.keyed = cache(lambda key: sorted({*keyed(key), *keys.get(key, ())}))


class RemovedNames:
    """Finds the uses that lead to something only if what a change removed is put back."""

    def __init__(self, changes: ChangeSet, graph: CodeGraphDb) -> None:
        self._changes, self._graph = changes, graph
        self._before, self._after = (
            LinkCache(changes.ws, tree) for tree in (changes.before, changes.after)
        )
        self._files = graph.blobs()
        self._resolver = resolvers(ProjectFiles(graph, self._files))

    def broken_uses(self) -> Iterator[BrokenUse]:
        edited, files = self._edited, self._files
        needs = {*broken_by_moves(files | dict.fromkeys(edited, ""), files)}
        for path, (old, new) in edited.items():
            needs.update(
                broken_by_edit(path, old.surface, new, self._resolver(family_of(path) or "").keys)
            )
        users = self._graph.files_needing(needs) if needs else []
        for path in sorted({*users, *self._earlier} & files.keys()):
            links = self._after.of(path, files[path])
            if links and family_of(path) in RESOLVED_FAMILIES.values():
                with self._changes.ws.skips.guard(path, "checking its references", files[path]):
                    sites = (site for site in links.sites if edited or site.route[0] == "$")
                    yield from filter(None, (self._judge(path, site) for site in sites))

    @cached_property
    def _earlier(self) -> dict[str, FileLinks]:
        """The links that the changed files had, by their old path."""
        changes, found = self._changes, {}
        for path in {change.source for change in changes.files}:
            old, now = changes.before.version(path), changes.after.version(path)
            if not (old and family_of(path) and is_wanted(path)) or changes.ws.excluded(path):
                continue
            # What cannot be parsed for now only seems to be gone.
            if now and (
                path not in self._files or now.blob == old.blob or now.has_errors > old.has_errors
            ):
                continue
            if links := self._before.of(path, old.blob):
                found[path] = links
        return found

    @cached_property
    def _edited(self) -> dict[str, _EditedInterface]:
        """The files that lose a name or are gone."""
        found = {}
        for path, old in self._earlier.items():
            if path not in self._files:
                found[path] = _EditedInterface(old, EMPTY_INTERFACE)
            elif links := self._after.of(path, self._files[path]):
                edit = _EditedInterface(old, links.surface)
                found |= {path: edit} if edit.lost or old.surface.stars != edit.new.stars else {}
        return found

    @cached_property
    def _unchanged(self) -> _UnchangedProject:
        return _UnchangedProject(self._graph, self._edited)

    def _judge(self, path: str, site: ReferenceSite) -> BrokenUse | None:
        family = family_of(path) or ""
        now, unchanged = self._resolver(family), self._unchanged.resolver(family)
        owner, _, last = site.route.rpartition(" ")
        name = last[1:].replace("\0", " ") if last[0] in ".@$" else site.name
        if site.kind == "override" or last[0] not in ".@$/+":
            return None
        found = now.run(path, site.route)
        if found not in ((), OUT) and not (
            family == "c" and UNSURE in found and self._lost_body(name)
        ):
            return None
        route = self._former_binding(path, site, now) or site.route
        targets = unchanged.run(path, route)
        homes = [file for value in targets for file in _files_of(value, unchanged)]
        is_deleted = bool(homes) and self._files.keys().isdisjoint(homes)
        if not targets or (targets == found and route == site.route):
            return None
        if last[0] == "@" or (owner and is_deleted and now.run(path, owner) in ((), OUT)):
            # Its import stands for all the uses of a module that is gone.
            if owner or site.kind != "import" or not is_deleted or name in sys.stdlib_module_names:
                return None
            message = f"imports `{homes[0]}`, which this change removes"
        elif (
            holder := site.route.partition(f" .{name} ")[0]
            if last[0] in "/+" and f" .{name} " in site.route
            else owner * (last[0] == ".")
        ) and not self._are_closed(now.run(path, holder), name, now):
            return None
        else:
            verb = {"import": "imports", "use": "uses"}.get(site.kind, "calls")
            losers = [
                file for file, edit in self._edited.items() if name in map(unqualified, edit.lost)
            ]
            holders = now.run(path, holder) if holder else ()
            if not losers and any(each.kind != "module" for each in holders):
                return None  # Only the way to its class has changed.
            home = next((file for file in (*homes, *losers) if file in losers), path)
            message = f"{verb} `{name}`, which this change removes"
            message += f" from `{home}`" * (home != path)
        if self._is_provided(re.split("[./]", name)[-1]) or self._is_probe(path, site):
            return None
        return BrokenUse(path, site.line, name, message)

    def _lost_body(self, name: str) -> bool:
        """Return whether a function of C's is gone, though its prototype was left behind."""
        if not any(name in edit.lost for edit in self._edited.values()):
            return False
        return all(
            self._graph.symbols(file)[each] == "prototype" for file, each in self._graph.named(name)
        )

    def _former_binding(self, path: str, site: ReferenceSite, resolver: RouteResolver) -> str:
        """Return the route of a name that its file used to define or import, and now leaves free."""
        family, old = family_of(path), self._earlier.get(path)
        if not old or site.route != f"${site.name}" or family not in ("python", "script", "rust"):
            return ""
        routes = {
            each.route for each in old.sites if each.name == site.name and each.kind != "method"
        }
        routes |= {f"#{site.name}"} if site.name in old.surface.defs else set()
        if site.route in routes or (
            family == "python" and (resolver.stars(path, "") or resolver.run(path, site.route))
        ):
            return ""
        # A script's import of a library's name may give way to a global.
        restored = self._unchanged.resolver(family)
        bound = (
            r
            for r in sorted(routes)
            if r.endswith(site.name) and (family == "python" or restored.run(path, r) != OUT)
        )
        return next(bound, "")

    def _are_closed(self, owners: Values, name: str, resolver: RouteResolver) -> bool:
        return bool(owners) and all(self._is_closed(owner, name, resolver) for owner in owners)

    def _is_closed(self, owner: RouteValue, name: str, resolver: RouteResolver) -> bool:
        """Return whether all of a module's or a class's members are in sight."""
        if owner.kind == "module":
            files = resolver.files(owner)
            starred = (
                resolver.run(file, route) for file in files for route in resolver.stars(file, "")
            )
            is_open = any(not values or OUT[0] in values for values in starred)
            return not (is_open or resolver.member(owner, "__getattr__"))
        if owner.kind not in ("def", "instance"):
            return False
        if resolver.read_def(owner).kind not in (*CLASSES, "namespace"):  # A field or a variable.
            held = resolver.follow(owner, "value")
            return owner not in held and self._are_closed(held, name, resolver)
        if re.fullmatch(_INHERITED, name):
            return False
        if resolver.member(owner, "__getattr__"):
            return False
        if not (_has_known_bases(owner, resolver, set()) or self._was_no_override(name)):
            return False
        # The object may be of a subclass that has it.
        others = (
            RouteValue("def", file, symbol.rpartition(".")[0])
            for file, symbol in self._graph.named(name)
        )
        return not any(owner[1:3] in _ancestors(other, resolver) for other in others)

    def _was_no_override(self, name: str) -> bool:
        """Return whether a method is private or was renamed, so that no unseen base has it."""
        for path, edit in self._edited.items():
            old, new = self._changes.before.version(path), self._changes.after.version(path)
            lost = [symbol for symbol in edit.lost if unqualified(symbol) == name]
            gained = edit.new.defs.keys() - edit.old.surface.defs.keys() if lost else ()
            if old and new and {*map(old.shape, lost)} & {*map(new.shape, gained)} - {None}:
                return True
        return bool(re.match(r"[_#](?!_)", name))

    def _is_provided(self, name: str) -> bool:
        """Return whether the change may supply a name in a way that the code graph cannot see."""
        word = re.escape(name.encode())
        for diff in self._changes.diffs:
            is_unread = (
                not family_of(diff.path) or not is_wanted(diff.path) or diff.path.endswith(".d.ts")
            )
            pattern = rb"\b%b\b" % word if is_unread else rb"""["']%b["']""" % word
            if (diff.path in self._edited or is_unread) and role(diff.path) not in ("doc", "test"):
                added, removed = (
                    sum(bool(re.search(pattern, line)) for line in lines if is_code(line))
                    for lines in (diff.added_lines(), diff.removed_lines())
                )
                if added > removed:
                    return True
        return False

    def _is_probe(self, path: str, site: ReferenceSite) -> bool:
        """Return whether a use is inside code that is ready for it to fail."""
        units = FileUnits(path, self._changes.after.read(path) or b"")
        above = units.source.split(b"\n", site.line)[max(0, site.line - 2) : site.line]
        around = [b"\n".join(above)]
        for node in units.ancestors_at(site.line - 1, site.column):
            if node.type in ("try_statement", "with_statement", "if_statement"):
                heads = (
                    part
                    for part in node.named_children
                    if part.type not in ("block", "statement_block")
                )
                around += ((part.text or b"").partition(b"\n")[0] for part in heads)
        text = b"\n".join(around).decode(errors="replace")
        return any(
            found[0] not in ("typeof", "hasattr")
            or re.match(rf"[ (][\w., '\"]*\b{re.escape(site.name)}\b", text[found.end() :])
            for found in _PROBING.finditer(text)
        )


def _files_of(value: RouteValue, resolver: RouteResolver) -> list[str]:
    return resolver.files(value) if value.kind == "module" else [value.path] * bool(value.path)


def _has_known_bases(owner: RouteValue, resolver: RouteResolver, seen: set[RouteValue]) -> bool:
    route = resolver.read_def(owner).bases
    if not route or owner in seen:
        return True
    bases = resolver.bases(owner)
    harmless = len(re.findall(r"[.$](?:object|ABC|Generic|Protocol)\b", route))
    ours = [base for base in bases if base.kind in ("def", "instance")]
    is_complete = len(ours) + harmless > route.count(" +")
    return is_complete and all(_has_known_bases(base, resolver, seen | {owner}) for base in ours)


def _ancestors(owner: RouteValue, resolver: RouteResolver) -> set[tuple[str, ...]]:
    found, waiting = set[tuple[str, ...]](), [owner]
    while waiting:
        bases = [b for b in resolver.bases(waiting.pop()) if b.path and b[1:3] not in found]
        found.update(base[1:3] for base in bases)
        waiting += bases
    return found
