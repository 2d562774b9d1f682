"""Link extraction for Kotlin: packages, classes, extensions and declared types."""

from __future__ import annotations

from itertools import dropwhile
from typing import TYPE_CHECKING, ClassVar

from greplica_git.code.calls.links import UNKNOWN
from greplica_git.code.calls.readers.base_reader import first, part, parts, text
from greplica_git.code.calls.readers.read_java import JvmReader
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope, then, word
from greplica_git.code.syntax.normal_form import node_types

if TYPE_CHECKING:
    from tree_sitter import Node

_TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type")
# Scope functions that pass their receiver to a lambda, as `it` or as `this`.
_AS_IT, _AS_THIS = node_types("also let takeIf use"), node_types("apply run")


class KotlinReader(JvmReader):
    BLOCKS = node_types("block function_type")
    LITERALS = node_types("string_literal number_literal")
    CALLS: ClassVar = {"call_expression": 0}
    MEMBERS: ClassVar = {"navigation_expression": (0, -1)}
    STEPS: ClassVar = {
        "parenthesized_expression": (0, ""),
        "parenthesized_type": (0, ""),
        "nullable_type": (0, ""),
        "type_projection": (-1, ""),
        "annotated_expression": (-1, ""),
        "unary_expression": ("argument", ""),  # The grammar reads `!f()` as a call of `!f`.
        "as_expression": ("right", ":"),
        "index_expression": (0, "["),
        "function_type": (-1, ": >"),
    }
    ONLY: ClassVar = {"value_argument": -1}
    RETURNS = "return_expression"

    def on_package_header(self, node: Node, scope: NameScope) -> None:
        self.package = text(part(node, 0))

    def on_import(self, node: Node, scope: NameScope) -> None:
        is_star = any(child.type == "*" for child in node.children)
        self.add_import(text(part(node, 0)), text(part(node, 1)), is_star=is_star)

    def on_class_declaration(self, node: Node, scope: NameScope) -> None:
        given = first(node, "delegation_specifiers")
        listed = [part(each, -1) for each in parts(given)]
        bases = [b if b.type == "user_type" else part(b, 0) or b for b in listed if b]
        inner = self.open_class_body(part(node, "name"), scope, bases)
        if node.type == "object_literal":
            self.classes[node.id] = inner.owner
        self.visit(inner, *parts(node))

    on_object_declaration = on_object_literal = on_class_declaration

    def on_constructor_invocation(self, node: Node, scope: NameScope) -> NameScope:
        kind = part(node, 0)
        names = parts(kind, "identifier")
        self.site(names[-1] if names else None, "call", self.later(kind, scope.parent or scope))
        return scope

    def on_type_alias(self, node: Node, scope: NameScope) -> NameScope:
        self.declare_alias(part(node, "type"), scope, self.typed(part(node, -1), scope))
        return scope

    def on_type_parameter(self, node: Node, scope: NameScope) -> None:
        scope.bind(text(first(node, "identifier")), self.later(first(node, *_TYPES), scope))

    def on_enum_entry(self, node: Node, scope: NameScope) -> NameScope:
        self.declare(first(node, "identifier"), scope, scope.this)
        return NameScope(scope)

    def on_function_declaration(self, node: Node, scope: NameScope) -> None:
        label, kinds = part(node, "name"), parts(node, *_TYPES)
        start = label.start_byte if label else 0
        receiver = next((kind for kind in kinds if kind.start_byte < start), None)
        returns = next((kind for kind in kinds if kind.start_byte > start), None)
        inner = self.open_function(node, label, scope, returns)
        if receiver:
            inner.this = inner.implied = self.typed(receiver, inner)
            if symbol := self.symbol(label):
                self.add_def(symbol, receiver=inner.this)
        body = part(first(node, "function_body"), 0)
        if body and body.type != "block":
            inner.results.append(self.later(body, inner))
        self.visit(inner, *parts(node))

    on_secondary_constructor = on_anonymous_function = on_function_declaration

    def on_parameter(self, node: Node, scope: NameScope) -> NameScope:
        self.declare(first(node, "identifier"), scope, self.typed(first(node, *_TYPES), scope))
        return scope

    on_class_parameter = on_catch_block = on_parameter

    def on_property_declaration(self, node: Node, scope: NameScope) -> NameScope:
        after = dropwhile(lambda child: child.type != "=", node.children)
        given = next((child for child in after if child.is_named), None)
        if not given and (getter := first(node, "getter")):
            given = part(first(getter, "function_body"), 0)
        self._variables(node, scope, self.later(given, scope), node.end_byte)
        if not (receiver := first(node, *_TYPES)):
            return NameScope(scope)
        inner = NameScope(scope, this=self.typed(receiver, scope))
        inner.implied = inner.this
        if symbol := self.symbol(part(first(node, "variable_declaration"), 0)):
            self.add_def(symbol, receiver=inner.this)
        return inner

    def _variables(self, node: Node, scope: NameScope, value: LazyRoute | None, at: int) -> None:
        several = first(node, "multi_variable_declaration")
        for each in parts(several or node, "variable_declaration"):
            given = self.typed(first(each, *_TYPES), scope) or (None if several else value)
            self.declare(first(each, "identifier"), scope, given, at)

    def on_for_statement(self, node: Node, scope: NameScope) -> NameScope:
        self._variables(node, inner := NameScope(scope), self.later(part(node, 1), scope, "["), 0)
        return inner

    def on_lambda_literal(self, node: Node, scope: NameScope) -> NameScope:
        inner, call = NameScope(scope), self.parent(self.parent(node))
        given, callee = self.callback_element(call, scope), part(call, 0)
        if callee and callee.type == "navigation_expression":
            name, owner = text(part(callee, -1)), self.later(part(callee, 0), scope)
            given = owner if name in _AS_IT else given
            if name in _AS_THIS:
                inner.this = inner.implied = owner
        if listed := first(node, "lambda_parameters"):
            self._variables(listed, inner, given if len(parts(listed)) == 1 else None, 0)
        elif not inner.implied:
            inner.bind("it", given or LazyRoute(UNKNOWN))
        return inner

    def on_infix_expression(self, node: Node, scope: NameScope) -> None:
        left, name = part(node, 0), part(node, 1)
        self.site(name, "method", self.later(left, scope, word(".", text(name))))
        self.visit(scope, left, part(node, 2))

    def of_call_expression(self, node: Node, scope: NameScope) -> str:
        callee = part(node, 0)
        if callee and callee.type == "call_expression" and len(parts(node)) == 2:
            return self.route(callee, scope)  # `f(x) { ... }` is one call.
        is_member = callee is not None and callee.type == "navigation_expression"
        if is_member and text(part(callee, -1)) in ("also", "apply", "takeIf"):
            return self.route(part(callee, 0), scope)
        return then(self.route(callee, scope), "(")

    def of_user_type(self, node: Node, scope: NameScope) -> str:
        head, *rest = parts(node, "identifier") or [node]
        if head == node:
            return UNKNOWN
        if rest:
            return then(self.route(head, scope), *(word(".", text(name)) for name in rest))
        return self.generic(head, parts(first(node, "type_arguments")), scope)

    def of_binary_expression(self, node: Node, scope: NameScope) -> str:
        return self.either(parts(node), scope) if text(part(node, "operator")) == "?:" else UNKNOWN

    def of_object_literal(self, node: Node, scope: NameScope) -> str:
        return then(word("#", self.classes[node.id]), ":") if node.id in self.classes else UNKNOWN

    def of_this_expression(self, node: Node, scope: NameScope) -> str:
        return self.of_this(node, scope) if text(node) == "this" else UNKNOWN

    of_super_expression = JvmReader.of_super
