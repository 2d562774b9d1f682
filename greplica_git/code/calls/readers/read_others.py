"""Link extraction for languages whose calls are matched by name. Some also have imports."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar

from greplica_git.code.calls.links import UNKNOWN
from greplica_git.code.calls.readers.base_reader import LinkReader, first, part, parts, text
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope

if TYPE_CHECKING:
    from tree_sitter import Node

_CALL_NODES = (
    "call",  # Ruby.
    "call_expression",  # Scala and Swift.
    "command",  # Shell.
    "function_call",  # Lua.
    "invocation_expression",  # C#.
    "object_creation_expression",  # C# and PHP.
    "function_call_expression",  # PHP, like the rest.
    "member_call_expression",
    "nullsafe_member_call_expression",
    "scoped_call_expression",
)
_CALLEE_FIELDS = ("method", "name", "function", "type")  # It varies by grammar.
_ELIXIR_KEYWORD = (
    r"def(?:p|module|macrop?|guardp?|struct|impl|protocol)?|if|unless|case|cond|with|for"
)
_TYPE_ARGUMENT_NODES = ("type_argument_list", "type_arguments")


class OthersReader(LinkReader):
    """A reader that records each call by the callee's name alone, with an unknown route."""

    NAMES = frozenset()
    CALLS: ClassVar = dict.fromkeys(_CALL_NODES, 0)

    def _call(self, node: Node, scope: NameScope) -> NameScope:
        label = next(filter(None, (part(node, field) for field in _CALLEE_FIELDS)), part(node, 0))
        if text(label) == "new" and node.type == "call":
            label = part(node, "receiver")
        while label and label.named_child_count and label.type not in self.CALLS:
            last = part(label, -1)
            label = part(label, 0) if last and last.type in _TYPE_ARGUMENT_NODES else last
        if label and not label.named_child_count:
            self.site(label, "call", LazyRoute(UNKNOWN))
        return scope

    def record_import(self, spec: str) -> LazyRoute:
        return super().record_import(spec.strip("'\""))


def _predecessors(parent: Node) -> dict[int, Node]:
    """Return the sibling before each named child, by that child's id."""
    return {child.id: before for before, child in pairwise(parent.named_children)}


class DartReader(OthersReader):
    def walk(self, root: Node) -> None:
        self._before = cache(_predecessors)
        super().walk(root)

    def on_uri(self, node: Node, scope: NameScope) -> None:
        self.record_import(text(node))

    def on_selector(self, node: Node, scope: NameScope) -> NameScope:
        """Record a call, which the grammar parses as a row of siblings: `a`, `.b` and `(c)`."""
        if first(node, "argument_part"):
            parent = self.parent(node)
            label = self._before(parent).get(node.id) if parent else None
            while label and label.type.endswith("selector"):
                label = part(label, -1)
            self._named(label)
        return scope

    def on_cascade_section(self, node: Node, scope: NameScope) -> NameScope:
        if first(node, "argument_part"):
            self._named(part(first(node, "cascade_selector"), 0))
        return scope

    def on_new_expression(self, node: Node, scope: NameScope) -> NameScope:
        self._named(first(node, "type_identifier"))
        return scope

    on_const_object_expression = on_new_expression

    def _named(self, label: Node | None) -> None:
        if label and label.type.endswith("identifier"):
            self.site(label, "call", LazyRoute(UNKNOWN))


class ElixirReader(OthersReader):
    """The Elixir reader. Each module that a file names counts as imported, aliased or not."""

    def walk(self, root: Node) -> None:
        self._aliases: dict[str, str] = {}
        self._modules: list[str] = []
        super().walk(root)
        for name in dict.fromkeys(self._modules):
            head, dot, rest = name.partition(".")
            self.record_import(self._aliases.get(head, head) + dot + rest)

    def on_alias(self, node: Node, scope: NameScope) -> None:
        if not self.symbol(node):
            self._modules.append(text(node))

    def on_unary_operator(self, node: Node, scope: NameScope) -> NameScope | None:
        """Skip attribute names and typespecs such as `@spec`, which parse as calls."""
        if not (attribute := re.match(r"@(\w+)", text(node)[:20])):
            return scope
        if attribute[1] not in ("spec", "callback", "type", "typep"):
            self.visit(scope, first(part(node, "operand"), "arguments"))
        return None

    def on_call(self, node: Node, scope: NameScope) -> NameScope | None:
        target, arguments = part(node, "target"), first(node, "arguments")
        if text(target) in ("alias", "import", "require", "use") and arguments:
            start, _, listed = "".join(text(part(arguments, 0)).split()).partition("{")
            names = [start + each for each in listed.rstrip(",}").split(",")]
            self._modules += names
            if text(target) == "alias":
                short = re.search(r"\bas:\s*(\w+)", text(arguments))
                self._aliases |= {short[1] if short else n.rpartition(".")[2]: n for n in names}
            self.visit(scope, *parts(arguments)[1:] if text(target) == "use" else ())
            return None
        label = part(target, "right") if target and target.type == "dot" else target
        is_keyword = re.fullmatch(_ELIXIR_KEYWORD, text(label))
        if label and label.type == "identifier" and not (is_keyword or self.symbol(label)):
            self.site(label, "call", LazyRoute(UNKNOWN))
        return scope


class ZigReader(OthersReader):
    def on_builtin_function(self, node: Node, scope: NameScope) -> NameScope:
        if text(part(node, 0)) == "@import":
            self.record_import(text(part(part(node, 1), 0)))
        return scope


class TerraformReader(OthersReader):
    CALLS: ClassVar = {}

    def on_block(self, node: Node, scope: NameScope) -> None:
        if text(part(node, 0)) == "module":
            for attribute in parts(first(node, "body"), "attribute"):
                if text(part(attribute, 0)) == "source":
                    self.record_import(text(part(attribute, 1)))
