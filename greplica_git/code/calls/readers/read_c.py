"""Link extraction for C and C++: includes, namespaces, classes, types and calls in macros."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from greplica_git.code.calls.links import UNKNOWN, SiteKind
from greplica_git.code.calls.readers.base_reader import LinkReader, first, part, parts, text
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope, then, word
from greplica_git.code.syntax.normal_form import node_types

if TYPE_CHECKING:
    from tree_sitter import Node

_MACRO_CALL = re.compile(rb'"(?:\\.|[^"\\])*"|(?<![\w#])(->|\.)?([A-Za-z_]\w*)\s*(?=\()')
_CASTS = node_types("const_cast dynamic_cast make_shared make_unique reinterpret_cast static_cast")
_TEMPLATES = ("template_function", "template_method", "template_type")


def _split_declarator(node: Node | None) -> tuple[Node | None, Node | None]:
    """Return the name inside a declarator, and its parameters if it declares a function."""
    parameters = None
    while node and node.type.endswith("_declarator"):
        # Finding a sibling takes a search from the root, so the cheap test comes first.
        is_macro = node.type == "function_declarator" and text(node).partition("(")[0].isupper()
        lost = node.prev_named_sibling if is_macro else None
        if lost and lost.is_error and (name := first(lost, "identifier")):
            return name, None  # A macro follows the name, as in `Pool* pool_ GUARDED_BY(mutex_)`.
        if node.type in ("function_declarator", "parenthesized_declarator"):
            parameters = part(node, "parameters")  # None for a pointer to a function.
        node = part(node, "declarator") or part(node, -1)
    return node, parameters


def _name_parts(node: Node | None) -> list[Node]:
    """Return the name nodes of a qualified name such as `a::B<T>::c`."""
    found = []
    while node:
        is_qualified = node.type == "qualified_identifier"
        if name := part(node, "scope") if is_qualified else node:
            found.append(part(name, "name") or name if name.type in _TEMPLATES else name)
        node = part(node, "name") if is_qualified else None
    return found


class CReader(LinkReader):
    NAMES = node_types("identifier type_identifier namespace_identifier")
    BLOCKS = node_types("compound_statement for_statement")
    LITERALS = node_types("string_literal number_literal primitive_type sized_type_specifier")
    MEMBERS: ClassVar = {"field_expression": ("argument", "field")}
    STEPS: ClassVar = {
        "parenthesized_expression": (-1, ""),
        "pointer_expression": ("argument", ""),
        "type_descriptor": ("type", ""),
        "template_function": ("name", ""),
        "struct_specifier": ("name", ""),
        "union_specifier": ("name", ""),
        "class_specifier": ("name", ""),
        "conditional_expression": ("consequence", ""),
        "cast_expression": ("type", ":"),
        "new_expression": ("type", ":"),
        "compound_literal_expression": ("type", ":"),
        "subscript_expression": ("argument", "["),
    }
    SKIPPED = node_types("type_parameter_declaration")
    WRAPPERS = node_types("atomic optional shared_ptr unique_ptr")
    CONTAINERS = node_types("deque list map queue set span unordered_map unordered_set vector")

    def on_preproc_include(self, node: Node, scope: NameScope) -> None:
        self.stars["#"].append(self.record_import(text(part(node, "path"))[1:-1]))

    def on_preproc_def(self, node: Node, scope: NameScope) -> None:
        body, given = part(node, "value"), {*map(text, parts(part(node, "parameters")))}
        if body is None:
            return
        if (symbol := self.symbol(part(node, "name"))) and text(body).strip().isidentifier():
            self.add_def(symbol, value=LazyRoute(word("$", text(body).strip())))
        for found in _MACRO_CALL.finditer(body.text or b""):
            if found[2] and (name := found[2].decode()) not in given:
                kind: SiteKind = "method" if found[1] else "call"
                route = UNKNOWN if found[1] else word("$", name)
                self.unparsed_calls.append((body, found.start(2), kind, name, route))

    on_preproc_function_def = on_preproc_def

    def on_namespace_definition(self, node: Node, scope: NameScope) -> None:
        for name in filter(None, text(part(node, "name")).split("::")):
            scope = NameScope(scope)
            scope.module = f"{scope.module}.{name.strip()}".lstrip(".")
            scope.implied = LazyRoute(word("#", scope.module))
            self.kinds[scope.module] = "namespace"
            self.add_def(scope.module)
        self.visit(scope, part(node, "body"))

    def on_using_declaration(self, node: Node, scope: NameScope) -> None:
        names = _name_parts(part(node, 0))
        route = self.later(part(node, 0), scope.parent or NameScope(None))
        if any(child.type == "namespace" for child in node.children):
            self.stars[""].append(route)
        elif names and not scope.owner:
            scope.bind(text(names[-1]), route, is_shared=True)

    def on_class_specifier(self, node: Node, scope: NameScope) -> NameScope | None:
        if not (body := part(node, "body")):
            return scope
        clause = parts(first(node, "base_class_clause"))
        bases = [base for base in clause if base.type != "access_specifier"]
        label = part(node, "name")
        if not label and self.parent_type(node) == "type_definition":
            label = _split_declarator(part(self.parent(node), "declarator"))[0]
        inner = self.open_class(label, NameScope(scope), bases)
        inner.implied, self.classes[node.id] = inner.this, inner.owner
        self.visit(scope, *bases)
        self.visit(inner, body)
        return None

    on_struct_specifier = on_union_specifier = on_class_specifier

    def on_type_definition(self, node: Node, scope: NameScope) -> NameScope:
        kind = part(node, "type")
        for each in (*node.children_by_field_name("declarator"), part(node, "name")):
            label = _split_declarator(each)[0]
            is_own = kind and part(kind, "body") and not part(kind, "name")
            if (symbol := self.symbol(label)) and not is_own:
                self.kinds[symbol] = "alias"
                self.add_def(symbol, value=self.typed(kind, scope))
            elif not symbol:
                self.declare(label, scope, self.typed(kind, scope))
        return scope

    on_alias_declaration = on_type_definition

    def on_function_definition(self, node: Node, scope: NameScope) -> None:
        label, parameters = _split_declarator(part(node, "declarator"))
        *owners, last = _name_parts(label) or [node]
        # The file's own definition is found with the rest, since overloads can be anywhere.
        own = NameScope(scope, owner=scope.owner)
        own.inherited, own.is_private = scope.inherited, not scope.owner
        inner = self.open_function(node, label, own, part(node, "type"))
        if symbol := self.symbol(label):
            if any(text(each) == "static" for each in parts(node, "storage_class_specifier")):
                self.kinds[symbol] = "function" if scope.owner else "static"
            if owners:
                inner.this = LazyRoute(lambda: then(self._named(owners, scope), ":"))
                inner.implied = inner.this
                self.add_def(symbol, receiver=inner.this)
                self.site(last, "override", inner.this.then("^", word(".", text(last))))
        rest = parts(node, "field_initializer_list", "try_statement")
        self.visit(inner, part(node, "type"), parameters, part(node, "body"), *rest)

    def on_lambda_expression(self, node: Node, scope: NameScope) -> NameScope:
        return self.open_function(node, None, scope, None)

    def on_declaration(self, node: Node, scope: NameScope) -> None:
        kind = part(node, "type")
        self.visit(scope, kind, part(node, "default_value"))
        is_local = scope.function is not self.top and not scope.owner
        for each in node.children_by_field_name("declarator"):
            label, parameters = _split_declarator(each)
            given, value = part(each, "value"), self.later(kind, scope, ":")
            if kind and kind.type == "placeholder_type_specifier":
                value = self.later(given, scope)
            is_built = parameters or (given and given.type in ("argument_list", "initializer_list"))
            if is_local and is_built and "*" not in text(each).partition("(")[0]:
                self._calls(kind, scope)
            symbol = self.symbol(label)
            if symbol and parameters and not is_local:
                self.add_def(symbol, returns=value)
                if scope.inherited:
                    self.site(label, "override", scope.inherited.then(word(".", text(label))))
                self.visit(NameScope(scope, is_function=True), parameters)
            elif symbol and not is_local:
                self.add_def(symbol, value=value)
            elif label and (not parameters or (kind and kind.type not in self.LITERALS)):
                if scope.owner:
                    self.declare(label, scope, value)
                elif is_local:
                    scope.bind(text(label), value, label.start_byte)
            self.visit(scope, given)

    on_field_declaration = on_parameter_declaration = on_declaration
    on_optional_parameter_declaration = on_declaration

    def on_for_range_loop(self, node: Node, scope: NameScope) -> NameScope:
        kind, inner = part(node, "type"), NameScope(scope)
        value = self.later(kind, scope, ":").otherwise(self.later(part(node, "right"), scope, "["))
        self.declare(_split_declarator(part(node, "declarator"))[0], inner, value)
        return inner

    def on_call_expression(self, node: Node, scope: NameScope) -> NameScope:
        self._calls(part(node, "function") or part(node, "type"), scope)
        return scope

    on_new_expression = on_compound_literal_expression = on_call_expression

    def on_field_initializer(self, node: Node, scope: NameScope) -> NameScope:
        name, at = text(label := part(node, 0)), node.start_byte
        if name[:1].isupper():  # A base class.
            self.site(label, "call", LazyRoute(lambda: scope.find(name, at)[0]))
        return scope

    def on_qualified_identifier(self, node: Node, scope: NameScope) -> None:
        if names := _name_parts(node):
            self.site(names[-1], "use", self.later(node, scope))
        self.visit(scope, part(part(node, "name"), "arguments"))

    def _calls(self, callee: Node | None, scope: NameScope) -> None:
        if callee and callee.type in ("qualified_identifier", "template_type"):
            self.site((_name_parts(callee) or [callee])[-1], "call", self.later(callee, scope))
        elif callee and callee.type == "field_expression":
            label = (_name_parts(part(callee, "field")) or [callee])[-1]
            self.site(label, "method", self.later(callee, scope))
        elif callee and not callee.type.endswith("_specifier"):
            self.record_call(callee, scope)

    def _named(self, names: list[Node], scope: NameScope) -> str:
        head = scope.find(text(names[0]), names[0].start_byte)[0]
        return then(head, *(word(".", text(name)) for name in names[1:]))

    def of_qualified_identifier(self, node: Node, scope: NameScope) -> str:
        names, last = _name_parts(node), part(node, "name")
        if last and last.type == "template_type" and text(names[0]) == "std":
            return self.route(last, scope)
        within = scope if part(node, "scope") else NameScope(None)  # `::a` is global.
        return self._named(names, within) if names else UNKNOWN

    def of_template_type(self, node: Node, scope: NameScope) -> str:
        return self.generic(part(node, "name"), parts(part(node, "arguments")), scope)

    def of_struct_specifier(self, node: Node, scope: NameScope) -> str:
        if node.id in self.classes:
            return word("#", self.classes[node.id])
        return self.route(part(node, "name"), scope)

    def of_field_expression(self, node: Node, scope: NameScope) -> str:
        names = _name_parts(part(node, "field")) or [node]
        return then(self.route(part(node, "argument"), scope), word(".", text(names[-1])))

    def of_call_expression(self, node: Node, scope: NameScope) -> str:
        callee = part(node, "function")
        last = part(callee, "name") if callee and callee.type == "qualified_identifier" else callee
        if last and last.type == "template_function" and text(part(last, "name")) in _CASTS:
            return then(self.route(part(part(last, "arguments"), 0), scope), ":")
        return then(self.route(callee, scope), "(")
