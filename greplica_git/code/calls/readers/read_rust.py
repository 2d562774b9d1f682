"""Link extraction for Rust: modules, `use`, `impl` blocks, patterns and calls in macros."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from greplica_git.code.calls.links import UNKNOWN, SiteKind
from greplica_git.code.calls.readers.base_reader import LinkReader, first, part, parts, text
from greplica_git.code.calls.readers.scopes import LazyRoute, NameScope, then, word
from greplica_git.code.syntax.normal_form import node_types

if TYPE_CHECKING:
    from tree_sitter import Node

_PATH_ROOTS = ("crate", "self", "super")


class RustReader(LinkReader):
    BLOCKS = node_types("block if_expression while_expression")
    LITERALS = node_types("string_literal raw_string_literal integer_literal primitive_type")
    CALLS: ClassVar = {"call_expression": "function"}
    MEMBERS: ClassVar = {
        "field_expression": ("value", "field"),
        "scoped_identifier": ("path", "name"),
        "scoped_type_identifier": ("path", "name"),
    }
    STEPS: ClassVar = {
        "parenthesized_expression": (0, ""),
        "await_expression": (0, ""),
        "unary_expression": (0, ""),
        "bracketed_type": (0, ""),
        "qualified_type": ("type", ""),
        "reference_expression": ("value", ""),
        "reference_type": ("type", ""),
        "pointer_type": ("type", ""),
        "abstract_type": ("trait", ""),
        "dynamic_type": ("trait", ""),
        "generic_function": ("function", ""),
        "generic_type_with_turbofish": ("type", ""),
        "struct_expression": ("name", ":"),
        "type_cast_expression": ("type", ":"),
        "try_expression": (0, "["),
        "index_expression": (0, "["),
        "array_type": ("element", "*"),
    }
    SKIPPED = node_types("attribute_item")
    RETURNS = "return_expression"
    WRAPPERS = node_types("Arc Box Cow MutexGuard Pin Rc Ref RefMut")
    CONTAINERS = node_types(
        "BTreeMap BTreeSet Cell HashMap HashSet Mutex OnceLock Option RefCell Result RwLock Vec"
        " VecDeque"
    )
    ITERATING = node_types("all and_then any filter filter_map find flat_map for_each map map_or")

    def call_kind(self, member: Node) -> SiteKind:
        return "method" if member.type == "field_expression" else "call"

    # Modules

    def _bind_item(self, scope: NameScope, name: str, route: LazyRoute) -> None:
        scope.bind(name, route, is_shared=True)
        if scope is self.top or scope.is_closed:
            self.names[f"{scope.module}.{name}".lstrip(".")].append(route)

    def on_mod_item(self, node: Node, scope: NameScope) -> None:
        name, body = text(part(node, "name")), part(node, "body")
        if not body:
            moved = re.fullmatch(r'#\[path ?= ?"(.*)"\]', text(node.prev_named_sibling))
            place = "/".join([*filter(None, scope.module.split(".")), name])
            route = self.record_import(f"path:{moved[1]}" if moved else f"mod:{place}")
            self._bind_item(scope, name, route)
            return
        inner = NameScope(scope)
        inner.module, inner.is_closed = f"{scope.module}.{name}".lstrip("."), True
        inner.implied = LazyRoute(word("@", f"self:{inner.module}"))
        self._bind_item(scope, name, inner.implied)
        self.visit(inner, body)

    def on_extern_crate_declaration(self, node: Node, scope: NameScope) -> None:
        name, alias = text(part(node, "name")), text(part(node, "alias"))
        self._bind_item(scope, alias or name, LazyRoute(word("@", f"crate:{name}")))

    def on_use_declaration(self, node: Node, scope: NameScope) -> None:
        waiting: list[tuple[Node | None, list[str]]] = [(part(node, "argument"), [])]
        while waiting:
            each, path = waiting.pop()
            if each and each.type in ("scoped_use_list", "use_list"):
                path = path + _segments(part(each, "path"))
                waiting += ((one, path) for one in reversed(parts(part(each, "list") or each)))
            elif each:
                self._use(each, path, scope, node)

    def _use(self, node: Node, path: list[str], scope: NameScope, at: Node) -> None:
        is_star = node.type == "use_wildcard"
        own = part(node, 0) if is_star or node.type == "use_as_clause" else node
        path = path + [name for name in _segments(own) if name != "self" or not path]
        if not path:
            return
        name = text(part(node, "alias")) or path[-1]
        # In `use log::log`, the first word cannot be the name that the line binds.
        is_crate = path[0] == name and not is_star
        head = word("@", f"crate:{name}") if is_crate else None
        members = [word(".", each) for each in path[1:]]
        route = LazyRoute(lambda: then(head or self._head(path[0], scope, at), *members))
        self.imports.append(route)
        self.site(own, "import", route)
        if is_star:
            self.stars[scope.module].append(route)
        else:
            self._bind_item(scope, name, route)

    def _head(self, name: str, scope: NameScope, at: Node) -> str:
        if name == "crate":
            return "@crate:"
        if name in _PATH_ROOTS:
            return then(word("@", f"self:{scope.module}"), *[".super"] * (name == "super"))
        return scope.find(name, at.start_byte)[0]

    # Items

    def on_struct_item(self, node: Node, scope: NameScope) -> NameScope:
        inner = self.open_class(part(node, "name"), scope, parts(part(node, "bounds")))
        inner.bind("Self", LazyRoute(word("#", inner.owner)))
        self._generics(node, inner)
        body = part(node, "body")
        if body and body.type == "ordered_field_declaration_list":
            for place, kind in enumerate(body.children_by_field_name("type")):
                self.add_def(f"{inner.owner}.{place}", value=self.typed(kind, inner))
        return inner

    on_enum_item = on_union_item = on_trait_item = on_struct_item

    def on_field_declaration(self, node: Node, scope: NameScope) -> NameScope:
        self.declare(part(node, "name"), scope, self.typed(part(node, "type"), scope))
        return scope

    on_const_item = on_static_item = on_field_declaration

    def on_enum_variant(self, node: Node, scope: NameScope) -> NameScope:
        if symbol := self.symbol(part(node, "name")):
            self.add_def(symbol, returns=scope.this)
            for place, kind in enumerate(parts(part(node, "body"))):
                self.add_def(f"{symbol}.{place}", value=self.typed(kind, scope))
        return NameScope(scope, owner=symbol or "")

    def on_impl_item(self, node: Node, scope: NameScope) -> None:
        kind, trait, inner = part(node, "type"), part(node, "trait"), NameScope(scope)
        self._generics(node, inner)
        inner.bind("Self", self.later(kind, inner))
        body = NameScope(inner, this=self.typed(kind, inner))
        body.inherited = self.typed(trait, inner)
        if trait:  # The type gains the trait's provided methods.
            name = f"{self.name_anonymous(scope)}.impl"
            self.add_def(name, receiver=body.this, bases=body.inherited)
        for item in parts(part(node, "body")):
            if symbol := self.symbol(part(item, "name")):
                self.add_def(symbol, receiver=body.this)
            # What an `impl` holds is not in scope under its bare name.
            own = NameScope(body)
            own.inherited, own.is_private = body.inherited, True
            self.visit(own, item)
        self.visit(inner, kind, trait)

    def _generics(self, node: Node, scope: NameScope) -> None:
        for each in [*parts(part(node, "type_parameters")), *parts(first(node, "where_clause"))]:
            name = text(part(each, "name") or part(each, "left"))
            bounds = [self.later(bound, scope) for bound in parts(part(each, "bounds"))]
            for route in bounds or [LazyRoute(UNKNOWN)]:
                scope.bind(name, route)

    def on_type_item(self, node: Node, scope: NameScope) -> NameScope:
        self.declare_alias(part(node, "name"), scope, self.typed(part(node, "type"), scope))
        return scope

    def on_function_item(self, node: Node, scope: NameScope) -> None:
        returns = part(node, "return_type")
        inner = self.open_function(node, part(node, "name"), scope, returns)
        self._generics(node, inner)
        given = self.passed_element(node, scope)
        for each in parts(part(node, "parameters")):
            kind = part(each, "type") if each.type == "parameter" else None
            value = self.typed(kind, inner) or given or LazyRoute(UNKNOWN)
            self._pattern(part(each, "pattern") or each, inner, value, each.end_byte)
            self.visit(inner, kind)
        if node.type == "closure_expression":
            inner.results.append(self.later(part(node, "body"), inner))
        self.visit(inner, returns, part(node, "body"))

    on_function_signature_item = on_closure_expression = on_function_item

    # Patterns

    def on_let_declaration(self, node: Node, scope: NameScope) -> None:
        kind, value = part(node, "type"), self.later(part(node, "value"), scope)
        value = self.later(kind, scope, ":").otherwise(value)
        self._pattern(part(node, "pattern"), scope, value, node.end_byte)
        self.visit(scope, kind, part(node, "value"), part(node, "alternative"))

    on_let_condition = on_let_declaration

    def on_for_expression(self, node: Node, scope: NameScope) -> None:
        value, inner = part(node, "value"), NameScope(scope)
        self._pattern(part(node, "pattern"), inner, self.later(value, scope, "["), 0)
        self.visit(scope, value)
        self.visit(inner, part(node, "body"))

    def on_match_expression(self, node: Node, scope: NameScope) -> None:
        self.visit(scope, value := part(node, "value"))
        for arm in parts(part(node, "body"), "match_arm"):
            inner, pattern = NameScope(scope), part(arm, "pattern")
            self._pattern(part(pattern, 0), inner, self.later(value, scope), 0)
            self.visit(inner, part(pattern, "condition"), part(arm, "value"))

    def _pattern(self, whole: Node | None, scope: NameScope, value: LazyRoute, at: int) -> None:
        waiting = [(whole, value)]
        while waiting:
            node, value = waiting.pop()
            if node and node.type not in ("identifier", "shorthand_field_identifier"):
                waiting += reversed(self._subpatterns(node, scope, value))
            elif node and not text(node)[:1].isupper():
                scope.bind(text(node), value, at)

    def _subpatterns(
        self, node: Node, scope: NameScope, value: LazyRoute
    ) -> list[tuple[Node | None, LazyRoute]]:
        """Return the patterns directly inside a pattern, each with the value that it matches."""
        kind = part(node, "type")
        inside = [each for each in parts(node) if each != kind]
        if node.type == "tuple_pattern":
            return [(each, self.extended(value, f"={place}")) for place, each in enumerate(inside)]
        if text(kind) in ("Some", "Ok"):
            return [(part(node, -1), self.extended(value, "["))]
        if not kind:
            return [(each, value) for each in inside if node.type.endswith("_pattern")]
        self.visit(scope, kind)
        found: list[tuple[Node | None, LazyRoute]] = []
        for place, each in enumerate(inside):
            name = part(each, "name") if each.type == "field_pattern" else None
            member = self.later(kind, scope, word(".", text(name) or str(place)))
            found.append((part(each, "pattern") or name or each, member))
        return found

    # Macros

    def on_macro_invocation(self, node: Node, scope: NameScope) -> NameScope:
        whole = part(node, "macro")
        label, owner = part(whole, "name") or whole, part(whole, "path")
        name = f"{text(label)}!"
        route = self.later(owner, scope, word(".", name)) if owner else LazyRoute(word("$", name))
        self.site(label, "call", route)
        return scope

    def on_token_tree(self, node: Node, scope: NameScope) -> None:
        """Record call chains such as `a::b(x).c()` in a macro's arguments, which are raw tokens."""
        tokens = node.children
        kinds = ["", *(token.type for token in tokens), ""]
        route = LazyRoute(UNKNOWN)
        for place, token in enumerate(tokens):
            before, kind, after = kinds[place : place + 3]
            if kind in ("identifier", *_PATH_ROOTS):
                name = text(token)
                if after == "!":
                    free, member = word("$", f"{name}!"), word(".", f"{name}!")
                    route = self.extended(route, member) if before == "::" else LazyRoute(free)
                    self.site(token, "call", route)
                    continue
                if before in (".", "::"):
                    route = self.extended(route, word(".", name))
                elif name == "self" and after != "::":
                    route = scope.this or LazyRoute(UNKNOWN)
                else:
                    route = self._token(name, scope, token)
                opening = tokens[place + 1] if after == "token_tree" and before != "fn" else None
                if opening and (bracket := opening.child(0)) and bracket.type == "(":
                    self.site(token, "method" if before == "." else "call", route)
            elif kind in ("token_tree", "token_repetition"):
                self.visit(scope, token)
                bracket = token.child(0)
                is_call = before == "identifier" and bracket is not None and bracket.type == "("
                route = self.extended(route, "(") if is_call else LazyRoute(UNKNOWN)
            elif kind == "?":
                route = self.extended(route, "[")
            elif kind not in (".", "::"):
                route = LazyRoute(UNKNOWN)

    on_token_repetition = on_token_tree

    def _token(self, name: str, scope: NameScope, at: Node) -> LazyRoute:
        return LazyRoute(lambda: self._head(name, scope, at))

    # Routes

    def of_self(self, node: Node, scope: NameScope) -> str:
        if self.parent_type(node).startswith("scoped_"):
            return self._head("self", scope, node)
        return self.of_this(node, scope)

    def of_crate(self, node: Node, scope: NameScope) -> str:
        return self._head(node.type, scope, node)

    of_super = of_crate

    def of_generic_type(self, node: Node, scope: NameScope) -> str:
        given = [each for each in parts(part(node, "type_arguments")) if each.type != "lifetime"]
        base = part(node, "type")
        if given and text(base).endswith("Result"):  # Most crates have an alias of their own.
            return then(self.route(given[0], scope), "*")
        return self.generic(base, given, scope)

    of_tuple_type = of_tuple_expression = LinkReader.of_tuple

    def of_call_expression(self, node: Node, scope: NameScope) -> str:
        callee, argument = part(node, "function"), part(part(node, "arguments"), 0)
        name = text(callee) if callee and callee.type != "field_expression" else ""
        if name in ("Some", "Ok", "Mutex::new", "RefCell::new"):
            return then(self.route(argument, scope), "*")
        if name in ("Box::new", "Arc::new", "Rc::new", "Arc::clone", "Rc::clone"):
            return self.route(argument, scope)
        return then(self.route(callee, scope), "(")

    def of_match_expression(self, node: Node, scope: NameScope) -> str:
        """Return the unwrapped value's route if an arm is `Some(x) => x` or `Ok(x) => x`."""
        arms = (text(arm) for arm in parts(part(node, "body")))
        opens = any(re.match(r"(?:Some|Ok)\((?:ref |mut )*(\w+)\) => \1\b(?!\.)", a) for a in arms)
        return then(self.route(part(node, "value"), scope), "[") if opens else UNKNOWN


def _segments(node: Node | None) -> list[str]:
    return [name for each in text(node).split("::") if (name := each.strip())]
