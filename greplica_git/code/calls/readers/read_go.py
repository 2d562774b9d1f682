"""Link extraction for Go: packages, receivers, embedded types and declared types."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from greplica_git.code.calls.links import UNKNOWN
from greplica_git.code.calls.readers.base_reader import LinkReader, first, part, parts, text
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope, then, word
from greplica_git.code.syntax.normal_form import node_types

if TYPE_CHECKING:
    from tree_sitter import Node


class GoReader(LinkReader):
    NAMES = node_types("identifier type_identifier package_identifier")
    BLOCKS = node_types(
        "block if_statement for_statement expression_switch_statement expression_case"
        " communication_case default_case"
    )
    LITERALS = node_types("interpreted_string_literal raw_string_literal int_literal")
    CALLS: ClassVar = {"call_expression": "function"}
    MEMBERS: ClassVar = {
        "selector_expression": ("operand", "field"),
        "qualified_type": ("package", "name"),
    }
    STEPS: ClassVar = {
        "parenthesized_expression": (0, ""),
        "parenthesized_type": (0, ""),
        "pointer_type": (0, ""),
        "type_elem": (0, ""),
        "type_constraint": (0, ""),
        "generic_type": ("type", ""),
        "type_instantiation_expression": ("type", ""),
        "slice_expression": ("operand", ""),
        "composite_literal": ("type", ":"),
        "type_assertion_expression": ("type", ":"),
        "type_conversion_expression": ("type", ":"),
        "index_expression": ("operand", "["),
        "slice_type": ("element", "*"),
        "array_type": ("element", "*"),
        "implicit_length_array_type": ("element", "*"),
        "map_type": ("value", "*"),
        "channel_type": ("value", "*"),
        "function_type": ("result", ": >"),
    }
    ONLY: ClassVar = {"keyed_element": -1}

    def on_package_clause(self, node: Node, scope: NameScope) -> None:
        self.package = text(part(node, 0))

    def on_import_spec(self, node: Node, scope: NameScope) -> None:
        path = text(part(node, "path"))[1:-1]
        module = self.record_import(path)
        self.site(part(node, "path"), "import", module)
        usual = re.sub(r"^go-|[./]v\d+$", "", re.sub(r"/v\d+$", "", path).rpartition("/")[2])
        if (name := text(part(node, "name"))) == ".":
            self.stars[""].append(module)
        elif name or usual.isidentifier():
            scope.bind(name or usual, module)
        if not name:  # Its package clause may give it another name than its folder has.
            self.names[word("@", path)].append(module)

    def on_function_declaration(self, node: Node, scope: NameScope) -> None:
        label, receiver = part(node, "name"), part(node, "receiver")
        if receiver:  # A method is no name in its package, or even in its own body.
            scope = NameScope(scope)
            scope.is_private = True
        inner = self.open_function(node, label, scope, part(node, "result"))
        if node.type == "method_elem" and (symbol := self.symbol(label)):
            self.kinds[symbol] = "signature"
        for field in ("type_parameters", "receiver", "parameters", "result"):
            for each in parts(part(node, field)):
                value = self.later(part(each, "type"), inner, ":")
                for name in each.children_by_field_name("name"):
                    is_many = each.type == "variadic_parameter_declaration"
                    inner.bind(text(name), value.then("*") if is_many else value, each.end_byte)
                self.visit(inner, part(each, "type"))
        result = part(node, "result")
        self.visit(inner, part(node, "body"), result if not parts(result) else None)

    on_method_declaration = on_func_literal = on_method_elem = on_function_declaration

    def on_type_spec(self, node: Node, scope: NameScope) -> None:
        label, kind = part(node, "name"), part(node, "type")
        if kind and kind.type in ("struct_type", "interface_type"):
            self._members(kind, self.open_class(label, scope, ()))
            return
        declare = self.declare_alias if node.type == "type_alias" else self.declare
        declare(label, scope, self.typed(kind, scope))
        self.visit(scope, kind)

    on_type_alias = on_type_spec

    def _members(self, kind: Node, inner: NameScope) -> None:
        for each in parts(first(kind, "field_declaration_list") or kind):
            names, declared = each.children_by_field_name("name"), part(each, "type") or each
            if each.type != "method_elem":
                value = self.typed(declared, inner)
                for name in names:
                    self.declare(name, inner, value)
                if not names:
                    self.add_def(inner.owner, bases=value)
                    embedded = text(declared).partition("[")[0].rpartition(".")[2]
                    self.add_def(f"{inner.owner}.{embedded}", value=value)
            self.visit(inner, declared)

    def on_var_spec(self, node: Node, scope: NameScope) -> None:
        names, kind = parts(node, "identifier"), part(node, "type")
        for name, value in zip(names, self._values(names, part(node, "value"), scope), strict=True):
            self.declare(name, scope, self.typed(kind, scope) or value, node.end_byte)
        self.visit(scope, kind, part(node, "value"))

    def on_const_declaration(self, node: Node, scope: NameScope) -> None:
        """Declare constants. One with no value repeats the previous one, and so has its type."""
        valued = node
        for each in parts(node, "const_spec"):
            valued = each if part(each, "value") else valued
            value = self.typed(part(valued, "type"), scope)
            for name in parts(each, "identifier"):
                given = value or self.later(part(part(valued, "value"), 0), scope)
                self.declare(name, scope, given, each.end_byte)
            self.visit(scope, part(each, "type"), part(each, "value"))

    def on_short_var_declaration(self, node: Node, scope: NameScope) -> None:
        names, right = parts(part(node, "left")), part(node, "right")
        for name, value in zip(names, self._values(names, right, scope), strict=True):
            self.declare(name, scope, value, node.end_byte)
        self.visit(scope, right)

    on_receive_statement = on_short_var_declaration

    def _values(self, names: list[Node], right: Node | None, scope: NameScope) -> list[LazyRoute]:
        given = parts(right) if right and right.type == "expression_list" else [right]
        if len(given) == len(names):
            return [self.later(each, scope) for each in given]
        whole = self.later(given[0] if given else None, scope)
        if given and given[0] and given[0].type == "call_expression":
            return [whole.then(f"={place}") for place in range(len(names))]
        return [LazyRoute(UNKNOWN) if place else whole for place in range(len(names))]  # `v, ok :=`

    def on_range_clause(self, node: Node, scope: NameScope) -> None:
        names, right = parts(part(node, "left")), part(node, "right")
        for name in names:
            value = self.later(right, scope, "[") if name == names[-1] else None
            self.declare(name, scope, value, node.end_byte)
        self.visit(scope, right)

    def on_type_switch_statement(self, node: Node, scope: NameScope) -> None:
        around, alias = NameScope(scope), text(part(node, "alias"))
        for each in parts(node):
            inner = around
            if each.type in ("type_case", "default_case"):
                kinds, inner = each.children_by_field_name("type"), NameScope(around)
                value = self.typed(kinds[0], around) if len(kinds) == 1 else None
                inner.bind(alias, value or self.later(part(node, "value"), around))
            self.visit(inner, each)

    def of_parameter_list(self, node: Node, scope: NameScope) -> str:
        """Return the route of a function's result list: one type, or a tuple of several."""
        found = []
        for each in parts(node):
            count = len(each.children_by_field_name("name")) or 1
            found += [self.route(part(each, "type"), scope)] * count
        return found[0] if len(found) == 1 else self.tuple_of(found)

    def of_struct_type(self, node: Node, scope: NameScope) -> str:
        self._members(node, inner := self.open_class(None, scope, ()))
        return word("#", inner.owner)

    def of_unary_expression(self, node: Node, scope: NameScope) -> str:
        found = self.route(part(node, "operand"), scope)
        return then(found, "[") if text(part(node, "operator")) == "<-" else found

    def of_call_expression(self, node: Node, scope: NameScope) -> str:
        callee = self.route(part(node, "function"), scope)
        if callee in ("$new", "$make", "$append"):
            return then(self.route(part(part(node, "arguments"), 0), scope), ":")
        return then(callee, "(")
