"""Link extraction for Java: packages, classes and declared types."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from greplica_git.code.calls.readers.base_reader import LinkReader, first, part, parts, text
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope, then, word
from greplica_git.code.syntax.normal_form import node_types

if TYPE_CHECKING:
    from tree_sitter import Node


class JvmReader(LinkReader):
    """The base of the Java and Kotlin readers. The route `@a.b.C` is a fully qualified name."""

    CONTAINERS = node_types(
        "Array ArrayDeque ArrayList Collection Deque HashMap HashSet Iterable Iterator"
        " LinkedHashMap LinkedList List Map MutableList MutableMap MutableSet Optional Queue"
        " Sequence Set Stream Supplier"
    )
    ITERATING = node_types(
        "all any anyMatch filter find first flatMap forEach ifPresent map onEach"
    )

    def add_import(self, path: str, alias: str, *, is_star: bool) -> None:
        if is_star:
            self.stars[""].append(LazyRoute(word("@", path)))
        else:
            name = alias or path.rpartition(".")[2]
            self.top.bind(name, self.record_import(path), is_shared=True)

    def open_class_body(self, label: Node | None, scope: NameScope, bases: list[Node]) -> NameScope:
        inner = self.open_class(label, scope, bases)
        inner.implied = inner.this
        return inner


class JavaReader(JvmReader):
    BLOCKS = node_types(
        "block for_statement catch_clause try_with_resources_statement switch_block"
    )
    LITERALS = node_types("string_literal class_literal integral_type boolean_type")
    MEMBERS: ClassVar = {"field_access": ("object", "field"), "scoped_type_identifier": (0, -1)}
    STEPS: ClassVar = {
        "parenthesized_expression": (0, ""),
        "annotated_type": (-1, ""),
        "wildcard": (-1, ""),
        "type_bound": (0, ""),
        "catch_type": (0, ""),
        "ternary_expression": ("consequence", ""),
        "cast_expression": ("type", ":"),
        "object_creation_expression": ("type", ":"),
        "array_access": ("array", "["),
        "array_type": ("element", "*"),
    }
    ONLY: ClassVar = {"element_value_pair": "value"}

    def on_package_declaration(self, node: Node, scope: NameScope) -> None:
        self.package = text(part(node, -1))

    def on_import_declaration(self, node: Node, scope: NameScope) -> None:
        self.add_import(text(part(node, 0)), "", is_star=bool(first(node, "asterisk")))
        self.site(part(node, 0), "import", LazyRoute(word("@", text(part(node, 0)))))

    def on_class_declaration(self, node: Node, scope: NameScope) -> NameScope:
        clauses = parts(node, "superclass", "super_interfaces", "extends_interfaces")
        bases = [base for each in clauses for base in parts(first(each, "type_list") or each)]
        inner = self.open_class_body(part(node, "name"), scope, bases)
        self.visit(scope, *bases)
        return inner

    on_interface_declaration = on_enum_declaration = on_class_declaration
    on_record_declaration = on_annotation_type_declaration = on_class_declaration

    def on_enum_constant(self, node: Node, scope: NameScope) -> NameScope:
        self.declare(part(node, "name"), scope, scope.this)
        inner = NameScope(scope)
        inner.inherited = scope.this
        return inner

    def on_type_parameter(self, node: Node, scope: NameScope) -> None:
        bound = self.later(first(node, "type_bound"), scope)
        scope.bind(text(first(node, "type_identifier")), bound)

    def on_method_declaration(self, node: Node, scope: NameScope) -> NameScope:
        return self.open_function(node, part(node, "name"), scope, part(node, "type"))

    def on_constructor_declaration(self, node: Node, scope: NameScope) -> NameScope:
        return self.open_function(node, None, scope, None)

    def on_lambda_expression(self, node: Node, scope: NameScope) -> NameScope:
        inner, given = self.open_function(node, None, scope, None), part(node, "parameters")
        call = self.parent(self.parent(node))
        is_each = text(part(call, "name")) in self.ITERATING and not parts(given)
        iterated = part(call, "object") if is_each else None
        for name in parts(given, "identifier") or filter(None, [given]):
            inner.bind(text(name), self.later(iterated, scope, "["))
        return inner

    def on_formal_parameter(self, node: Node, scope: NameScope) -> NameScope:
        kind, label = part(node, "type") or first(node, "catch_type"), part(node, "name")
        value = self._value(kind, part(node, "value"), scope)
        self.declare(label, scope, value)
        if symbol := self.symbol(label):  # A record's, which is also a method.
            self.add_def(symbol, returns=value)
        return scope

    on_catch_formal_parameter = on_resource = on_formal_parameter

    def on_spread_parameter(self, node: Node, scope: NameScope) -> None:
        array = self.later(part(node, -2), scope, ":", "*")
        self.declare(part(part(node, -1), "name"), scope, array)

    def on_field_declaration(self, node: Node, scope: NameScope) -> NameScope:
        for each in node.children_by_field_name("declarator"):
            value = self._value(part(node, "type"), part(each, "value"), scope)
            self.declare(part(each, "name"), scope, value, each.start_byte)
        return scope

    on_local_variable_declaration = on_constant_declaration = on_field_declaration

    def on_enhanced_for_statement(self, node: Node, scope: NameScope) -> NameScope:
        value = self._value(part(node, "type"), part(node, "value"), scope, "[")
        self.declare(part(node, "name"), inner := NameScope(scope), value)
        return inner

    def on_instanceof_expression(self, node: Node, scope: NameScope) -> NameScope:
        if not scope.owner:
            value = self.typed(part(node, "right"), scope)
            self.declare(part(node, "name"), scope, value, node.end_byte)
        return scope

    def _value(
        self, kind: Node | None, value: Node | None, scope: NameScope, *words: str
    ) -> LazyRoute:
        if text(kind) == "var":
            return self.later(value, scope, *words)
        return self.later(kind, scope, ":")

    def on_method_invocation(self, node: Node, scope: NameScope) -> None:
        owner = part(node, "object")
        route = LazyRoute(lambda: self._method(node, scope))
        self.site(part(node, "name"), "method" if owner else "call", route)
        self.visit(scope, owner, part(node, "arguments"))

    def _method(self, node: Node, scope: NameScope) -> str:
        name, owner = text(part(node, "name")), part(node, "object")
        if owner:
            return then(self.route(owner, scope), word(".", name))
        return scope.find(name, node.start_byte, members_only=True)[0]

    def on_method_reference(self, node: Node, scope: NameScope) -> None:
        owner, name = part(node, 0), part(node, 1)
        self.site(name, "use", self.later(owner, scope, word(".", text(name))))
        self.visit(scope, owner)

    def on_object_creation_expression(self, node: Node, scope: NameScope) -> None:
        kind, body = part(node, "type"), first(node, "class_body")
        self.record_call(part(kind, 0) if kind and kind.type == "generic_type" else kind, scope)
        self.visit(scope, *(each for each in parts(node) if each != body))
        if body and kind:
            self.visit(self.open_class_body(None, scope, [kind]), body)

    def on_explicit_constructor_invocation(self, node: Node, scope: NameScope) -> NameScope:
        label = part(node, "constructor")
        self.site(label, "call", self.later(label, scope, "&"))
        return scope

    def of_method_invocation(self, node: Node, scope: NameScope) -> str:
        return then(self._method(node, scope), "(")

    def of_field_access(self, node: Node, scope: NameScope) -> str:
        name = text(part(node, "field"))
        return then(self.route(part(node, "object"), scope), ":" if name == "this" else f".{name}")

    def of_generic_type(self, node: Node, scope: NameScope) -> str:
        return self.generic(part(node, 0), parts(part(node, -1)), scope)
