"""Whether a name that cannot be found is surely absent, and whether its user would mind."""

import re

from greplica_git.code.calls.links import ReferenceSite
from greplica_git.code.calls.resolvers.resolver import CLASSES, OUT, RouteResolver, RouteValue
from greplica_git.code.logic.node_kinds import children, text_of
from greplica_git.code.logic.units import FileUnits
from greplica_git.store.call_db import CodeGraphDb

# Methods that every object has, or that Rust derives.
_UNIVERSAL = r"__\w+__|toString|valueOf|equals|hashCode|clone|default|fmt|eq|from|into|to_string"
_EMPTY_BASES = r"[.$](?:object|ABC|Generic|Protocol)\b"
_EXPECTING_FAILURE = r"\b(?:ImportError|ModuleNotFoundError|AttributeError)\b|@ts-(?:expect|ignore)"


class MemberSearch:
    """The search for one member. `may_inherit` is false if no library's class can have it."""

    def __init__(
        self, graph: CodeGraphDb, resolver: RouteResolver, name: str, *, may_inherit: bool
    ) -> None:
        self._graph, self._resolver = graph, resolver
        self._name, self._may_inherit = name, may_inherit
        self._seen: set[RouteValue] = set()

    def is_complete(self, owner: RouteValue) -> bool:
        """Return whether all that could give a module or an object the member is in sight."""
        resolver = self._resolver
        if owner.kind not in ("module", "def", "instance") or resolver.member(owner, "__getattr__"):
            return False
        if owner.kind == "module":
            files = resolver.files(owner)
            starred = (resolver.run(file, r) for file in files for r in resolver.stars(file, ""))
            return all(values and OUT[0] not in values for values in starred)
        if resolver.read_def(owner).kind not in (*CLASSES, "namespace"):  # A field or a variable.
            held = () if owner in self._seen else resolver.follow(owner, "value")
            self._seen.add(owner)
            return bool(held) and all(map(self.is_complete, held))
        lineage = self._lineage(owner)
        if re.fullmatch(_UNIVERSAL, self._name) or (
            self._may_inherit and any(map(self._has_unseen_base, lineage))
        ):
            return False
        # The object may be of a subclass that has it.
        named = self._graph.named(self._name)
        others = (RouteValue("def", file, symbol.rpartition(".")[0]) for file, symbol in named)
        return not any(lineage[0] in self._lineage(other) for other in others)

    def _lineage(self, owner: RouteValue) -> list[RouteValue]:
        """Return a class, and then all its bases that the repository has."""
        found = [owner._replace(kind="def")]
        for each in found:
            bases = (base._replace(kind="def") for base in self._resolver.bases(each) if base.path)
            found += [base for base in dict.fromkeys(bases) if base not in found]
        return found

    def _has_unseen_base(self, owner: RouteValue) -> bool:
        route = self._resolver.read_def(owner).bases
        known = sum(bool(base.path) for base in self._resolver.bases(owner))
        return bool(route) and known + len(re.findall(_EMPTY_BASES, route)) <= route.count(" +")


def is_probe(file: FileUnits, site: ReferenceSite) -> bool:
    """Return whether a use is in code that is ready for the name to be missing."""
    asking = rf"\b(?:(?:typeof |hasattr\()[\w., '\"]*|as any\)\??\.)\b{re.escape(site.name)}\b"
    return bool(
        re.search(f"{_EXPECTING_FAILURE}|{asking}", heads_around(file, site.line, site.column))
    )


def heads_around(file: FileUnits, line: int, column: int) -> str:
    """Return a line, the one above it, and the first lines of the clauses that it stands in."""
    around = [file.text_of_lines(range(max(0, line - 2), line))]
    for node in file.ancestors_at(line - 1, column):
        if node.type in ("try_statement", "with_statement", "if_statement"):
            clauses = (part for part in children(node) if "block" not in part.type)
            around += (text_of(clause).partition("\n")[0] for clause in clauses)
    return "\n".join(around)
