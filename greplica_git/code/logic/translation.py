"""Translation of statements and functions into terms, which completes that of expressions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from greplica_git.code.logic.expression_terms import SCRIPTS, ExpressionTranslator
from greplica_git.code.logic.node_kinds import (
    child_of,
    children,
    declared_name,
    field,
    kind_of,
    target_of,
    text_of,
)
from greplica_git.code.logic.small_language import (
    SELF,
    SUBJECT,
    UNDEFINED,
    Term,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_EXITS = {"throw": "raise", "next": "continue"}
_CATCHES = ("except_clause", "except_group_clause", "catch_clause", "rescue")
_FALLING_THROUGH = (*SCRIPTS, "c", "cpp", "java", "php", "csharp")
_IMPLICITLY_LOCAL = ("python", "ruby", "php")  # An assignment declares its name.
_ENDING_IN_THEIR_VALUE = ("rust", "ruby", "scala")
_CASE_LABELS = ("case_pattern", "switch_label", "constant_pattern")
_ALTERNATIVES = ("expression_list", "union_pattern", "or_pattern", "pattern", "match_pattern")


class Translator(ExpressionTranslator):
    """Translates any node of one file."""

    # Names

    def _assignment(self, node: Node) -> Term:
        targets = [self._target(each) for each in node.children_by_field_name("name")]
        target = self._target(target_of(node) or children(node)[0])
        target = self._make("operation", "tuple", node, *targets) if targets[1:] else target
        given = field(node, "right", "value") or next(iter(children(node)[:0:-1]), None)
        if given == field(node, "type"):
            given = None
        value = self.term(given) if given else self._make("constant", UNDEFINED, node)
        if self._language == "go" and len(target.parts) == 2 and target.name == "tuple" and given:
            value = self._with_ok(value, given)
        if (sign := text_of(field(node, "operator"))[:-1]) not in ("", ":"):
            value = self._join(sign, target, value, node)
        is_local = "assignment" not in node.type or self._language in _IMPLICITLY_LOCAL
        done = self._make("assign", "local" * is_local, node, target, value)
        if node.type == "let_condition" or field(node, "alternative"):
            done = self._make("block", "", node, done, self._matches(target_of(node), value, node))
        if otherwise := field(node, "alternative"):
            return self._make("if", "", node, done, None, otherwise)
        return done

    def _with_ok(self, value: Term, node: Node) -> Term:
        """Return what Go assigns to two names: a map's element or an asserted value, and a test."""
        node = (
            children(node)[0] if node.type == "expression_list" and not children(node)[1:] else node
        )
        if node.type == "index_expression" and value.name == "[]":
            test = self._make("compare", "in", node, *value.parts[::-1])
        elif node.type == "type_assertion_expression":
            kind = self._make("name", text_of(field(node, "type")), node)
            test = self._make("compare", "instance", node, value, kind)
        else:
            return value
        return self._make("operation", "tuple", node, value, test)

    def _target(self, node: Node | None) -> Term:
        return self.term(declared_name(node))

    def _declaration(self, node: Node) -> Term:
        """Translate a declaration that gives a type, since in C a fix may be no more than that."""
        kind = field(node, "type")
        named = self._make("constant", text_of(kind), kind or node)
        steps = [self._make("operation", "declare", node, named)]
        for each in node.children_by_field_name("declarator"):
            unset = self._make("constant", UNDEFINED, each)
            plain = self._make("assign", "local", each, self._target(each), unset)
            steps.append(self.term(each) if kind_of(each) == "assignment" else plain)
        return self._make("block", "", node, *steps)

    def _step(self, node: Node) -> Term:
        target, sign = self.term(children(node)[0]), "+" if "++" in text_of(node) else "-"
        value = self._make("operation", sign, node, target, self._make("constant", "1", node))
        return self._make("assign", "", node, target, value)

    def _alias(self, node: Node) -> Term:
        value, *_, alias = children(node)
        return self._make("assign", "local", node, alias, value)

    def _default(self, node: Node) -> Term:
        target = self._target(field(node, "name", "pattern", "left") or children(node)[0])
        value = field(node, "value", "right", "default_value")
        return self._make("default", "", node, target, value) if value else target

    def _outer_names(self, node: Node) -> Term:
        return self._make("operation", "outer", node, *children(node))

    def _function(self, node: Node) -> Term:
        signature = node
        while inner := not field(signature, "parameters") and field(signature, "declarator"):
            signature = inner
        listed = field(signature, "parameters", "parameter")
        listed = listed or child_of(node, "function_value_parameters")
        given = children(listed) if listed and "identifier" not in listed.type else [listed]
        parameters = [term for each in given if each for term in self._parameters(each)]
        code = field(node, "body", "value") or child_of(node, "function_body")
        body = self.term(code)
        if code and code.type == "body_statement":
            body = self._try(code)
        is_block = code and kind_of(code) == "block" and "paren" not in code.type
        if code and (not is_block or self._language in _ENDING_IN_THEIR_VALUE):
            body = self._make("exit", "return", code, body)
        for receiver in children(field(node, "receiver")):
            own = self._make("name", SELF, receiver)
            bound = self._make("assign", "local", receiver, field(receiver, "name"), own)
            body = self._make("block", "", node, bound, body)
        parameters = [
            each for each in parameters if each[:2] not in (("name", SELF), ("name", "cls"))
        ]
        return self._make("function", text_of(field(node, "name")), node, body, *parameters)

    def _parameters(self, node: Node) -> list[Term]:
        if "separator" in node.type:
            return []
        names = node.children_by_field_name("name") if "parameter" in node.type else []
        if node.type == "variadic_parameter_declaration":
            return [self._make("operation", "spread", node, *names)]
        if names and kind_of(node) != "default":
            return [self.term(name) for name in names]
        return [self._target(node)]

    # Control

    def _block(self, node: Node) -> Term:
        parts = [each for each in children(node) if each != field(node, "label")]
        if node.type == "labeled_statement":
            return self._make("block", "label", node, *parts)
        return self.term(parts[0]) if len(parts) == 1 else self._make("block", "", node, *parts)

    def _exit(self, node: Node) -> Term:
        word = node.type.partition("_")[0]
        given = next(iter(children(node)), None)
        if given and given.type == "argument_list" and len(children(given)) == 1:
            given = children(given)[0]
        return self._make("exit", _EXITS.get(word, word), node, given)

    def _assertion(self, node: Node) -> Term:
        failure = self._make("exit", "raise", node, self._make("name", "AssertionError", node))
        return self._make("if", "assert", node, children(node)[0], None, failure)

    def _if(self, node: Node) -> Term:
        if not (condition := field(node, "condition")):
            return self._conditional_expression(node)
        start = field(node, "initializer")
        rest = [each for each in children(node) if each not in (condition, start)]
        if then := field(node, "consequence", "body") or next(iter(rest), None):
            rest.remove(then)
        otherwise = self.term(None)
        for each in reversed(rest):
            if each.type in ("elif_clause", "else_if_clause", "elseif_statement"):
                parts = field(each, "condition"), field(each, "consequence", "body"), otherwise
                otherwise = self._make("if", "", each, *parts)
            else:
                otherwise = self.term(each)
        test = self.term(condition)
        test = self._make("not", "", condition, test) if "unless" in node.type else test
        choice = self._make("if", "", node, test, then, otherwise)
        return self._make("block", "", node, start, choice) if start else choice

    def _conditional_expression(self, node: Node) -> Term:
        """Translate Python's `a if test else b`, which has no fields."""
        if len(parts := children(node)) != 3 or self._language != "python":
            return self._other(node)
        return self._make("if", "", node, parts[1], parts[0], parts[2])

    def _directive(self, node: Node) -> Term:
        """Translate one branch of the preprocessor's `#if`."""
        condition, otherwise = field(node, "condition", "name"), field(node, "alternative")
        lines = (each for each in children(node) if each not in (condition, otherwise))
        then = self._make("block", "", node, *lines)
        if not condition:
            return then
        test = self.term(condition)
        if text_of(node.children[0]).endswith("ndef"):
            test = self._make("not", "", condition, test)
        return self._make("if", "", node, test, then, otherwise)

    def _loop(self, node: Node) -> Term:
        body = field(node, "body") or children(node)[-1]
        head = child_of(node, "range_clause", "for_clause") or node
        target, over = field(head, "left", "pattern", "name"), field(head, "right", "value")
        condition = field(head, "condition")
        if not (over or condition) and head == node and not field(node, "initializer"):
            condition = next((each for each in children(node) if each != body), None)
        if condition and condition.type in (";", "empty_statement"):
            condition = None
        bound, collection = self.term(target), self.term(over)
        if head.type == "range_clause" and over:
            pair = bound.parts if bound.name == "tuple" else (bound,)
            bound = self._make("operation", "tuple", head, *pair)
            collection = self._make("call", "", over, self._make("name", "enumerate", over), over)
        steps = self._make("block", "", body, body, field(head, "update", "increment"))
        otherwise = node.children_by_field_name("alternative")
        loop = self._make("loop", "", node, bound, collection, condition, steps, *otherwise)
        return self._make("block", "", node, field(head, "initializer"), loop)

    def _comprehension(self, node: Node) -> Term:
        result, *clauses = children(node)
        inner = self._make("operation", "collect", result, result)
        for each in reversed(clauses):
            if each.type == "if_clause":
                inner = self._make("if", "", each, each, inner, None)
            else:
                target, collection = field(each, "left"), field(each, "right")
                inner = self._make("loop", "", each, target, collection, None, inner)
        return self._make("operation", "comprehension", node, inner)

    def _switch(self, node: Node) -> Term:
        subject = field(node, "value", "condition", "subject")
        arms = children(field(node, "body") or node)
        start, alias = field(node, "initializer"), field(node, "alias")
        cases = [self._case(arm, subject) for arm in arms if arm not in (subject, start, alias)]
        has_arrows = any(arm.type == "switch_rule" for arm in arms)
        falls = self._language in _FALLING_THROUGH and not has_arrows
        switch = self._make("switch", "falls" * falls, node, subject, *cases)
        named = self._make("assign", "local", alias, alias, subject) if alias else None
        return self._make("block", "", node, start, named, switch)

    def _case(self, arm: Node, subject: Node | None) -> Term:
        names = ("pattern",) if field(arm, "pattern") else ("value", "type", "communication")
        labels = [each for name in names for each in arm.children_by_field_name(name)]
        labels += (each for each in children(arm) if each.type in _CASE_LABELS)
        guard = field(arm, "guard") or field(next(iter(labels), None), "condition")
        body = [each for each in children(arm) if each not in (*labels, guard)]
        about = self._make("name", SUBJECT, arm)
        tests = [
            self._matches(each, about, each) if subject else self.term(each)
            for label in labels
            for each in self._alternatives(label)
            if each != guard
        ]
        if guard:
            matched = self._make("or", "", arm, *tests) if tests else guard
            tests = [self._make("and", "", arm, matched, guard)]
        return self._make("case", "", arm, self._make("block", "", arm, *body), *tests)

    def _alternatives(self, label: Node) -> list[Node]:
        if label.type in (*_CASE_LABELS, *_ALTERNATIVES):
            return [each for child in children(label) for each in self._alternatives(child)]
        return [label] if label.is_named else []

    def _matches(self, pattern: Node | None, value: Term, node: Node) -> Term:
        """Return the test of a value against a pattern, of which only the constructor counts."""
        return self._make("compare", "==", node, value, field(pattern, "type") or pattern)

    def _try(self, node: Node) -> Term:
        catches = [self._catch(each) for each in children(node) if each.type in _CATCHES]
        success = child_of(node, "else_clause", "else")
        always = child_of(node, "finally_clause", "ensure")
        steps = [c for c in children(node) if c.type not in _CATCHES and c not in (success, always)]
        body = self._make("block", "", node, *steps)
        if not (catches or always):
            return body
        return self._make("try", "", node, body, success, always, *catches)

    def _catch(self, node: Node) -> Term:
        *heads, body = children(node) or [node]
        target, types = field(node, "parameter", "variable", "name"), list[Term]()
        for head in (each for each in heads if each != target):
            if head.type in ("as_pattern", "catch_formal_parameter", "catch_declaration"):
                head, *_, target = children(head) * 2
            listed = head.type in ("tuple", "exceptions", "catch_type", "type_list")
            types += map(self.term, children(head) if listed else [head])
        types = types or [self._make("name", "Exception", node.child(0) or node)]
        return self._make("catch", "", node, target, body if body != node else None, *types)

    def _with(self, node: Node) -> Term:
        items = children(child_of(node, "with_clause"))
        if (
            len(items) == 1
            and (call := self.term(items[0])).parts[:1]
            and call.parts[0].name == "suppress"
        ):
            handler = self._make("catch", "", items[0], None, None, *call.parts[1:])
            return self._make("try", "", node, field(node, "body"), None, None, handler)
        entered = (self._make("operation", "with", item, item) for item in items)
        return self._make("block", "", node, *entered, field(node, "body"))
