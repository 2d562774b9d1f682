"""Translation of any grammar's syntax tree into terms.

The grammars mostly agree on their fields' names, so one table says what each type of node is. A
type that it lacks becomes an operation on its children, which can still be seen to go.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from greplica_git.code.logic.terms import (
    FALSE,
    NULL,
    SELF,
    SUBJECT,
    TRUE,
    UNDEFINED,
    SourceSpan,
    Term,
)

if TYPE_CHECKING:
    from tree_sitter import Node

# By the method of `Translator` that reads them.
_NODE_TYPES = {
    "skipped": "pass_statement empty_statement import_statement import_from_statement type"
    " import_declaration use_declaration package_clause type_annotation type_arguments"
    " type_parameters type_alias_declaration interface_declaration function_signature"
    " mutable_specifier preproc_include export_clause future_import_statement"
    " method_signature abstract_method_signature property_signature ambient_declaration",
    "block": "block statement_block statement_list compound_statement body_statement then else do"
    " block_body constructor_body function_body statements sequence_expression comma_expression"
    " expression_statement parenthesized_expression parenthesized_statements else_clause"
    " else_statement finally_clause ensure literal_element labeled_statement export_statement"
    " lexical_declaration variable_declaration const_declaration var_declaration var_spec_list"
    " local_declaration_statement decorated_definition condition_clause with_clause with_item"
    " as_pattern_target interpolation template_substitution computed_property_name if_clause"
    " resource_specification exception_variable arrow_expression_clause unsafe_block",
    "first": "as_expression satisfies_expression non_null_expression type_assertion_expression"
    " generic_function instantiation_expression typed_parameter",
    "name": "identifier simple_identifier variable_name name constant self this self_parameter"
    " shorthand_property_identifier_pattern",
    "shorthand": "shorthand_property_identifier shorthand_field_initializer",
    "string": "string template_string concatenated_string string_literal raw_string_literal"
    " interpreted_string_literal encapsed_string",
    "character": "rune_literal char_literal character_literal",
    "member": "attribute member_expression selector_expression field_expression field_access"
    " member_access_expression scoped_identifier scope_resolution qualified_identifier"
    " navigation_expression dot_index_expression method_index_expression",
    "index": "subscript subscript_expression index_expression array_access element_reference",
    "call": "call call_expression new_expression method_invocation invocation_expression"
    " object_creation_expression function_call_expression member_call_expression function_call"
    " scoped_call_expression macro_invocation",
    "named": "keyword_argument pair keyed_element field_initializer pair_pattern argument"
    " value_argument",
    "unary": "not_operator unary_operator unary_expression unary unary_op_expression",
    "binary": "boolean_operator binary_operator comparison_operator binary_expression binary"
    " instanceof_expression let_chain",
    "assignment": "assignment augmented_assignment assignment_expression assignment_statement"
    " augmented_assignment_expression compound_assignment_expr operator_assignment"
    " named_expression short_var_declaration variable_declarator init_declarator var_spec"
    " const_spec const_item static_item let_declaration let_condition public_field_definition"
    " field_definition resource preproc_def",
    "declaration": "declaration local_variable_declaration field_declaration",
    "step": "update_expression inc_statement dec_statement",
    "alias": "as_pattern",
    "default": "default_parameter typed_default_parameter assignment_pattern optional_parameter"
    " object_assignment_pattern required_parameter keyword_parameter simple_parameter parameter",
    "if": "if_statement if_expression conditional_expression ternary_expression if elsif unless"
    " conditional if_modifier unless_modifier",
    "loop": "for_statement for_in_statement enhanced_for_statement foreach_statement for_range_loop"
    " while_statement do_statement for_expression while_expression loop_expression while",
    "comprehension": "list_comprehension set_comprehension dictionary_comprehension"
    " generator_expression",
    "switch": "switch_statement expression_switch_statement type_switch_statement match_statement"
    " select_statement match_expression switch_expression case",
    "try": "try_statement try_with_resources_statement begin",
    "with": "with_statement",
    "assertion": "assert_statement",
    "outer_names": "global_statement nonlocal_statement",
    "function": "function_definition function_declaration function_expression arrow_function"
    " generator_function generator_function_declaration method_definition method_declaration"
    " constructor_declaration func_literal function_item closure_expression lambda method"
    " lambda_expression singleton_method do_block preproc_function_def",
    "exit": "return_statement return_expression return raise_statement throw_statement next"
    " throw_expression break_statement break_expression break continue_statement"
    " continue_expression",
}
_READERS = {type: reader for reader, types in _NODE_TYPES.items() for type in types.split()}
_OPERATIONS = {
    type: name
    for name, types in {
        "list": "list array string_array",
        "tuple": "tuple expression_list pattern_list tuple_pattern list_pattern array_pattern"
        " tuple_expression left_assignment_list variable_list",
        "record": "dictionary object object_pattern hash literal_value field_initializer_list",
        "spread": "list_splat dictionary_splat spread_element variadic_argument splat_argument"
        " list_splat_pattern dictionary_splat_pattern rest_pattern",
        "await": "await await_expression",
        "yield": "yield yield_expression",
    }.items()
    for type in types.split()
}
_CONSTANTS = {
    **dict.fromkeys(("None", "nil", "NULL", "nullptr", "null"), NULL),
    "True": TRUE,
    "true": TRUE,
    "False": FALSE,
    "false": FALSE,
    "undefined": UNDEFINED,
}
_CONNECTIVES = {"and": "and", "&&": "and", "or": "or", "||": "or"}
# Each comparison as one of a few: its name, whether the operands swap, and whether it is negated.
_COMPARISONS = {
    **dict.fromkeys(("==", "===", "is"), ("==", False, False)),
    **dict.fromkeys(("!=", "!==", "is not", "~=", "<>"), ("==", False, True)),
    "<": ("<", False, False),
    ">": ("<", True, False),
    ">=": ("<", False, True),
    "<=": ("<", True, True),
    "in": ("in", False, False),
    "not in": ("in", False, True),
    "instanceof": ("instance", False, False),
}
_EXITS = {"throw": "raise", "next": "continue"}
_ARGUMENT_LISTS = ("arguments", "argument_list", "value_arguments", "token_tree")
_CATCHES = ("except_clause", "except_group_clause", "catch_clause", "rescue")
_INTERPOLATIONS = ("interpolation", "template_substitution")
_SCRIPTS = ("javascript", "typescript", "tsx", "vue", "svelte")
_FALLING_THROUGH = (*_SCRIPTS, "c", "cpp", "java", "php", "csharp")
_IMPLICITLY_LOCAL = ("python", "ruby", "php")  # An assignment declares its name.
_ENDING_IN_THEIR_VALUE = ("rust", "ruby", "scala")


def is_function(node: Node | None) -> bool:
    return node is not None and node.is_named and _READERS.get(node.type) == "function"


def is_assignment(node: Node) -> bool:
    return _READERS.get(node.type) == "assignment"


def field(node: Node | None, *names: str) -> Node | None:
    """Return the first of these fields that a node has."""
    return next(filter(None, map(node.child_by_field_name, names)), None) if node else None


def target_of(assignment: Node) -> Node | None:
    return field(assignment, "left", "name", "pattern", "declarator", "property")


def declared_name(node: Node | None) -> Node | None:
    """Return the name inside a declarator of C's, or any other node as it is."""
    while node and (inner := field(node, "declarator")):
        node = inner
    return node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra] if node else []


def _child(node: Node | None, *types: str) -> Node | None:
    return next((child for child in _children(node) if child.type in types), None)


class Translator:
    """Translates the nodes of one file."""

    def __init__(self, path: str, source: bytes, language: str) -> None:
        self._path, self._source, self._language = path, source, language

    def term(self, node: Node | None) -> Term:
        """Return a node's term. A missing node is an empty block."""
        if node is None:
            return Term("block", "", (), SourceSpan(self._path, self._source, 0, 0))
        read: Callable[[Node], Term] = getattr(self, f"_{_READERS.get(node.type, 'other')}")
        return read(node)

    def _make(self, kind: str, name: str, node: Node, *parts: Term | Node | None) -> Term:
        terms = tuple(part if isinstance(part, Term) else self.term(part) for part in parts)
        span = SourceSpan(self._path, self._source, node.start_byte, node.end_byte)
        return Term(kind, name, terms, span)

    # Values

    def _other(self, node: Node) -> Term:
        parts = [child for child in _children(node) if _READERS.get(child.type) != "skipped"]
        if node.type in ("regex", "simple_symbol") or not (parts or node.type in _OPERATIONS):
            return self._name(node)
        if node.type == "expression_list" and len(parts) == 1:
            return self.term(parts[0])
        if node.type == "composite_literal":
            made = self.term(parts[-1])
            is_list = parts[0].type in ("slice_type", "array_type", "implicit_length_array_type")
            return self._make("operation", "list" if is_list else made.name, node, *made.parts)
        if node.type in ("slice", "slice_expression"):
            return self._make("operation", "slice", node, *self._bounds(node))
        return self._make("operation", _OPERATIONS.get(node.type, node.type), node, *parts)

    def _bounds(self, node: Node) -> Iterator[Term]:
        colons = 0
        for child in node.children:
            colons += child.type == ":"
            if child.is_named and (colons or text_of(child) != "0"):
                is_whole = child == field(node, "operand")
                label = "of" if is_whole else ("from", "to", "step")[min(colons, 2)]
                yield self._make("named", label, child, child)

    def _skipped(self, node: Node) -> Term:
        return self._make("block", "", node)

    def _first(self, node: Node) -> Term:
        return self.term(_children(node)[0])

    def _name(self, node: Node) -> Term:
        word = text_of(node)
        if re.fullmatch(r"0[xXoObB][\da-fA-F_]{1,20}|[1-9][\d_]{0,20}", word):
            with suppress(ValueError):
                word = str(int(word, 0))
        if word in _CONSTANTS or not re.match(r"[^\W\d]|[$@&]", word):
            return self._make("constant", _CONSTANTS.get(word, word), node)
        return self._make("name", SELF if word in ("this", "$this", "&self") else word, node)

    def _shorthand(self, node: Node) -> Term:
        return self._make("named", text_of(node), node, self._name(node))

    def _string(self, node: Node) -> Term:
        pieces: list[Term] = []
        for child in _children(node):
            if child.type in _INTERPOLATIONS:
                pieces.append(self.term(field(child, "expression") or child))
            elif _READERS.get(child.type) in ("string", "name"):
                inner = self.term(child)
                pieces += inner.parts if inner.name == "text" and inner.parts else [inner]
            elif child.type not in ("string_start", "string_end"):
                pieces.append(self._make("constant", f'"{text_of(child)}', child))
        if any(piece.kind != "constant" for piece in pieces):
            return self._make("operation", "text", node, *pieces)
        whole = "".join(piece.name[1:] for piece in pieces)
        return self._make("constant", '"' + re.sub(r"""\\(['"])""", r"\1", whole), node)

    def _character(self, node: Node) -> Term:
        """Translate a character as its number, which is the same thing in these languages."""
        written = text_of(node).partition("'")[2][:-1]
        with suppress(UnicodeError):
            written = written.encode("latin-1").decode("unicode_escape")
        return self._make("constant", str(ord(written)) if len(written) == 1 else written, node)

    def _member(self, node: Node) -> Term:
        owner, *_, name = [*_children(node), None][:-1] * 2
        return self._optional(node, owner, self._make("member", text_of(name), node, owner))

    def _index(self, node: Node) -> Term:
        owner, *keys = (child for child in _children(node) if child.type != "optional_chain")
        if len(keys) == 1 and keys[0].type == "slice":
            whole = self._make("named", "of", owner, owner)
            return self._make("operation", "slice", node, whole, *self._bounds(keys[0]))
        if found := re.fullmatch(
            rf"(?:len\({(whole := re.escape(text_of(owner)))}\)|{whole}\.length) ?(- ?\d)",
            text_of(keys[0]) if keys else "",
        ):
            return self._make("member", found[1].replace(" ", ""), node, owner)
        return self._optional(node, owner, self._make("operation", "[]", node, owner, *keys))

    def _optional(self, node: Node, owner: Node | None, access: Term) -> Term:
        """Return an access, which after `?.` happens only if its owner is there."""
        signs = (child for child in node.children if child.type in ("optional_chain", "?.", "&."))
        if not (owner and (sign := next(signs, None))):
            return access
        span = access.span._replace(end=sign.end_byte)
        test = Term("compare", "present", (self.term(owner),), span)
        return self._make("if", "optional", node, test, access, None)

    def _call(self, node: Node) -> Term:
        given = field(node, "arguments") or _child(node, *_ARGUMENT_LISTS)
        arguments = _children(given) if given and given.type in _ARGUMENT_LISTS else [given]
        terms = [self.term(each) for each in arguments if each]
        terms += [self._function(block)] if (block := field(node, "block")) else []
        name = field(node, "function", "constructor", "method", "name", "type", "macro")
        if owner := field(node, "receiver", "object", "scope"):
            callee = self._optional(node, owner, self._make("member", text_of(name), node, owner))
        else:
            callee = self.term(name or _children(node)[0])
        if callee.kind == "name" and callee.name in ("panic", "raise"):
            return self._make("exit", "raise", node, *terms[:1] or [None])
        if callee.kind == "if" and callee.name == "optional":
            test, access, _ = callee.parts
            call = self._make("call", "", node, access, *terms)
            return self._make("if", "optional", node, test, call, None)
        call = self._make("call", "", node, callee, *terms)
        if callee.kind == "member" and b"\n" in self._source[callee.span.start : callee.span.end]:
            # In a chain over several lines, each call is only its own part.
            call = call._replace(
                span=call.span._replace(start=callee.span.end - len(callee.name.encode()) - 1)
            )
        return self._optional(node, name, call)

    def _named(self, node: Node) -> Term:
        key, *_, value = _children(node) * 2
        if key == value:
            return self.term(value)
        label = self.term(key)
        is_variable = node.type == "pair" and self._language == "python" and label.kind == "name"
        if is_variable or label.parts or key.type == "computed_property_name":
            return self._make("operation", "entry", node, label, value)
        return self._make("named", label.name.strip('":'), node, value)

    def _unary(self, node: Node) -> Term:
        sign, operand = text_of(node.child(0)), self.term(_children(node)[-1])
        if sign in ("!", "not"):
            return self._make("not", "", node, operand)
        if sign == "void":
            return operand if operand.parts else self._make("constant", UNDEFINED, node)
        if sign == "-" and operand.kind == "constant":
            return self._make("constant", f"-{operand.name}", node)
        return operand if sign in ("&", "*") else self._make("operation", sign, node, operand)

    def _binary(self, node: Node) -> Term:
        operands = [self.term(child) for child in _children(node)]
        signs = [child.type for child in node.children if not child.is_named]
        if len(operands) != len(signs) + 1:
            return self._make("operation", " ".join(signs), node, *operands)
        pairs = zip(signs, operands, operands[1:], strict=False)
        links = [self._join(sign, left, right, node) for sign, left, right in pairs]
        return links[0] if len(links) == 1 else self._make("and", "", node, *links)

    def _join(self, sign: str, left: Term, right: Term, node: Node) -> Term:
        if sign in _CONNECTIVES:
            return self._make(_CONNECTIVES[sign], "", node, left, right)
        if sign in ("??", "?:"):
            return self._make("if", "", node, self._is_nullish(left, node), right, left)
        if sign not in _COMPARISONS:
            return self._make("operation", sign, node, left, right)
        name, swaps, is_negated = _COMPARISONS[sign]
        left, right = (
            (right, left)
            if swaps or (name == "==" and not right.kind == "constant" and left.kind == "constant")
            else (left, right)
        )
        if left[:2] == ("operation", "typeof") and right.name == '"undefined':
            left, right = left.parts[0], right._replace(name=UNDEFINED)
        test = self._make("compare", name, node, left, right)
        if sign in ("==", "!=") and right[:2] in (("constant", NULL), ("constant", UNDEFINED)):
            test = self._is_nullish(left, node)
        return self._make("not", "", node, test) if is_negated else test

    def _is_nullish(self, value: Term, node: Node) -> Term:
        names = (NULL, UNDEFINED) if self._language in _SCRIPTS else (NULL,)
        nulls = (self._make("constant", name, node) for name in names)
        return self._make(
            "or", "", node, *(self._make("compare", "==", node, value, n) for n in nulls)
        )

    # Names

    def _assignment(self, node: Node) -> Term:
        targets = [self._target(each) for each in node.children_by_field_name("name")]
        target = self._target(target_of(node) or _children(node)[0])
        target = self._make("operation", "tuple", node, *targets) if targets[1:] else target
        given = field(node, "right", "value") or next(iter(_children(node)[:0:-1]), None)
        if given == field(node, "type"):
            given = None
        value = self.term(given) if given else self._make("constant", UNDEFINED, node)
        if self._language == "go" and len(target.parts) == 2 and target.name == "tuple" and given:
            value = self._with_ok(
                value,
                given.named_children[0]
                if given.type == "expression_list" and given.named_child_count == 1
                else given,
            )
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
        if node.type == "index_expression":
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
            steps.append(self.term(each) if is_assignment(each) else plain)
        return self._make("block", "", node, *steps)

    def _step(self, node: Node) -> Term:
        target, sign = self.term(_children(node)[0]), "+" if "++" in text_of(node) else "-"
        value = self._make("operation", sign, node, target, self._make("constant", "1", node))
        return self._make("assign", "", node, target, value)

    def _alias(self, node: Node) -> Term:
        value, *_, alias = _children(node)
        return self._make("assign", "local", node, alias, value)

    def _default(self, node: Node) -> Term:
        target = self._target(field(node, "name", "pattern", "left") or _children(node)[0])
        value = field(node, "value", "right", "default_value")
        return self._make("default", "", node, target, value) if value else target

    def _outer_names(self, node: Node) -> Term:
        return self._make("operation", "outer", node, *_children(node))

    def _function(self, node: Node) -> Term:
        signature = node
        while inner := not field(signature, "parameters") and field(signature, "declarator"):
            signature = inner
        listed = field(signature, "parameters", "parameter")
        listed = listed or _child(node, "function_value_parameters")
        given = _children(listed) if listed and "identifier" not in listed.type else [listed]
        parameters = [term for each in given if each for term in self._parameters(each)]
        code = field(node, "body", "value") or _child(node, "function_body")
        body = self.term(code)
        if code and code.type == "body_statement":
            body = self._try(code)
        is_block = code and _READERS.get(code.type) == "block" and "paren" not in code.type
        if code and (not is_block or self._language in _ENDING_IN_THEIR_VALUE):
            body = self._make("exit", "return", code, body)
        for receiver in _children(field(node, "receiver")):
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
        if names and _READERS.get(node.type) != "default":
            return [self.term(name) for name in names]
        return [self._target(node)]

    # Control

    def _block(self, node: Node) -> Term:
        parts = [each for each in _children(node) if each != field(node, "label")]
        return self.term(parts[0]) if len(parts) == 1 else self._make("block", "", node, *parts)

    def _exit(self, node: Node) -> Term:
        word = node.type.partition("_")[0]
        return self._make("exit", _EXITS.get(word, word), node, *_children(node)[:1] or [None])

    def _assertion(self, node: Node) -> Term:
        failure = self._make("exit", "raise", node, self._make("name", "AssertionError", node))
        return self._make("if", "assert", node, _children(node)[0], None, failure)

    def _if(self, node: Node) -> Term:
        if not (condition := field(node, "condition")):
            then, condition, otherwise = (*_children(node), None, None)[:3]
            return self._make("if", "", node, condition, then, otherwise)
        start = field(node, "initializer")
        rest = [each for each in _children(node) if each not in (condition, start)]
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

    def _loop(self, node: Node) -> Term:
        body = field(node, "body") or _children(node)[-1]
        head = _child(node, "range_clause", "for_clause") or node
        target, over = field(head, "left", "pattern", "name"), field(head, "right", "value")
        condition = field(head, "condition")
        if not (over or condition) and head == node and not field(node, "initializer"):
            condition = next((each for each in _children(node) if each != body), None)
        if condition and not condition.is_named:
            condition = None
        bound, collection = self.term(target), self.term(over)
        if head.type == "range_clause" and over:
            pair = bound.parts if bound.name == "tuple" else (bound,)
            bound = self._make("operation", "tuple", head, *pair)
            collection = self._make("call", "", over, self._make("name", "enumerate", over), over)
        steps = self._make("block", "", body, body, field(head, "update", "increment"))
        loop = self._make("loop", "", node, bound, collection, condition, steps)
        return self._make(
            "block", "", node, field(head, "initializer"), loop, field(node, "alternative")
        )

    def _comprehension(self, node: Node) -> Term:
        result, *clauses = _children(node)
        inner = self._make("operation", "collect", result, result)
        for each in reversed(clauses):
            if each.type == "if_clause":
                inner = self._make("if", "", each, each, inner, None)
            else:
                inner = self._make(
                    "loop", "", each, field(each, "left"), field(each, "right"), None, inner
                )
        return self._make("operation", "comprehension", node, inner)

    def _switch(self, node: Node) -> Term:
        subject = field(node, "value", "condition", "subject")
        arms = _children(field(node, "body") or node)
        start, alias = field(node, "initializer"), field(node, "alias")
        cases = [self._case(arm, subject) for arm in arms if arm not in (subject, start, alias)]
        falls = self._language in _FALLING_THROUGH and not _child(
            field(node, "body"), "switch_rule"
        )
        switch = self._make("switch", "falls" * falls, node, subject, *cases)
        named = self._make("assign", "local", alias, alias, subject) if alias else None
        return self._make("block", "", node, start, named, switch)

    def _case(self, arm: Node, subject: Node | None) -> Term:
        names = ("pattern",) if field(arm, "pattern") else ("value", "type", "communication")
        labels = [each for name in names for each in arm.children_by_field_name(name)]
        labels += (
            c
            for c in _children(arm)
            if c.type in ("case_pattern", "switch_label", "constant_pattern")
        )
        guard = field(arm, "guard") or field(next(iter(labels), None), "condition")
        body = [each for each in _children(arm) if each not in (*labels, guard)]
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
        groups = ("expression_list", "case_pattern", "union_pattern", "or_pattern", "pattern")
        if label.type in (*groups, "match_pattern", "switch_label", "constant_pattern"):
            return [each for child in _children(label) for each in self._alternatives(child)]
        return [label] if label.is_named else []

    def _matches(self, pattern: Node | None, value: Term, node: Node) -> Term:
        """Return the test of a value against a pattern, of which only the constructor counts."""
        return self._make("compare", "==", node, value, field(pattern, "type") or pattern)

    def _try(self, node: Node) -> Term:
        catches = [self._catch(each) for each in _children(node) if each.type in _CATCHES]
        success, always = (
            _child(node, "else_clause", "else"),
            _child(node, "finally_clause", "ensure"),
        )
        steps = [
            c for c in _children(node) if c.type not in _CATCHES and c not in (success, always)
        ]
        body = self._make("block", "", node, *steps)
        return (
            self._make("try", "", node, body, success, always, *catches)
            if catches or always
            else body
        )

    def _catch(self, node: Node) -> Term:
        *heads, body = _children(node) or [node]
        target, types = field(node, "parameter", "variable", "name"), list[Term]()
        for head in (each for each in heads if each != target):
            if head.type in ("as_pattern", "catch_formal_parameter", "catch_declaration"):
                head, *_, target = _children(head) * 2
            listed = head.type in ("tuple", "exceptions", "catch_type", "type_list")
            types += map(self.term, _children(head) if listed else [head])
        heading = self._make("name", "Exception", node.child(0) or node)
        return self._make(
            "catch", "", node, target, body if body != node else None, *types or [heading]
        )

    def _with(self, node: Node) -> Term:
        items = _children(_child(node, "with_clause"))
        entered = (self._make("operation", "with", item, item) for item in items)
        return self._make("block", "", node, *entered, field(node, "body"))
