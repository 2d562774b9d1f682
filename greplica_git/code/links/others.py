"""The languages whose calls are matched by name alone."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from greplica_git.code.links import UNKNOWN
from greplica_git.code.links.reader import Reader, part, text
from greplica_git.code.links.scopes import Later, Scope

if TYPE_CHECKING:
    from tree_sitter import Node

_CALLEE = ("method", "name", "function", "type")  # The fields that a grammar may keep it in.
_ARGUMENTS = ("type_argument_list", "type_arguments")


class Others(Reader):
    NAMES = frozenset()
    CALLS: ClassVar = dict.fromkeys(
        (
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
        ),
        0,
    )

    def _call(self, node: Node, scope: Scope) -> Scope:
        label = next(filter(None, (part(node, field) for field in _CALLEE)), part(node, 0))
        if text(label) == "new" and node.type == "call":
            label = part(node, "receiver")
        while label and label.named_child_count and label.type not in self.CALLS:
            last = part(label, -1)
            label = part(label, 0) if last and last.type in _ARGUMENTS else last
        if label and not label.named_child_count:
            self.site(label, "call", Later(UNKNOWN))
        return scope
