"""Link extraction for JavaScript and TypeScript: ESM, CommonJS, classes, objects and types."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, ClassVar

from greplica_git.code.calls.links import MODULE_EXPORTS, OUTSIDE, UNKNOWN
from greplica_git.code.calls.readers.base_reader import LinkReader, first, part, parts, text
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope, then, word
from greplica_git.code.syntax.normal_form import node_types

if TYPE_CHECKING:
    from tree_sitter import Node

_LOADERS = ("require", "import")
_FUNCTIONS = node_types("arrow_function function_expression generator_function")
_TRANSPARENT = node_types(  # Each has the route of its first child.
    "await_expression non_null_expression satisfies_expression type_annotation"
    " parenthesized_type readonly_type type_query instantiation_expression constraint"
)
# The field that names a function or a class that is some parent's value.
_NAME_FIELDS = {
    "variable_declarator": "name",
    "pair": "key",
    "public_field_definition": "name",
    "field_definition": "property",
}


def _unquoted(node: Node | None) -> str:
    return text(node).strip("'\"`")


class ScriptReader(LinkReader):
    NAMES = node_types("identifier type_identifier shorthand_property_identifier")
    BLOCKS = node_types("statement_block for_statement switch_body")
    LITERALS = node_types("string template_string number regex true false")
    CALLS: ClassVar = {"call_expression": "function", "new_expression": "constructor"}
    MEMBERS: ClassVar = {
        "member_expression": ("object", "property"),
        "nested_type_identifier": ("module", "name"),
        "nested_identifier": (0, -1),
    }
    STEPS: ClassVar = {
        **dict.fromkeys(_TRANSPARENT, (0, "")),
        "parenthesized_expression": (-1, ""),
        "sequence_expression": (-1, ""),
        "assignment_expression": ("right", ""),
        "augmented_assignment_expression": ("right", ""),
        "new_expression": ("constructor", ":"),
        "subscript_expression": ("object", "["),
        "array_type": (0, "*"),
        "array": (0, "*"),
        "spread_element": (0, "["),
        "function_type": ("return_type", ": >"),
    }
    DESTRUCTURES = True
    WRAPPERS = node_types("Awaited NonNullable Omit Partial Pick Promise Readonly Required")
    CONTAINERS = node_types("Array Iterable Map ReadonlyArray ReadonlyMap ReadonlySet Set WeakMap")
    ITERATING = node_types("every filter find findIndex flatMap forEach map some sort")

    # Modules

    def on_import_statement(self, node: Node, scope: NameScope) -> None:
        required = first(node, "import_require_clause")
        module = self._import(part(required or node, "source"))
        for each in parts(required, "identifier"):
            scope.bind(text(each), module, is_shared=True)
        for each in parts(first(node, "import_clause")):
            if each.type == "identifier":
                scope.bind(text(each), module.then(".default"), is_shared=True)
            elif each.type == "namespace_import":
                scope.bind(text(part(each, 0)), module, is_shared=True)
            for one in parts(each, "import_specifier"):
                route = module.then(word(".", _unquoted(part(one, "name"))))
                scope.bind(text(part(one, "alias") or part(one, "name")), route, is_shared=True)
                self.site(part(one, "name"), "import", route)

    def on_export_statement(self, node: Node, scope: NameScope) -> None:
        source, clause = part(node, "source"), first(node, "export_clause")
        module = source and self._import(source)
        declared = part(node, "declaration")
        self.visit(scope, declared, *parts(node, "decorator"))
        default = next((child for child in node.children if child.type == "default"), None)
        if scope is not self.top:
            return
        for one in parts(clause, "export_specifier"):
            name = part(one, "name")
            route = module.then(word(".", _unquoted(name))) if module else self._bound(name)
            self.names[_unquoted(part(one, "alias") or name)].append(route)
            self.site(name, "import", route)
        if module and (space := first(node, "namespace_export")):
            self.names[_unquoted(part(space, 0))].append(module)
        elif module and not clause:
            self.stars[""].append(module)
        elif declared:
            for each in parts(declared, "variable_declarator") or [declared]:
                label = part(each, "name") or part(part(each, 0), "name")
                for name in parts(label) or filter(None, [label]):
                    name = part(name, "value") or name
                    self.names["default" if default else text(name)].append(self._bound(name))
        elif not clause and (value := part(node, -1)):
            self.visit(scope, value)
            exported_as = "default" if default else MODULE_EXPORTS
            self._export(exported_as, default, self.later(value, scope))

    def _import(self, source: Node | None) -> LazyRoute:
        self.site(source, "import", module := self.record_import(_unquoted(source)))
        return module

    def _bound(self, name: Node | None) -> LazyRoute:
        return LazyRoute(lambda: self.top.find(text(name), 1 << 60)[0])

    def _export(self, name: str, label: Node | None, value: LazyRoute) -> None:
        if symbol := self.symbol(label):
            self.add_def(symbol, value=value)
            value = LazyRoute(word("#", symbol))
        self.names[name].append(value)

    def on_assignment_expression(self, node: Node, scope: NameScope) -> NameScope:
        left, value = part(node, "left"), self.later(part(node, "right"), scope)
        if left and left.type == "member_expression":
            owner, label = text(part(left, "object")), part(left, "property")
            around = scope.function.parent
            if text(left) == "module.exports":
                self._export(MODULE_EXPORTS, label, value)
            elif owner in ("exports", "module.exports"):
                self._export(text(label), label, value)
            elif owner == "this" and around and around.owner:
                self.add_def(f"{around.owner}.{text(label)}", value=value)
        elif left and left.type == "identifier":
            # `let server`, which some hook or branch sets.
            name = text(left)
            if holder := next((each for each in scope.outwards() if name in each.unset), None):
                holder.unset[name].append(value)
        return scope

    def on_call_expression(self, node: Node, scope: NameScope) -> NameScope:
        callee = part(node, "function")
        if callee and callee.type == "super" and scope.this:
            self.site(callee, "call", scope.this.then("^", ".constructor"))
        elif source := self._required(node):
            self._import(source)
        else:
            self.record_call(callee, scope)
        return scope

    def _required(self, call: Node) -> Node | None:
        callee = part(call, "function")
        if callee and callee.end_byte - callee.start_byte < 8 and text(callee) in _LOADERS:
            return first(part(call, "arguments"), "string")
        return None

    def on_decorator(self, node: Node, scope: NameScope) -> NameScope:
        self.record_call(part(node, 0), scope)
        return scope

    def on_jsx_opening_element(self, node: Node, scope: NameScope) -> NameScope:
        if not text(name := part(node, "name"))[:1].islower() or "." in text(name):
            self.record_call(name, scope)
        return scope

    on_jsx_self_closing_element = on_jsx_opening_element

    # Declarations

    def on_variable_declarator(self, node: Node, scope: NameScope) -> None:
        name, kind, value = (part(node, field) for field in ("name", "type", "value"))
        if self.parent_type(node) == "variable_declaration":
            scope = scope.function if value and value.type not in _FUNCTIONS else scope
        self.visit(scope, kind, value)
        route = self._declared(kind, value, scope)
        if not kind and (not value or value.type in ("null", "undefined")):
            assigned = scope.unset[text(name)] = []
            route = LazyRoute.any_of(assigned)
        self._pattern(name, scope, route, is_shared=self._is_import(value))

    def _is_import(self, value: Node | None) -> bool:
        while value and value.type in ("await_expression", "member_expression"):
            value = part(value, 0)
        return bool(value and value.type == "call_expression" and self._required(value))

    def _declared(self, kind: Node | None, value: Node | None, scope: NameScope) -> LazyRoute:
        given = self.later(value, scope)
        return self.later(kind, scope, ":").otherwise(given) if kind else given

    def _pattern(
        self, whole: Node | None, scope: NameScope, value: LazyRoute, *, is_shared: bool = False
    ) -> None:
        waiting = deque([(whole, value, is_shared)])
        while waiting:
            node, value, is_shared = waiting.popleft()
            kind = node and node.type
            if kind in ("identifier", "shorthand_property_identifier_pattern"):
                if is_shared:
                    scope.bind(text(node), value, is_shared=True)
                    self.site(node if node != whole else None, "import", value)
                else:
                    self.declare(node, scope, value)
            elif kind == "object_pattern":
                for each in parts(node):
                    key = word(".", _unquoted(part(each, "key") or part(each, "left") or each))
                    member = value if each.type == "rest_pattern" else self.extended(value, key)
                    waiting.append((part(each, "value") or each, member, is_shared))
            elif kind == "array_pattern":
                for place, each in enumerate(parts(node)):
                    waiting.append((each, self.extended(value, f"={place}"), False))
            elif kind in ("assignment_pattern", "object_assignment_pattern", "rest_pattern"):
                self.visit(scope, part(node, "right"))
                waiting.append((part(node, 0), value, is_shared))

    def on_for_in_statement(self, node: Node, scope: NameScope) -> NameScope:
        inner = NameScope(scope)
        self._pattern(part(node, "left"), inner, self.later(part(node, "right"), scope, "["))
        return inner

    def on_catch_clause(self, node: Node, scope: NameScope) -> NameScope:
        self._pattern(part(node, "parameter"), inner := NameScope(scope), LazyRoute(UNKNOWN))
        return inner

    def on_function_declaration(self, node: Node, scope: NameScope) -> None:
        label, returns, parent = part(node, "name"), part(node, "return_type"), self.parent(node)
        is_value = node.type in _FUNCTIONS
        in_object = parent is not None and parent.type in ("object", "object_type")
        inner = self.open_function(node, None if is_value or in_object else label, scope, returns)
        if is_value and label:
            inner.bind(text(label), self.later(node, scope))
        if symbol := self.symbol(self._label(node) if is_value else label):
            inner.name = symbol
            self.add_def(symbol, returns=inner.result)
            if any(child.type in ("get", "set") for child in node.children[:3]):
                self.kinds[symbol] = "property"
                self.add_def(symbol, value=inner.result)
            elif node.type == "method_signature" and parent and parent.type != "class_body":
                self.kinds[symbol] = "signature"
        if in_object:
            inner.this = self.later(parent, scope)
        elif node.type != "arrow_function" and not scope.owner:
            owner = symbol.rpartition(".")[0] if symbol and parent and is_value else ""
            is_method = owner and parent and parent.type == "assignment_expression"
            inner.this = LazyRoute(then(word("#", owner), ":") if is_method else UNKNOWN)
        self._parameters(node, scope, inner)
        body = part(node, "body")
        if body and body.type != "statement_block":
            inner.results.append(self.later(body, inner))
        self.visit(inner, returns, part(node, "type_parameters"), *parts(node, "decorator"))
        self.visit(inner, *(parts(body) if body and body.type == "statement_block" else [body]))

    on_generator_function_declaration = on_function_signature = on_function_declaration
    on_arrow_function = on_function_expression = on_generator_function = on_function_declaration
    on_method_definition = on_method_signature = on_function_declaration
    on_abstract_method_signature = on_function_declaration

    def _label(self, value: Node) -> Node | None:
        """Return the name node that a function or class expression gets from its parent."""
        parent = self.parent(value)
        if parent and parent.type == "assignment_expression":
            return part(part(parent, "left"), "property")
        if parent and parent.type == "export_statement":
            return parent.child(1)
        field = parent and _NAME_FIELDS.get(parent.type)
        return part(parent, field) if field else None

    def _parameters(self, node: Node, scope: NameScope, inner: NameScope) -> None:
        given = self.passed_element(node, scope)
        for each in parts(part(node, "parameters")) or filter(None, [part(node, "parameter")]):
            name, kind = part(each, "pattern") or each, part(each, "type")
            value = self.typed(kind, inner) or given or self.later(part(each, "value"), scope)
            given = None
            if name.type == "this":
                inner.this = value
            elif scope.owner and name != each and name != each.child(0):  # As in `private x`.
                self.add_def(f"{scope.owner}.{text(name)}", value=value)
            self._pattern(name, inner, value)
            self.visit(inner, kind, part(each, "value"))

    def on_type_parameter(self, node: Node, scope: NameScope) -> None:
        if scope is not self.top:
            scope.bind(text(part(node, "name")), self.later(part(node, "constraint"), scope))

    def on_class_declaration(self, node: Node, scope: NameScope) -> None:
        heritage = first(node, "class_heritage") or node
        clauses = parts(heritage, "extends_clause", "implements_clause", "extends_type_clause")
        bases = [base for clause in clauses for base in parts(clause)]
        bases = bases or (parts(heritage) if heritage != node else [])
        label = part(node, "name")
        if node.type == "class" and self.symbol(self._label(node)):
            label = self._label(node)
        inner = self.open_class(label, NameScope(scope) if node.type == "class" else scope, bases)
        self.classes[node.id] = inner.owner
        self.visit(scope, *bases, *parts(node, "decorator"))
        self.visit(inner, part(node, "type_parameters"), part(node, "body"))

    on_class = on_abstract_class_declaration = on_interface_declaration = on_class_declaration

    def on_public_field_definition(self, node: Node, scope: NameScope) -> None:
        kind, value = part(node, "type"), part(node, "value")
        if scope.owner and self.parent_type(node) != "object_type":
            label = part(node, "name") or part(node, "property")
            self.declare(label, scope, self._declared(kind, value, scope))
        self.visit(scope, kind, value, *parts(node, "decorator"))

    on_field_definition = on_property_signature = on_public_field_definition

    def on_type_alias_declaration(self, node: Node, scope: NameScope) -> NameScope:
        inner = NameScope(scope)
        self.declare_alias(part(node, "name"), scope, self.typed(part(node, "value"), inner))
        return inner

    def on_internal_module(self, node: Node, scope: NameScope) -> NameScope:
        self.declare(part(node, "name"), scope, None)
        return scope

    on_enum_declaration = on_module = on_internal_module

    # Routes

    of_this_type = LinkReader.of_this
    of_tuple_type = LinkReader.of_tuple

    def of_class(self, node: Node, scope: NameScope) -> str:
        return word("#", self.classes[node.id]) if node.id in self.classes else UNKNOWN

    def of_arrow_function(self, node: Node, scope: NameScope) -> str:
        if symbol := self.symbol(self._label(node)):
            return word("#", symbol)
        function = self.functions.get(node.id)
        return then(function.result.get(), ">") if function else UNKNOWN

    of_function_expression = of_generator_function = of_arrow_function

    def of_new_expression(self, node: Node, scope: NameScope) -> str:
        given = parts(part(node, "type_arguments"))
        return then(self.generic(part(node, "constructor"), given, scope), ":")

    def of_call_expression(self, node: Node, scope: NameScope) -> str:
        if source := self._required(node):
            return word("@", _unquoted(source))
        callee = part(node, "function")
        name, owner = text(part(callee, "property")), part(callee, "object")
        if name == "bind":
            return self.route(owner, scope)
        if name in ("values", "entries", "from") and text(owner) in ("Object", "Array"):
            each = then(self.route(part(part(node, "arguments"), 0), scope), "[")
            return then(self.tuple_of([OUTSIDE, each]) if name == "entries" else each, "*")
        return then(self.route(callee, scope), "(")

    def of_object(self, node: Node, scope: NameScope) -> str:
        name = self.name_anonymous(scope)
        for each in parts(node):
            label = part(each, "key") or part(each, "name") or each
            symbol, value = self.symbol(label), self.typed(part(each, "type"), scope)
            if each.type == "spread_element":
                self.add_def(name, bases=self.later(part(each, 0), scope))
            elif each.type == "index_signature":
                self.add_def(name, value=value and value.then("*."))
            else:
                value = value or self.later(part(each, "value") or each, scope)
                if symbol:
                    self.add_def(symbol, value=value)
                member = LazyRoute(word("#", symbol)) if symbol else value
                self.add_def(f"{name}.{_unquoted(label)}", value=member)
        return then(word("#", name), ":")

    of_object_type = of_object

    def of_as_expression(self, node: Node, scope: NameScope) -> str:
        return self._declared(part(node, 1), part(node, 0), scope).get()

    def of_binary_expression(self, node: Node, scope: NameScope) -> str:
        sign = text(part(node, "operator"))
        sides = parts(node) if sign in ("||", "??") else parts(node)[1:] if sign == "&&" else []
        return self.either(sides, scope)

    def of_ternary_expression(self, node: Node, scope: NameScope) -> str:
        return self.either(parts(node)[1:], scope)

    def of_union_type(self, node: Node, scope: NameScope) -> str:
        return self.either(parts(node), scope)

    of_intersection_type = of_union_type

    def of_predefined_type(self, node: Node, scope: NameScope) -> str:
        return OUTSIDE if text(node) in ("string", "number", "boolean") else UNKNOWN

    def of_lookup_type(self, node: Node, scope: NameScope) -> str:
        return then(self.route(part(node, 0), scope), word(".", _unquoted(part(node, 1))))

    def of_generic_type(self, node: Node, scope: NameScope) -> str:
        base, given = part(node, "name"), parts(part(node, "type_arguments"))
        if text(base) == "ReturnType":
            return then(self.either(given, scope), "(")
        if text(base) == "Record":
            return then(self.either(given[1:], scope), "*.")
        return self.generic(base, given, scope)
